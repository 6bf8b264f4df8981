"""The tables of a Markdown page, recomputed.

A table is known by its heading: it shows some columns of a named audit. So a page that earlier templates
rendered is checked like today's, as long as an audit only ever gains columns.
"""

import contextlib
import functools
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt

from release.audit.database import Database, named_audits
from release.layout.manifest import Manifest
from release.layout.markdown import shown
from release.verifying.difference import agree

Record = dict[str, Any]

_IN_WORDS = {"meaning", "description"}  # such columns hold no figures
_GLOSSARIES = (["status"], ["column"])


class Tables:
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
                [f"the table of {name}: {fault}" for fault in _faults(columns, stated, records)]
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


def _faults(columns: list[str], stated: list[Record], found: list[Record]) -> Iterator[str]:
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
    """As a reader sees them."""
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
