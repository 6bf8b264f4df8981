"""Checks the files at a release's root, which describe its newest version.

A table is known by its heading: it shows some columns of a named audit. So a page that earlier templates
rendered is checked like today's, as long as an audit only ever gains columns.
"""

import contextlib
import functools
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt

from release.building.pages.card import (
    PageContext,
    card_without_hashes,
    data_files,
    dataset_info,
    size_category,
    split_card,
)
from release.building.pages.documents import PAGES
from release.inspecting.verify.files import (
    MISSING,
    Difference,
    agree,
    fault_of,
    git_hint,
    in_file,
    is_inside,
    mismatches,
)
from release.model.markdown import shown
from release.store.database import SUMMARY, Database, named_audits
from release.store.manifest import CARD, CORPUS_AUDIT, CROISSANT, NOTICE, Manifest
from release.store.versions import Release

Record = dict[str, Any]

_IN_WORDS = {"meaning", "description"}  # such columns hold no figures
_GLOSSARIES = (["status"], ["column"])

# Published cards keep these words for ever. New wording needs a pattern of its own beside this one.
_SUMMARY = re.compile(
    r"^Version (?P<version>\S+) has (?P<rows>\S+) rows: (?P<tasks>\S+) unique tasks and (?P<kernels>\S+) "
    r"unique kernels\.\r?\nVerified and timed on a GPU: (?P<verified>\S+?)"
    r"(?:, of which (?P<ported>\S+) are HIP run on NVIDIA through compatibility headers)?\.\r?\n"
    r"Rejected: (?P<rejected>\S+); ",
    re.MULTILINE,
)


class _Tables:
    def __init__(self, manifest: Manifest, database: Database) -> None:
        self._manifest, self._database = manifest, database

    def faults(self, page: str) -> Iterator[str]:
        for heading, *lines in tables_in(page):
            heading = [name.replace(" ", "_") for name in heading]
            if (columns := [name for name in heading if name not in _IN_WORDS]) in _GLOSSARIES:
                continue
            stated = [dict(zip(heading, line, strict=True)) for line in lines]
            # Where several audits have these columns, it has to be one of them.
            attempts = [
                [f"the table of {name}: {fault}" for fault in _table_faults(columns, stated, records)]
                for name, (known, records) in self._recomputed.items()
                if known.issuperset(columns)
            ]
            yield from min(attempts, key=len, default=[f"no audit gives the table of {', '.join(columns)}"])

    @functools.cached_property
    def _recomputed(self) -> dict[str, tuple[set[str], list[Record]]]:
        subsets = [
            {
                "subset": subset.name,
                "folder": f"{self._manifest.version}/{subset.path}",
                "splits": [f"{split.name} ({split.rows})" for split in subset.splits],
            }
            for subset in self._manifest.subsets
        ]
        tables = {"subsets": ({*subsets[0]}, subsets)}
        for audit in named_audits().values():
            table = self._database.query(audit.sql)
            tables[audit.name] = {*table.columns}, list(table.records())
        return tables


def _table_faults(columns: list[str], stated: list[Record], found: list[Record]) -> Iterator[str]:
    if len(stated) != len(found):
        yield f"it has {len(stated)} lines, and should have {len(found)}"
    for number, (line, record) in enumerate(zip(stated, found, strict=False), 1):
        for name in columns:
            if not _shows(line[name], record[name]):
                yield f"{name} in line {number} is {line[name]!r}, and should be {shown(record[name])!r}"


def _shows(text: str, value: object) -> bool:
    with contextlib.suppress(ValueError):
        if isinstance(value, float) and agree(float(text), value):
            return True
    return text == shown(value)


def tables_in(page: str) -> list[list[list[str]]]:
    """The cells of each Markdown table, as a reader sees them."""
    tables: list[list[list[str]]] = []
    tokens = MarkdownIt().enable("table").parse(page)
    for token, following in pairwise(tokens):
        if token.type == "table_open":
            tables.append([])
        elif token.type == "tr_open":
            tables[-1].append([])
        elif token.type in ("th_open", "td_open"):
            tables[-1][-1].append("".join(part.content for part in following.children or ()))
    return tables


def check_page_hashes(root: Path) -> Iterator[Difference]:
    card, hashes = card_without_hashes(_content(root / CARD) or b"")
    # Croissant and the line of hashes were introduced together.
    if not hashes and card and NOTICE.encode() in (_content(root / CROISSANT) or b""):
        yield Difference(CARD, "has lost its line of hashes")
    for name in dict.fromkeys([*(page for page in PAGES if page != CROISSANT), *hashes]):
        if (content := _content(root / name) if is_inside(name) else None) is None:
            yield Difference(name, MISSING)
        elif hashes and hashlib.sha256(card if name == CARD else content).hexdigest() != hashes.get(name):
            yield Difference(name, f"differs from its SHA-256 in {CARD}{git_hint(root / name)}")


def check_figures(root: Path, release: Release, database: Database) -> Iterator[Difference]:
    context, tables = PageContext(release.manifest, database.columns), _Tables(release.manifest, database)
    summary = next(database.query(SUMMARY).records())
    checks: dict[str, Callable[[str], Iterable[str]]] = {
        CARD: lambda text: _card_faults(text, context, summary, tables),
        CORPUS_AUDIT: tables.faults,
        CROISSANT: lambda text: _croissant_faults(text, context) if NOTICE in text else (),
    }
    for name, faults in checks.items():
        try:
            if (content := _content(root / name)) is not None:
                yield from in_file(name, faults(content.decode()))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, yaml.YAMLError) as error:
            yield Difference(name, fault_of(error))  # it is not of the shape that a build gives it


def _card_faults(text: str, context: PageContext, summary: dict[str, Any], tables: _Tables) -> Iterator[str]:
    header, body = split_card(text)
    if not header:
        yield "has no YAML header"
        return
    if not (stated := _SUMMARY.search(body)):
        yield "lacks the sentences that sum up its counts"
    elif (version := stated["version"].replace("\\", "")) != context.manifest.version:
        yield f"describes {version}, and the newest version here is {context.manifest.version}"
        return
    else:
        for name, count in summary.items():
            if (said := stated[name] or "0") != str(count):
                yield f"the summary's count of {name} is {said}, and should be {count}"
    yield from _header_faults(yaml.safe_load(header), context, summary["rows"])
    yield from tables.faults(body)


def _header_faults(header: Any, context: PageContext, rows: int) -> Iterator[str]:
    subsets = context.manifest.subsets
    configs = [
        {key: config.get(key) for key in ("config_name", "data_files")} for config in header["configs"]
    ]
    expected = [{"config_name": subset.name, "data_files": data_files(context, subset)} for subset in subsets]
    yield from mismatches(configs, expected, "configs")
    infos = [dataset_info(context, subset) for subset in subsets]
    yield from mismatches(header.get("dataset_info"), infos, "dataset_info")
    if "size_categories" in header:
        yield from mismatches(header["size_categories"], [size_category(rows)], "size_categories")


def _croissant_faults(text: str, context: PageContext) -> Iterator[str]:
    manifest = context.manifest
    stated = {file["@id"]: file["sha256"] for file in json.loads(text)["distribution"]}
    shards = {
        f"{manifest.version}/{file.path}": file.sha256
        for file in manifest.files
        if file.path in manifest.shards
    }
    return mismatches(stated, shards, "distribution")


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None
