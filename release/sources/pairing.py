"""Which of the sources that are given to `release init` belong together."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from release.entry import Entry
from release.sources.containers.amd_tree import holds_only_variants
from release.sources.parts import parts_of
from release.sources.reader import read_source
from release.sources.task_trees import is_task_tree, lacks_task, with_tasks
from release.sources.variants import shares_a_task

_SAMPLE = 50  # entries


def tasks_for(source: Path, sources: Sequence[Path]) -> Path | None:
    """The first of the sources that is a tree with tasks which this one lacks."""
    trees = [other for other in sources if other != source and is_task_tree(other)]
    lacking = [entry for entry in _sample(source) if lacks_task(entry)] if trees else []
    return next((tree for tree in trees if not all(map(lacks_task, with_tasks(lacking, source, tree)))), None)


def grouped(sources: Sequence[Path]) -> list[list[Path]]:
    """A group for each source; but AMD's hip_opt, which has no tasks, joins the records that have them."""
    groups = [[source] for source in sources]
    for variants in [group for group in groups if len(groups) > 1 and _is_hip_opt(group[0])]:
        for group in groups:
            if group is not variants and shares_a_task(read_source(group[0]), read_source(variants[0])):
                group += variants
                groups.remove(variants)
                break
    return groups


def _is_hip_opt(source: Path) -> bool:
    return all(holds_only_variants(part.path) for part in parts_of(source, source.name))


def _sample(source: Path) -> list[Entry]:
    return list(islice(read_source(source), _SAMPLE))
