"""`release init`: surveys some sources, and writes a commented recipe with a subset for each."""

import functools
import logging
import os
import textwrap
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from release.model.errors import InputError, listing
from release.model.hub import hub_address, pinned
from release.model.recipe import RECIPE_FILE
from release.model.text import printable, unicode_fault
from release.sources.datasets import PAIRINGS
from release.sources.datasets.base import GivenSource
from release.sources.datasets.generic import GENERIC
from release.sources.folders import Part
from release.sources.own_release import copy_evidence
from release.sources.parts import parts_of, source_fault
from release.sources.reader import CountsFromZero, layout_beside, read_source
from release.sources.recipe.loading import check_shape, parse_recipe
from release.sources.recipe.origins import checkout_keys, subset_names, unused
from release.sources.recipe.survey import Survey, is_document, survey
from release.sources.recipe.template import recipe_head, toml_lines, toml_value
from release.store.versions import Release

_SUBSET = """
[[subsets]]
{settings}# description = "What it holds and where it comes from."
# path = "a/nested/folder"  # the name by default
# drop = ["a_field"]        # source fields to leave out
"""

_TASK_FILTER = "# task_filter = { compiles = true, min_ms = 1, max_ms = 100 }  # runs tasks, as Ops-6K did\n"
_FROM_ZERO = "A row names task 0 and there is none, so 1 is added to every number. Check this."
_PATTERN = '# pattern = "{model}/level{level}/{number}_*.py"  # if the paths are not understood\n'
_SOURCE_KEYS = (
    "name",
    "sources",
    "from_subset",
    "format",
    "fields",
    "drop",
    "split",
    "tasks",
    "pattern",
    "count_from",
    "entry_point",
)
_MOST_COLUMNS = 100

_log = logging.getLogger(__name__)


def write_recipe(
    folder: Path, sources: Sequence[Path], license: str | None, tasks: Path | None = None
) -> Path:
    file = folder / RECIPE_FILE
    if os.path.lexists(file):
        raise InputError("already exists; edit it, or remove it to start again", file=file)
    documents = [source for source in sources if is_document(source)]
    sources = [source for source in sources if source not in documents] or sources
    sources, tasks = list(map(_pinned, sources)), tasks and _pinned(tasks)
    if tasks and (cause := source_fault(tasks, Path())):
        raise InputError(f"--tasks: {cause}")
    parts = {source: parts_of(source, source.name, layout=layout_beside(tasks)) for source in sources}
    releases = {source: release for source in parts if (release := _release(parts[source]))}
    surveys = {source: survey(parts[source]) for source in parts if source not in releases}
    recipes: list[Mapping[str, Any]] = [release.manifest.recipe for release in reversed(releases.values())]
    text, names = recipe_head(folder, license, recipes), list[str]()
    for source, release in releases.items():
        text += _released_subsets(
            release, _written(folder, _version_of(source, release, parts[source])), names
        )
    known = {
        source: GivenSource(source, parts[source], functools.partial(read_source, source))
        for source, found in surveys.items()
        if found.format is not GENERIC and not tasks
    }
    groups = {source: [source] for source in surveys}
    for source in known:
        if holder := _task_holder(
            known[source], [known[each] for each in known if each in groups], "sources"
        ):
            groups[holder] += groups.pop(source)
    remarks = [
        f"{document}: Passed over, as it is not data." for document in documents if document not in sources
    ]
    for (source, group), name in zip(groups.items(), subset_names(list(groups), names), strict=True):
        found = surveys[source]
        text += _subset(name, [_written(folder, each) for each in group], found, _provenance(group, folder))
        if holder := _task_holder(known[source], known.values(), "tasks") if source in known else tasks:
            text += f"tasks = {toml_value(_written(folder, holder))}  # holds the rows' tasks\n"
        if tasks and _counts_from_zero(source, tasks):
            text += f"count_from = 0  # {_FROM_ZERO}\n"
            remarks.append(f"{name}: {_FROM_ZERO}")
        if tasks and parts[source][0].tree:
            text += _PATTERN
        remarks += [f"{name}: {remark}" for remark in _remarks(found)]
    parse_recipe(text, folder)  # what cannot be loaded is not written
    _write(file, text, list(releases.values()))
    for remark in remarks:
        _log.warning("%s", printable(remark))
    return file


