"""Each subset's statistics, recomputed."""

import json
from collections.abc import Iterator

from release.audit.database import Database
from release.errors import InputError
from release.layout.built import Release
from release.layout.statistics import statistics_of
from release.schemas import check
from release.shapes import plain
from release.verifying.difference import Difference, fault_of, in_file, mismatches


def check_statistics(release: Release, database: Database) -> Iterator[Difference]:
    recomputed = statistics_of(database, release.manifest.version)
    for subset in release.manifest.subsets:
        try:
            stated = json.loads((release.folder / subset.statistics_file).read_bytes())
            check("statistics", stated, file=None)
        except (InputError, OSError, ValueError, RecursionError) as error:
            yield Difference(subset.statistics_file, fault_of(error))
        else:
            found = plain(recomputed[subset.name]) if subset.name in recomputed else None
            yield from in_file(subset.statistics_file, mismatches(stated, found))
