"""Looking for the names that a release under blind review must not hold."""

import html.entities
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from release.model.text import storable

_BATCH_ROWS = 256
_BATCH_BYTES = 4 << 20
_GAP = r"(?:[\s\pZ_.,+~-]|\\+(?:[nrt_.+~-]|u00a0|xa0)|&nbsp;|%20)+"

Batch = tuple[str, int, pa.Array]  # how a message names an item's place, the items before, and the items


def named_places(names: Sequence[str], files: Iterable[tuple[Path, str]]) -> Iterator[str]:
    """A line for each file and column that holds a name. Each file comes with its path in the release."""
    patterns = {name: _pattern(name) for name in names}
    any_name = "|".join(patterns.values())
    for path, shown in files:
        first: dict[str, str] = {}
        counts: dict[str, int] = {}
        for place, before, items in _contents(path, shown):
            if found := _holders(items, any_name):
                counts[place] = counts.get(place, 0) + len(found)
                if place not in first:
                    item = items.slice(found[0], 1)
                    held = ", ".join(repr(name) for name in patterns if _holders(item, patterns[name]))
                    first[place] = f"{shown!r}, {place.replace('#', str(before + found[0] + 1), 1)}: {held}"
        for place, line in first.items():
            yield line + (f" (and {counts[place] - 1:,} more)" if counts[place] > 1 else "")


def _contents(path: Path, shown: str) -> Iterator[Batch]:
    yield "its path", 0, pa.array([storable(shown)])
    if path.is_symlink():
        yield "its target", 0, pa.array([storable(os.readlink(path))])  # noqa: PTH115
    if path.is_file():
        try:
            table = pq.ParquetFile(path) if path.suffix == ".parquet" else None
        except pa.ArrowInvalid:
            table = None
        yield from _columns(table) if table else _lines(path)


def _columns(file: pq.ParquetFile) -> Iterator[Batch]:
    with file:
        notes = {key: note for key, note in (file.metadata.metadata or {}).items() if key != b"ARROW:schema"}
        yield "its schema", 0, pa.array([f"{file.schema_arrow.names} {notes}"])
        before = 0
        for group in range(file.num_row_groups):  # read all at once, they would pile up in memory
            for batch in file.iter_batches(_BATCH_ROWS, [group], use_threads=False):
                for name, column in zip(batch.column_names, batch.columns, strict=True):
                    yield f"row #, column {name}", before, column
                before += batch.num_rows


def _lines(path: Path) -> Iterator[Batch]:
    before = 0
    with path.open(encoding="utf-8", errors="replace") as file:
        while lines := file.readlines(_BATCH_BYTES):
            yield "line #", before, pa.array(lines)
            before += len(lines)


def _holders(items: pa.Array, pattern: str) -> list[int]:
    """The positions of the items that hold a match, at any depth."""
    kind = items.type
    if items.null_count == len(items):
        return []
    if pa.types.is_struct(kind):
        return sorted({index for field in items.flatten() for index in _holders(field, pattern)})
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        inner = _holders(items.flatten(), pattern)
        return sorted(set(pc.list_parent_indices(items).take(inner).to_pylist())) if inner else []
    if pa.types.is_dictionary(kind):
        return _holders(items.dictionary_decode(), pattern)
    if kind in (pa.string(), pa.large_string()):
        return list(pc.indices_nonzero(pc.match_substring_regex(items, f"(?i){pattern}")).to_pylist())
    return []


def _pattern(name: str) -> str:
    """An RE2 pattern for the name and its escaped forms, which is quicker than unescaping the text."""
    forms = {unicodedata.normalize(form, each) for form in ("NFC", "NFD") for each in (name, name.casefold())}
    return "|".join(
        _GAP.join("".join(map(_character, word)) for word in form.split()) for form in sorted(forms)
    )


def _character(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    cases = {each for each in (character, character.lower(), character.upper()) if len(each) == 1}
    # Repeated, since YAML and SQL escape a quote by doubling it.
    return f"(?:{'|'.join(spelling for each in sorted(cases) for spelling in _spellings(each))})+"


def _spellings(character: str) -> Iterator[str]:
    point = ord(character)
    yield rf"\\*\x{{{point:x}}}"  # itself, also as Markdown escapes it
    yield rf"\\+[xu]0*{point:x}"
    if point > 0xFFFF:
        yield re.sub(r"\\", r"\\\\+", json.dumps(character)[1:-1])
    entity = "apos" if character == "'" else html.entities.codepoint2name.get(point, f"#{point}")
    yield rf"\\*&(?:amp;)*(?:{entity}|#0*{point}|#x0*{point:x});"
    yield "".join(f"%{byte:02x}" for byte in character.encode())
