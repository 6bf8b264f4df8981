"""Writing one subset's folder from a stream of judged entries, which a worker process may do."""

from pathlib import Path

from release.errors import InputError
from release.finishing import Judged
from release.layout.manifest import SubsetFiles, write_json
from release.layout.parquet import SubsetWriter
from release.layout.problems import ProblemFiles
from release.layout.samples import Sampler
from release.layout.used_evidence import Lines, UsedEvidence
from release.recipe import Subset
from release.schemas import check
from release.shapes import plain


def write_subset(
    folder: Path, spools: Path, subset: Subset, entries: Judged
) -> tuple[SubsetFiles, dict[str, Lines]]:
    """The verdicts that it uses are left in a file under `spools`."""
    sampler, problems = Sampler(), ProblemFiles(folder / subset.path)
    with SubsetWriter(folder, subset.path) as writer, (spools / subset.name).open("xb") as spool:
        evidence = UsedEvidence(spool)
        for entry, verdicts in entries:
            evidence.add(verdicts)
            row = plain(entry)
            check("entry", row, file=entry.source, row=entry.source_row)
            writer.add(row)
            sampler.add(row)
            problems.add(entry)
        splits = writer.finish()
    if not splits:
        raise InputError(f"subset {subset.name} has no rows, and the Hub cannot load an empty one")
    problems.write()
    written = SubsetFiles(subset.name, subset.path, splits)
    write_json(folder / written.samples_file, sampler.rows())
    return written, evidence.by_job
