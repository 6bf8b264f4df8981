"""`release export`: checks the options, and writes the chosen entries in one of the formats."""

from collections.abc import Sequence
from pathlib import Path

from release.exporting.choosing import Choice, Chooser, Exported, Ledger
from release.exporting.dialogue import Template
from release.exporting.formats.amd import AMD
from release.exporting.formats.base import Format, Request
from release.exporting.formats.chat import CHAT
from release.exporting.formats.kernelbench import KERNELBENCH
from release.exporting.formats.mistakes import CORRECTNESS, REPAIR
from release.exporting.formats.preference import PREFERENCE
from release.exporting.formats.verl import VERL
from release.model.errors import InputError, Location, file_errors, require_known
from release.model.text import comma_separated
from release.store.versions import open_release

FORMATS = {format.name: format for format in (VERL, CHAT, PREFERENCE, CORRECTNESS, REPAIR, KERNELBENCH, AMD)}


def export(
    out: Location,
    format: str,
    to: Location,
    *,
    statuses: Sequence[str] = (),
    levels: Sequence[str] = (),
    subsets: Sequence[str] = (),
    splits: Sequence[str] = (),
    min_speedup: float | None = None,
    best: bool = False,
    reasoning: bool = False,
    pairs_per_task: int | None = None,
    where: str | None = None,
    template: Location | None = None,
    overwrite: bool = False,
) -> Exported:
    """Writes entries of the newest version at `to`; by default those of the split `train`."""
    require_known("format", [format], list(FORMATS))
    writer, path, ledger = FORMATS[format], Path(to), Ledger()
    given = {
        "best": best,
        "reasoning": reasoning,
        "pairs_per_task": pairs_per_task is not None,
        "template": template is not None,
    }
    _check(writer, path, [option for option, is_given in given.items() if is_given])
    if pairs_per_task is not None and pairs_per_task < 1:
        raise InputError("the number of pairs for a task must be 1 or more")
    choice = Choice(
        comma_separated(statuses),
        comma_separated(levels),
        comma_separated(subsets),
        comma_separated(splits),
        min_speedup,
        best,
        where,
    )
    with file_errors():
        release, wording = open_release(Path(out)), None if template is None else Template(Path(template))
        if overwrite and path.exists() and _overlaps(path.resolve(), release.folder.resolve()):
            raise InputError("is, or holds, a part of the release; choose another --out", file=path)
        chooser = Chooser(release, choice, writer.refusal, writer.takes_wrong)
        with writer.draft(path, overwrite) as draft:
            request = Request(path, draft, ledger, reasoning, pairs_per_task, wording)
            rows = writer.write(chooser.entries(ledger), request)
            exported = ledger.close(format, str(path), rows)
            if not rows:
                reasons = "".join(f"\n  {count}: {reason}" for reason, count in exported.left_out.items())
                raise InputError(f"nothing was written, since every entry was left out:{reasons}")
    return exported


def _overlaps(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _check(writer: Format, path: Path, options: list[str]) -> None:
    if writer.suffixes and path.suffix not in writer.suffixes:
        cause = f"the format {writer.name} needs a name that ends in {' or '.join(writer.suffixes)}"
        raise InputError(cause, file=path)
    if idle := [option for option in options if option not in writer.options]:
        raise InputError(f"--{idle[0].replace('_', '-')} does not apply to the format {writer.name}")
