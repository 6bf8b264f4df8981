"""Writes one HTML file that shows a release: its charts, and every entry with its code and findings."""

import base64
import hashlib
import json
import math
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import jinja2

from release.building.charts import charts_of, svg
from release.inspecting.report import listing
from release.inspecting.report.listing import Place
from release.model import glossary
from release.model.errors import InputError, Location, file_errors
from release.model.glossary import ALL_RULES
from release.model.text import comma_separated, printable
from release.store.atomic import replacing_own_file, starts_with
from release.store.columns import entries_in
from release.store.database import SUMMARY, Database
from release.store.manifest import GENERATOR, SplitFiles
from release.store.versions import Release, open_release, subsets_named

CODE_MB = 100.0
_PAGE = Path(__file__).with_name("page")
_SCRIPTS = ("dom.js", "blocks.js", "code.js", "filters.js", "list.js", "detail.js", "main.js")
_OPENING = f"<!doctype html>\n<!-- {GENERATOR} report -->\n".encode()
_STATUSES = "SELECT status, count(*) FROM entries GROUP BY 1"

_COMPRESSION = 4  # of 9, since writing should be quick


@dataclass(frozen=True, slots=True)
class Reported:
    path: str
    bytes: int
    entries: int
    without_code: int  # entries whose texts were beyond the limit


def report(
    out: Location, to: Location = "report.html", *, subsets: Sequence[str] = (), code_mb: float = CODE_MB
) -> Reported:
    """Writes the page of the newest version. It embeds up to `code_mb` of code, before compression."""
    if math.isnan(code_mb) or code_mb < 0:
        raise InputError("the limit on embedded code must be 0 or more")
    with file_errors():
        release, path = open_release(Path(out)), Path(to)
        names = comma_separated(subsets)
        splits = [split for subset in subsets_named(release, names) for split in subset.splits]
        with (
            replacing_own_file(path, lambda old: starts_with(old, _OPENING)) as page,
            tempfile.TemporaryFile(dir=path.parent) as index,
            tempfile.TemporaryFile(dir=path.parent) as rest,
        ):
            without_code = _write_blocks(release, splits, code_mb * 1e6, index, rest)
            top, script = _render(release, splits, only=names, without_code=without_code, code_mb=code_mb)
            # The script follows the index, so that the list works while the code is still loading.
            for text, blocks in ((_OPENING + top.encode(), index), (script.encode(), rest)):
                page.write(text)
                blocks.seek(0)
                shutil.copyfileobj(blocks, page)
            page.write(b"</body>\n</html>\n")
        return Reported(str(path), path.stat().st_size, sum(split.rows for split in splits), without_code)


def _write_blocks(
    release: Release, splits: list[SplitFiles], room: float, index: IO[bytes], rest: IO[bytes]
) -> int:
    """Writes every entry's blocks, and returns the number of entries whose texts found no room."""
    rows = Blocks("index", index, 2**20)
    details, code = Blocks("detail", rest, 2**17), Blocks("text", rest, 2**18)
    texts, without_code = Texts(code), 0
    for split, share in zip(splits, fair_shares([split.arrow_bytes for split in splits], room), strict=True):
        texts.room += share
        for entry in entries_in(release, split):
            panes = listing.panes_of(entry)
            places = texts.add_all(pane.text for pane in panes)
            without_code += places is None
            detail = details.add(listing.detail_of(entry, panes, places or []))
            rows.add(listing.listed(entry, places is not None, detail))
    for blocks in (rows, details, code):
        blocks.flush()
    return without_code


def _render(release: Release, splits: list[SplitFiles], **values: object) -> tuple[str, str]:
    """The page up to its blocks, and its script."""
    with Database([release.folder / file for split in splits for file in split.files]) as database:
        [totals] = database.query(SUMMARY).records()
        statuses, charts = dict(database.query(_STATUSES).rows), charts_of(database)
    recipe, version = release.manifest.recipe, release.manifest.version
    style, script = _read("style.css"), "\n".join(map(_read, _SCRIPTS))
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters.update(printable=printable, grouped="{:,}".format)
    top = environment.from_string(_read("report.html.jinja")).render(
        title=recipe.get("title", "").removesuffix(version).strip(),
        description=recipe.get("description", ""),
        version=version,
        totals=totals,
        statuses=[
            (name, statuses[name], text) for name, text in glossary.STATUSES.items() if name in statuses
        ],
        charts=charts.values(),
        style=style,
        style_hashes=f"{_hash(style)} {_hash(svg.STYLE)}",
        script_hash=_hash(script),
        fields=listing.Listed._fields,
        meanings={code: rule.meaning for code, rule in ALL_RULES.items()},
        **values,
    )
    return top, f"<script>{script}</script>\n"


def _read(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


class Blocks:
    """JSON values in compressed base64 blocks, `<name>-<number>`, which the page opens one at a time."""

    def __init__(self, name: str, file: IO[bytes], characters: int) -> None:
        self._name, self._file, self._limit = name, file, characters
        self._items: list[str] = []
        self._size = self._number = 0

    def add(self, value: object) -> Place:
        place = self._number, len(self._items)
        self._items.append(json.dumps(value, separators=(",", ":"), allow_nan=False))
        self._size += len(self._items[-1])
        if self._size >= self._limit:
            self.flush()
        return place

    def flush(self) -> None:
        if self._items:
            packed = base64.b64encode(zlib.compress(f"[{','.join(self._items)}]".encode(), _COMPRESSION))
            tag = f'<script type="text/plain" class="{self._name}" id="{self._name}-{self._number}">'
            self._file.writelines((tag.encode(), packed, b"</script>\n"))
            self._items, self._size, self._number = [], 0, self._number + 1


class Texts:
    """Keeps each distinct text once, for as long as there is room."""

    def __init__(self, blocks: Blocks) -> None:
        self.room = 0.0  # bytes before compression
        self._blocks = blocks
        self._places: dict[bytes, Place] = {}

    def add_all(self, texts: Iterable[str]) -> list[Place] | None:
        """Stores all of an entry's texts or none, since a kernel without its reference says little."""
        keyed = [(hashlib.sha256(raw := text.encode()).digest()[:16], len(raw), text) for text in texts]
        needed = sum({key: size for key, size, _ in keyed if key not in self._places}.values())
        if needed > self.room:
            return None
        self.room -= needed
        for key, _, text in keyed:
            if key not in self._places:
                self._places[key] = self._blocks.add(printable(text))
        return [self._places[key] for key, _, _ in keyed]


def fair_shares(sizes: Sequence[int], total: float) -> list[float]:
    """Divides `total` equally, and gives what a small size does not need to the larger ones."""
    shares = [0.0] * len(sizes)
    for done, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[index] = min(sizes[index], total / (len(sizes) - done))
        total -= shares[index]
    return shares
