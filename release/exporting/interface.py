"""What a prompt has to ask for, if an entry's kernel is to be its answer: a language and an entry point."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from release.model.entry import Entry
from release.sources.code.splicing import is_lone_kernel, kernel_names
from release.sources.datasets.tritonbench import TEST_LINE
from release.validation.contract import Convention, Language, cpp
from release.validation.languages import LANGUAGES

_CLASS = re.compile(r"^class[ \t]+(\w+)", re.M)
_MODULE_CLASS = re.compile(r"^class[ \t]+(\w+)\([\w.]*Module\)", re.M)
_DEFINED = re.compile(r"^(?:(?:def|class)[ \t]+(?=\w)|(?=\w+ *=))(\w+)", re.M)
_BOUND = re.compile(r'\bdef\s*\(\s*"(\w+)"')
_NEW_CLASS = re.compile(r"\b\w+New\b")
_USUAL_EXPORTS = ("forward", "run")


class Unit(Enum):
    """What the answer is."""

    CLASS = auto()
    EXTENSION = auto()
    LONE_KERNEL = auto()  # which takes the place of its namesake in the baseline
    SCRIPT = auto()


@dataclass(frozen=True, slots=True)
class Interface:
    unit: Unit
    language: Language | None  # None where there is no answer, and any will do
    names: tuple[str, ...]  # what the judge calls
    reference_class: str
    has_functional: bool

    @property
    def requirement(self) -> str:
        names = " and ".join(f"`{name}`" for name in self.names)
        if self.unit in (Unit.CLASS, Unit.SCRIPT):
            kernels = f", with its kernels in {title}" if (title := _title(self.language)) else ""
            same = f" It takes the same arguments as `{self.reference_class}` above, and has its weights."
            defines = f" that defines {names}" if names else ""
            return f"Answer with one Python file{defines}{kernels}.{same if self.unit is Unit.CLASS else ''}"
        dialect = dialect_of(self.language)
        title, block = LANGUAGES[dialect].title, f"in a code block labelled {dialect}"
        if self.unit is Unit.LONE_KERNEL:
            return f"Answer with only the new {title} code of {names}, {block}. It replaces the old one."
        arguments = (
            "the arguments that the functional form gives to `fn`"
            if self.has_functional
            else "the module's inputs, and then the weights and settings that it needs, under their names"
        )
        return (
            f"Answer with one {title} source file of a PyTorch extension, {block}, "
            f"that exports {names} through pybind11. It takes {arguments}."
        )

    def is_stated_in(self, prose: str) -> bool:
        if _title(self.language) and self.language not in _languages_in(prose):
            return False
        if self.unit is Unit.CLASS:  # naming the reference's class asks for nothing
            asked = _NEW_CLASS.findall(prose)
            return self.names[0] in asked or bool(asked and not self.language) or self.requirement in prose
        if self.unit is Unit.EXTENSION:  # `forward` and `run` are common words
            return f"`{self.names[0]}`" in prose
        return set(re.findall(r"\w+", prose)).issuperset(self.names)

    def is_contradicted_by(self, prose: str) -> bool:
        """Whether it names languages or entry points, and the answer's is not among them."""
        languages, names = _languages_in(prose), set(_NEW_CLASS.findall(prose))
        if self.unit is Unit.EXTENSION:
            names |= {name for name in _USUAL_EXPORTS if f"`{name}`" in prose}
        return bool(languages and self.language not in languages) or bool(
            names and names.isdisjoint(self.names)
        )


def interface_of(entry: Entry) -> Interface:
    """Finds the entry point as the judge does. Where there is none, it is the usual one."""
    code, reference = entry.kernel_code or "", _reference_class(entry)
    if entry.convention is Convention.SCRIPT:
        test = (entry.reference_code or "").partition(TEST_LINE)[2]
        called = set(re.findall(r"(?<![\w.])\w+", test)) - set(_DEFINED.findall(test))
        unit, names = Unit.SCRIPT, sorted(called.intersection(_DEFINED.findall(code)))
    elif entry.convention is not Convention.EXTENSION:
        classes = [*_CLASS.findall(code), *filter(_NEW_CLASS.fullmatch, _DEFINED.findall(code))]
        own = [entry.entry_point] if entry.entry_point and entry.entry_point != reference else []
        wanted = (*own, "ModelNew", f"{reference}New", *filter(_NEW_CLASS.fullmatch, classes), reference)
        unit, names = Unit.CLASS, [next((name for name in wanted if name in classes), f"{reference}New")]
    elif entry.baseline_code and is_lone_kernel(code) and (kernels := kernel_names(code)):
        unit, names = Unit.LONE_KERNEL, sorted(kernels & kernel_names(entry.baseline_code) or kernels)
    else:
        bound = _BOUND.findall(cpp.without_comments(code))
        usual = [name for name in (entry.entry_point, *_USUAL_EXPORTS) if name and name in bound]
        unit, names = Unit.EXTENSION, usual[:1] or (bound if len(bound) == 1 else ["forward"])
    return Interface(unit, entry.language, tuple(names), reference, bool(entry.functional_code))


def dialect_of(language: Language | None) -> Language:
    return language if language and LANGUAGES[language].is_cpp else Language.HIP


def _reference_class(entry: Entry) -> str:
    code = entry.reference_code or ""
    named = (name for name in (entry.entry_point, "Model") if name and name in _CLASS.findall(code))
    return next(named, str(["Model", *_MODULE_CLASS.findall(code)][-1]))


def _title(language: Language | None) -> str | None:
    return None if language in (None, Language.PYTORCH) else LANGUAGES[language].title


def _languages_in(prose: str) -> set[Language]:
    words = set(re.findall(r"(?<![\w.])\w+", prose.lower()))  # and not `x.cuda()`
    return {language for language in LANGUAGES if (title := _title(language)) and title.lower() in words}
