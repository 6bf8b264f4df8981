"""One HTML file that shows a release: its charts, and every entry with its code and findings."""

import base64
import hashlib
import math
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import jinja2

from release import glossary
from release.audit.database import Database
from release.errors import InputError, Location, file_errors
from release.exporting.reading import entries_in, listed, subsets_named
from release.findings import ALL_RULES
from release.layout.built import Release, open_release
from release.layout.card import SUMMARY
from release.layout.destination import replacing, starts_with
from release.layout.manifest import GENERATOR, SplitFiles
from release.pictures import listing, svg
from release.pictures.blocks import Blocks, Texts, fair_shares
from release.pictures.charts import charts_of
from release.text import printable

CODE_MB = 100.0

_PAGE = Path(__file__).with_name("page")
_SCRIPTS = ("dom.js", "blocks.js", "code.js", "filters.js", "list.js", "detail.js", "main.js")
_OPENING = f"<!doctype html>\n<!-- {GENERATOR} report -->\n".encode()
_STATUSES = "SELECT status, count(*) FROM entries GROUP BY 1"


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
        names = listed(subsets)
        splits = [split for subset in subsets_named(release, names) for split in subset.splits]
        with (
            replacing(path, lambda old: starts_with(old, _OPENING)) as draft,
            draft.open("xb") as page,
            tempfile.TemporaryFile(dir=draft.parent) as index,
            tempfile.TemporaryFile(dir=draft.parent) as rest,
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
    """Returns the number of entries whose texts found no room."""
    rows, details, code = (
        Blocks("index", index, 2**20),
        Blocks("detail", rest, 2**17),
        Blocks("text", rest, 2**18),
    )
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
