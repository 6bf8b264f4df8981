"""Writes a first recipe for some sources."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from release.errors import InputError
from release.recipe import RECIPE_FILE, RECIPE_FORMAT
from release.recipe.loading import parse_recipe
from release.sources.detection import detect_format
from release.sources.parts import parts_of
from release.sources.text import storable, unicode_fault

_HEAD = """\
# The recipe of a release. Build it with `release build` and this folder.
format = {format}
version = {version}
# title = "The heading of the dataset card"
# description = "Its opening paragraph."
# citation = "A BibTeX entry"

# A licence id as the Hub spells it. A subset or a row can have its own.
{license}

[validation]
# primary_device = "NVIDIA H100 80GB HBM3"  # its verdicts take precedence
# baseline = "eager"                        # or "torch.compile"
# tolerance = {{ rtol = 1e-3, atol = 1e-3 }}  # replaces the derived tolerance

[severities]
# input_mutated = "warning"  # allows kernels that work in place

# [[overrules]]
# entry = "an entry's id or name"
# status = "rejected"  # or: dismiss = ["weak_task"]
# reason = "Why; this is published with the entry."
"""

_SUBSET = """
[[subsets]]
name = {name}
sources = [{source}]
format = {format}
# description = "What it holds and where it comes from."
# path = "a/nested/folder"  # the name by default
# drop = ["a_field"]        # source fields to leave out
# fields = {{ {field} = "its name in the source" }}
"""

_RESERVED_NAMES = ("evidence", "manifest.json")


def write_recipe(folder: Path, sources: Sequence[Path], license: str | None) -> Path:
    file = folder / RECIPE_FILE
    text = _HEAD.format(
        format=RECIPE_FORMAT,
        version=_quoted(_slug(folder.resolve().name) or "v1"),
        license=f"license = {_quoted(license.lower())}" if license else '# license = "mit"',
    )
    for source, name in zip(sources, _subset_names(sources), strict=True):
        part = parts_of(source, source.name)[0]
        with part.naming_errors():
            format = detect_format(part.path, {})
        path = _quoted(_path_from(folder, source))
        text += _SUBSET.format(
            name=_quoted(name), source=path, format=_quoted(format.name), field=format.fields[0]
        )
    parse_recipe(text, folder)  # what cannot be loaded is not written
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8", newline="\n") as stream:
            stream.write(text)
    except OSError as error:
        cause = "already exists; edit it, or remove it to start again"
        cause = cause if os.path.lexists(file) else f"cannot be written: {error.strerror}"
        raise InputError(cause, file=file) from None
    return file


def _subset_names(sources: Sequence[Path]) -> list[str]:
    """A source's own name; where several share that, the names of their folders tell them apart."""
    paths = [Path(os.path.normpath(source.absolute())) for source in sources]
    stems = [_slug(path.name if path.is_dir() else path.stem).lower() or "subset" for path in paths]
    names: list[str] = []
    for path, stem in zip(paths, stems, strict=True):
        base = name = _slug(f"{path.parent.name}-{stem}").lower() if stems.count(stem) > 1 else stem
        number = 1
        while name in names or name in _RESERVED_NAMES:
            number += 1
            name = f"{base}-{number}"
        names.append(name)
    return names


def _path_from(folder: Path, source: Path) -> str:
    """Relative where the source was given so or lies in the folder, so that both can move together."""
    home, path = folder.resolve(), source.parent.resolve() / source.name
    written = path if source.is_absolute() and home not in path.parents else Path(os.path.relpath(path, home))
    if unicode_fault(str(written)):
        raise InputError("its path is not UTF-8, so a recipe cannot hold it; rename it", file=source)
    return written.as_posix()


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text)[:90].lstrip("._-").rstrip(".-")


def _quoted(text: str) -> str:
    """JSON's escapes are TOML's too; TOML also wants DEL escaped."""
    return storable(json.dumps(text, ensure_ascii=False)).replace("\x7f", "\\u007f")
