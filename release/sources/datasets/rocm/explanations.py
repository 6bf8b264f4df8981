"""`qa_explanation` entries, from the documented API."""

import re
from collections.abc import Iterator, Sequence

from release.model.entry import Dependency
from release.sources.code.vocabulary import family_of
from release.sources.datasets.rocm.api import Enumeration, Routine
from release.sources.datasets.rocm.checkout import Derived, fenced, routine_in, sections
from release.sources.datasets.rocm.doxygen import Parameter

_BATCHED = re.compile(r"_(?:strided_)?batched")
_FEWEST_WORDS = 6  # a shorter description only repeats the name
_MEMORY = re.compile(r".{0,60}(?:pointer|array)", re.I)
_MANY = re.compile(r"_[ijl1]\b|array of (?:\w+ )?pointers|batch", re.I)
_REAL_PREFIXES = {"un": "or", "he": "sy"}  # LAPACK names a complex routine after its real twin


def explanations(library: str, api: Sequence[Routine | Enumeration]) -> Iterator[Derived]:
    routines = {item.name: item for item in reversed(api) if isinstance(item, Routine)}
    homes = {name: Dependency(item.name, item.file) for item in api for name in _spellings(item)}
    twins = {real: name for name in routines if (real := _real_twin(name)) and real in routines}
    for item in api:
        if isinstance(item, Enumeration):
            text, used = _enumeration(library, item), []
        elif item.name in twins.values():
            continue
        else:
            used = [homes[name] for name in item.documentation.references if name in homes]
            if (base := routines.get(_BATCHED.sub("", item.name), item)).name != item.name:
                text, used = _batched_form(library, item, base), [Dependency(base.name, base.file), *used]
            else:
                text = _routine(library, item, twins.get(item.name))
        if text:
            yield Derived(
                name=item.name if isinstance(item, Enumeration) else f"{library.lower()}_{item.name}",
                qa_kind="qa_explanation",
                question=text[0],
                answer=text[1],
                operator=routine_in(item.name),
                file=item.file,
                first_line=item.first_line,
                last_line=item.last_line,
                dependencies=tuple(each for each in dict.fromkeys(used) if each.name != item.name),
            )


def _routine(library: str, routine: Routine, complex_twin: str | None) -> tuple[str, str] | None:
    description, parameters = routine.documentation.description, routine.documentation.parameters
    if len(description.split()) < _FEWEST_WORDS:
        return None
    asked = "do, and what do its arguments mean" if parameters else "do, and how is it declared"
    return f"What does {_subject(library, routine)} {asked}?", sections(
        description,
        _declaration(routine),
        complex_twin and f"For complex matrices, the routine is `{complex_twin}`.",
        _listed("Arguments:", parameters),
    )


def _batched_form(library: str, routine: Routine, base: Routine) -> tuple[str, str] | None:
    """Asks how a batched routine differs from the plain one, whose comment its own mostly copies."""
    known = {parameter.name: parameter.meaning for parameter in base.documentation.parameters}
    parameters = routine.documentation.parameters
    added = [each for each in parameters if each.name not in known]
    changed = [each for each in parameters if each.name in known and _became_a_batch(each, known[each.name])]
    if not (added or changed):
        return None
    question = f"How do the arguments of {_subject(library, routine)} differ from those of `{base.name}`?"
    return question, sections(
        _declaration(routine),
        _listed("It adds these arguments:", added),
        _listed("These now describe the whole batch:", changed),
    )


def _became_a_batch(parameter: Parameter, plain_meaning: str) -> bool:
    meaning = parameter.meaning
    return meaning != plain_meaning and bool(_MEMORY.match(meaning) and _MANY.search(meaning))


def _real_twin(name: str) -> str | None:
    is_complex = name[:2] in _REAL_PREFIXES and family_of(routine_in(name) or "") == "solver"
    return _REAL_PREFIXES[name[:2]] + name[2:] if is_complex else None


def _enumeration(library: str, item: Enumeration) -> tuple[str, str] | None:
    if sum(bool(meaning) for _, meaning in item.values) * 2 < len(item.values):
        return None
    values = "\n".join(f"- `{value}`{meaning and ': '}{meaning}" for value, meaning in item.values)
    question = f"In {library}, what is the type `{item.name}` for, and which values can it take?"
    return question, sections(item.description, values)


def _subject(library: str, routine: Routine) -> str:
    first = routine.functions[0]
    if first.endswith(f"_{routine.name}"):
        return f"{library}'s `{first}`"
    return f"{library}'s `{routine.name}` (for example `{first}`)"


def _declaration(routine: Routine) -> str:
    others = [f"`{name}`" for name in routine.functions[1:] if not name.endswith("_64")]
    has_wide = any(name.endswith("_64") for name in routine.functions[1:])
    notes = [
        f"Also declared: {', '.join(others)}." if others else "",
        "The suffix `_64` gives the interface with 64-bit integers." if has_wide else "",
    ]
    return sections(fenced(routine.prototype), " ".join(filter(None, notes)))


def _listed(heading: str, parameters: Sequence[Parameter]) -> str | None:
    items = (
        f"- `{each.name}`{each.direction and f' ({each.direction})'}: {each.meaning}" for each in parameters
    )
    return sections(heading, "\n".join(items)) if parameters else None


def _spellings(item: Routine | Enumeration) -> tuple[str, ...]:
    return item.functions if isinstance(item, Routine) else (item.name,)