def _counts_from_zero(source: Path, tasks: Path) -> bool:
    try:
        deque(read_source(source, tasks=tasks), maxlen=0)
    except InputError as error:  # any other is for the build to report, once the recipe has been edited
        return isinstance(error, CountsFromZero)
    return False


def _pinned(source: Path) -> Path:
    return Path(str(pinned(address))) if (address := hub_address(source)) else source


def _task_holder(source: GivenSource, others: Iterable[GivenSource], recipe_key: str) -> Path | None:
    """The first of the others that has tasks which the source lacks, and goes under this key of a subset."""
    pairings = [pairing for pairing in PAIRINGS if pairing.recipe_key == recipe_key]
    rest = (other for other in others if other is not source)
    return next(
        (other.path for other in rest if any(each.supplies(other, source) for each in pairings)), None
    )


def _write(file: Path, text: str, releases: list[Release]) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        for release in releases:
            copy_evidence(release, file.parent)
        with file.open("x", encoding="utf-8", newline="\n") as stream:
            stream.write(text)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", file=file) from None


def _release(parts: list[Part]) -> Release | None:
    with parts[0].naming_errors():
        if release := parts[0].release if len(parts) == 1 else None:
            check_shape(release.manifest.recipe, release.folder)
    return release


def _version_of(source: Path, release: Release, parts: list[Part]) -> Path:
    """The version's own folder in place of a release's root, which the next build would change."""
    is_root = release.folder != parts[0].path and not parts[0].is_unpacked
    is_named = parts[0].path == source or hub_address(source) == hub_address(Path(parts[0].name)) is not None
    return source / release.folder.name if is_root and is_named else source


def _released_subsets(release: Release, source: str, names: list[str]) -> str:
    text = ""
    for old in release.manifest.recipe["subsets"]:
        names.append(name := unused(old["name"], names))
        kept = {key: value for key, value in old.items() if key not in _SOURCE_KEYS and value != ""}
        if name != old["name"]:
            kept["path"] = name
        settings = {"name": name, "sources": [source], "from_subset": old["name"], **kept}
        text += f"\n[[subsets]]\n{toml_lines(settings)}"
    return text


def _provenance(sources: list[Path], folder: Path) -> dict[str, str]:
    """A subset's `origin` and `revision`. An address on the Hub holds its own commit."""
    repository, *others = {address.repository if address else None for address in map(hub_address, sources)}
    if others:
        return {}
    return (
        {"origin": f"https://huggingface.co/datasets/{repository}"}
        if repository
        else checkout_keys(sources, folder)
    )


def _subset(name: str, sources: list[str], found: Survey, provenance: dict[str, str]) -> str:
    settings = {"name": name, "sources": sources} | ({"format": found.format.name} if found.format else {})
    text = _SUBSET.format(settings=toml_lines(settings | provenance))
    if not provenance:
        text += '# origin = "Where it was published; `revision` names the commit."\n'
    if found.guesses:
        text += toml_lines({"fields": found.guesses})
    elif found.format:
        text += f"# {toml_lines({'fields': {found.format.fields[0]: 'its name in the source'}})}"
    for remark in _remarks(found):
        lines = textwrap.wrap(printable(remark), 108, break_long_words=False, break_on_hyphens=False)
        text += "".join(f"# {line}\n" for line in lines)
    return text + (_TASK_FILTER if found.format and found.format.has_bare_tasks else "")


def _remarks(found: Survey) -> list[str]:
    remarks = []
    if not found.is_usable:
        needed = "reference_code, kernel_code or both, or question and answer"
        remarks.append(f"The layout is not known. Before building, map under `fields`: {needed}.")
    elif found.guesses:
        pairs = ", ".join(f"{field} from {listing([name])}" for field, name in found.guesses.items())
        remarks.append(f"The layout is not known, so check the guesses under `fields`: {pairs}.")
    if found.unplaced:
        remarks.append(f"Not placed, and so kept in `extra`: {listing(found.unplaced, _MOST_COLUMNS)}.")
    return remarks


def _written(folder: Path, source: Path) -> str:
    """A source's path for the recipe: relative if given so or in the folder, so both can move together."""
    if address := hub_address(source):
        return str(address)
    home, path = folder.resolve(), source.parent.resolve() / source.name
    written = path if source.is_absolute() and home not in path.parents else Path(os.path.relpath(path, home))
    if unicode_fault(str(written)):
        raise InputError("its path is not UTF-8, so a recipe cannot hold it; rename it", file=source)
    return written.as_posix()
