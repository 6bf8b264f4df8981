"""One kernel with its task, outside any dataset: its entry, and where in its code a finding points."""

import re
from collections.abc import Iterable
from pathlib import Path

from release.building.corpus import Corpus
from release.model.entry import REJECTED_SPLIT, Entry, Finding, Kind, changed
from release.model.errors import InputError
from release.model.glossary import note
from release.model.recipe import Subset
from release.sources.code.answers import (
    detect_convention,
    has_entry_point,
    is_marked_up,
    parse_answer,
    parses,
    quoted_task,
)
from release.sources.code.splicing import is_lone_kernel, splice_notes
from release.sources.containers.unpacking import read_text
from release.validation.contract import Convention, Language, Status
from release.validation.languages import LANGUAGES, detect_language

_DIALECTS = {each.suffix: name for name, each in LANGUAGES.items() if each.is_cpp}
CODE_SUFFIXES = (".py", *_DIALECTS)
# The names under which the judge writes a kernel's text, as Python and the compilers cite a line of them
_PLACE = re.compile(
    r"(?<![\w/])(?:candidate\.py|kernel\.cu|kernel\.hip)(?P<after>(?:, line |[:(])(?P<line>\d{1,9}))"
)
_OPENING_LINE = re.compile(r"\Aline (\d{1,9}): ")
_ABOVE_CARET = re.compile(r"^[ \t]*+(\S.*)\n *\^$", re.M)
_LONGEST_LINE = 200


def submitted(
    name: str,
    reference: str,
    code: str | None,
    *,
    functional: str | None = None,
    baseline: str | None = None,
    entry_point: str | None = None,
    dialect: Language | None = None,
    convention: Convention | None = None,
) -> Entry:
    entry = Entry(name=name, kind=Kind.KERNEL, reference_code=reference, entry_point=entry_point)
    if not code or code.isspace():
        findings = (note("no_kernel", "There is no code in it."),)
        return changed(entry, status=Status.REJECTED, split=REJECTED_SPLIT, findings=findings)
    # Python may do without imports, since it runs in the task's namespace.
    if not convention:
        is_python = has_entry_point(code, Convention.MODEL) or parses(code)
        convention = Convention.MODEL if is_python else detect_convention(code)
    if baseline and detect_convention(baseline) is not convention:
        baseline = None
    if convention is Convention.EXTENSION:
        entry = changed(entry, functional_code=functional or quoted_task([reference]).functional)
    return changed(
        entry,
        kernel_code=code,
        baseline_code=baseline,
        convention=convention,
        language=detect_language(code, convention, dialect),
        findings=splice_notes(baseline, code),
    )


class OneKernel(Corpus):
    """A kernel's file and its task's, as a source of one row."""

    def __init__(self, kernel: Path, reference: Path, functional: Path | None) -> None:
        super().__init__(kernel, strict=True)
        if kernel.is_dir():
            raise InputError("is a folder; --reference is for one kernel, and --tasks for many", file=kernel)
        text, task, suffix = read_text(kernel), _task_in(reference), kernel.suffix.lower()
        if suffix in CODE_SUFFIXES and not is_marked_up(text):
            code, convention = text, Convention.EXTENSION if suffix in _DIALECTS else Convention.MODEL
        else:
            code, convention = parse_answer(text).code or "", None
        entry = submitted(
            kernel.name,
            task,
            code,
            functional=_task_in(functional) if functional else None,
            dialect=_DIALECTS.get(suffix),
            convention=convention,
        )
        if functional and entry.convention is Convention.MODEL:
            raise InputError("is Python, and --functional is for calling a C++ extension", file=kernel)
        self._entry = changed(entry, source=kernel.name, source_row=1)

    def _entries(self, part: Subset | Path) -> Iterable[Entry]:
        return [self._entry]


def _task_in(file: Path) -> str:
    if "get_inputs" not in (text := read_text(file)):
        raise InputError("is no task: it should define a torch.nn.Module and `get_inputs`", file=file)
    return text


def explained(finding: Finding, entry: Entry) -> str:
    """A finding's message, with the entry's name for its file, and then the lines of code that it cites."""
    code, message = entry.kernel_code or "", finding.message.strip()
    if entry.baseline_code and is_lone_kernel(code):  # the numbers are of the file that it was put into
        return message
    lines = [line.strip() for line in re.split(r"\r\n?|\n", code)]
    numbers = [int(place["line"]) for place in _PLACE.finditer(message)]
    numbers += map(int, _OPENING_LINE.findall(message))
    # Triton gives the line of the launch, and only quotes the one that is wrong.
    numbers += [lines.index(line) + 1 for line in _ABOVE_CARET.findall(message) if lines.count(line) == 1]
    cited = [
        f"{at:>4} | {lines[at - 1][:_LONGEST_LINE]}" for at in sorted(set(numbers)) if 0 < at <= len(lines)
    ]
    return "\n".join([_PLACE.sub(lambda place: entry.name + place["after"], message), *cited])
