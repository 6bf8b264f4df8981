"""`kernel_impl` entries: a device function is the answer, and the question is what the tree says about it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from release.model.entry import Dependency
from release.sources.code.vocabulary import family_of
from release.sources.datasets.rocm.api import Routine
from release.sources.datasets.rocm.checkout import Derived, fenced, routine_in, sections
from release.sources.datasets.rocm.functions import Call, Function

_LINES = range(3, 251)  # of the body: shorter teaches nothing, and no question pins a longer one down
_BASIC = 8  # a helper that this many files call, such as load_ptr_batch, is no dependency to speak of
_MOST_REMARKS = 20
_WORDS_IN_A_LABEL = 2  # a comment such as "local variables" tells a reader of the question nothing
_FEWEST_WORDS = 8  # about a function, unless a BLAS formula says what it computes
_LINES_FOR_EACH_WORD = 2  # that a description can account for
_LINES_FOR_A_FORMULA = 80


class Implementations:
    def __init__(
        self,
        library: str,
        functions: Sequence[Function],
        routines: Sequence[Routine],
        macros: Mapping[str, str],
    ) -> None:
        self._library, self._functions, self._macros = library, functions, macros
        self._routines = {routine.name: routine for routine in reversed(routines)}
        self._defined: dict[str, list[Function]] = defaultdict(list)
        self._callers: dict[str, list[tuple[Function, Call]]] = defaultdict(list)
        for function in functions:
            if function.on_device:
                self._defined[function.name].append(function)
            for call in function.calls:
                self._callers[call.name].append((function, call))

    def __iter__(self) -> Iterator[Derived]:
        bodies: set[str] = set()
        names: Counter[str] = Counter()
        for function in self._functions:
            body = _body(function)
            if not function.on_device or body.count("\n") - 1 not in _LINES or _normalised(body) in bodies:
                continue
            if question := self._question(function):
                bodies.add(_normalised(body))
                names[function.name] += 1
                yield Derived(
                    name=function.name + (f"/{names[function.name]}" if names[function.name] > 1 else ""),
                    qa_kind="kernel_impl",
                    question=question,
                    answer=fenced(function.code),
                    operator=_operator(function),
                    file=function.file,
                    first_line=function.first_line,
                    last_line=function.last_line,
                    dependencies=self._dependencies(function),
                )

    def _dependencies(self, function: Function) -> tuple[Dependency, ...]:
        used = dict.fromkeys(Dependency(helper.name, helper.file) for helper in self._helpers(function))
        return tuple(
            each for each in used if len({caller.file for caller, _ in self._callers[each.name]}) < _BASIC
        )

    def _question(self, function: Function) -> str | None:
        """Asks for the function; None where the tree does not say what it should do."""
        operator = _operator(function)
        extended = f"{operator}_ex"
        routine = self._routines.get(extended if extended in function.file else operator or "")
        use, remarks = self._use(function), function.remarks[:_MOST_REMARKS]
        notes = [remark for remark in remarks if len(remark.split()) > _WORDS_IN_A_LABEL]
        words = len(" ".join([function.description, *remarks]).split())
        has_formula = bool(routine and use) and family_of(routine_in(function.name) or "").startswith("blas")
        explained_lines = words * _LINES_FOR_EACH_WORD + has_formula * _LINES_FOR_A_FORMULA
        if (words < _FEWEST_WORDS and not has_formula) or _body(function).count("\n") > explained_lines:
            return None
        what = "HIP kernel" if function.is_kernel else "HIP device function"
        helpers = "\n".join(" ".join(helper.signature.split()) + ";" for helper in self._helpers(function))
        macros = [self._macros[word] for word in _words(function.code) if word in self._macros]
        return sections(
            f"Implement the {what} `{function.name}` of {self._library} ({_file_name(function)}).",
            function.description,
            f"It is part of the routine `{routine.name}`. {_summary(routine)}" if routine else None,
            sections("Its signature:", fenced(function.signature)),
            use
            and sections(
                f"`{use[0].name}` {'launches' if function.is_kernel else 'calls'} it so:", fenced(use[1].text)
            ),
            sections("Follow these notes:", "\n".join(f"- {note}" for note in notes)) if notes else None,
            sections("These are available:", fenced("\n".join([*macros, helpers]).strip()))
            if helpers or macros
            else None,
        )

    def _helpers(self, function: Function) -> list[Function]:
        found = (self._callee(call, function.file) for call in function.calls if call.name != function.name)
        return list(dict.fromkeys(filter(None, found)))

    def _callee(self, call: Call, file: str) -> Function | None:
        """The function that a call means. Among overloads, the number of arguments decides, then the file."""
        overloads = self._defined.get(call.name, ())
        return min(
            overloads, key=lambda each: (each.parameters != call.arguments, each.file != file), default=None
        )

    def _use(self, function: Function) -> tuple[Function, Call] | None:
        """A call of the function to quote; None for an overloaded name, as it could be meant for another."""
        if len(self._defined[function.name]) > 1:
            return None
        uses = self._callers.get(function.name, ())
        readable = (use for use in uses if "_KARGS" not in use[1].text)  # a macro hides those arguments
        return min(readable, key=lambda use: use[0].file != function.file, default=None)


def _body(function: Function) -> str:
    return function.code.strip().removeprefix(function.signature).strip()


def _file_name(function: Function) -> str:
    return PurePosixPath(function.file).name


def _operator(function: Function) -> str | None:
    return routine_in(function.name) or routine_in(_file_name(function))


def _summary(routine: Routine) -> str:
    """A routine's first paragraph; for BLAS, also the formulas and the words that explain them."""
    paragraphs = routine.documentation.description.split("\n\n")
    formulas = [number for number, each in enumerate(paragraphs[:5]) if each.startswith("```")]
    kept = paragraphs[: formulas[-1] + 2 if formulas else 1]
    summary = sections(*(each for each in kept if not each.startswith("(")))
    return re.sub(r"(?<=\.)\s[^.]*:$", "", summary)  # a last sentence that announces what was cut


def _words(code: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\w+", code)))


def _normalised(body: str) -> str:
    """A body without layout, comments and precision, so that copies compare equal."""
    bare = re.sub(
        r"//[^\n]*|\b(?:float|double|rocblas_(?:half|bfloat16|int|\w+_complex)|int64_t)\b", "", body
    )
    return "".join(bare.split())
