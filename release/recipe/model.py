"""A recipe with every default filled in."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from release.sources.hub import hub_address
from validation.codec import to_json
from validation.findings import Severity
from validation.job import Baseline, TaskFilter, Tolerance
from validation.verdict import Status

RECIPE_FILE = "release.toml"
RECIPE_FORMAT = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Overrule:
    """A maintainer's decision about one entry. It can set an entry aside, but never verify it."""

    entry: str  # an id or a name
    subset: str | None = None
    status: Status | None = None
    dismiss: tuple[str, ...] = ()
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Subset:
    name: str
    path: str
    description: str = ""
    license: str | None = None
    sources: tuple[Path, ...]  # relative to the recipe's folder, absolute, or an address on the Hub
    from_subset: str | None = None  # of a source that is a release
    format: str | None = None  # None: detected file by file
    fields: Mapping[str, str] = field(default_factory=dict)  # the format's name -> the source's name
    drop: tuple[str, ...] = ()
    baseline: Baseline = Baseline.EAGER
    tolerance: Tolerance | None = None
    tasks: Path | None = None  # the benchmark's tree, for rows that are shipped without their tasks
    task_filter: TaskFilter | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    folder: Path
    version: str
    title: str
    description: str = ""
    license: str | None = None
    citation: str | None = None
    primary_device: str | None = None
    severities: Mapping[str, Severity] = field(default_factory=dict)
    overrules: tuple[Overrule, ...] = ()
    subsets: tuple[Subset, ...]

    @property
    def file(self) -> Path:
        return self.folder / RECIPE_FILE

    def source_name(self, source: Path) -> str:
        """What a release calls a source: its path inside the recipe's folder, or else its bare name."""
        if address := hub_address(source):
            return str(address)
        folder = self.folder.resolve()
        path = Path(os.path.normpath(folder / source))
        return path.relative_to(folder).as_posix() if folder in path.parents else path.name

    def public(self) -> dict[str, Any]:
        """The recipe as JSON that fits its own schema and holds no local path."""
        return _without_nulls(
            {
                "format": RECIPE_FORMAT,
                "version": self.version,
                "title": self.title,
                "description": self.description,
                "license": self.license,
                "citation": self.citation,
                "validation": _without_nulls({"primary_device": self.primary_device}),
                "severities": {code: severity.value for code, severity in sorted(self.severities.items())},
                "overrules": [_without_nulls(to_json(overrule)) for overrule in self.overrules],
                "subsets": [self._public_subset(subset) for subset in self.subsets],
            }
        )

    def _public_subset(self, subset: Subset) -> dict[str, Any]:
        sources = [self.source_name(source) for source in subset.sources]
        public = {**to_json(subset), "sources": sources, "fields": dict(subset.fields)}
        public["tasks"] = subset.tasks and self.source_name(subset.tasks)
        public["task_filter"] = subset.task_filter and _without_nulls(to_json(subset.task_filter))
        return _without_nulls(public)


def _without_nulls(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value is not None}
