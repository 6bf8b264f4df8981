"""Turns an entry into the job that the judge runs, if it has one."""

from release.model.entry import Entry, Kind
from release.model.recipe import Subset
from release.sources.code.splicing import is_lone_kernel, splice
from release.validation.contract import Baseline, Convention, Job, Language, Status, TaskFilter

_FILTERED = (Convention.MODEL, Convention.EXTENSION, Convention.FUNCTION)  # their references run alone


def job_for(entry: Entry, subset: Subset | None = None) -> Job | None:
    if entry.kind is Kind.QA or entry.status is Status.REJECTED or entry.lacks_task:
        return None
    if entry.kind is Kind.TASK:
        return _task_job(entry, subset.task_filter if subset else None)
    if not (entry.convention and entry.language and entry.reference_code and entry.kernel_code):
        return None
    return Job(
        name=entry.name,
        convention=entry.convention,
        language=entry.language,
        reference_code=entry.reference_code,
        kernel_code=_whole_file(entry.kernel_code, entry.baseline_code),
        functional_code=entry.functional_code,
        baseline_code=entry.baseline_code,
        files=entry.files,
        task_files=entry.task_files,
        entry_point=entry.entry_point,
        baseline=subset.baseline if subset else Baseline.EAGER,
        tolerance=subset.tolerance if subset else None,
    )


def _task_job(entry: Entry, task_filter: TaskFilter | None) -> Job | None:
    on_ranks = entry.convention is Convention.RANKS
    if not entry.reference_code or not (on_ranks or (task_filter and entry.convention in _FILTERED)):
        return None
    return Job(
        name=entry.name,
        convention=Convention.RANKS if on_ranks else Convention.TASK,
        language=Language.PYTORCH,
        reference_code=entry.reference_code,
        kernel_code="",
        task_files=entry.task_files,
        entry_point=entry.entry_point,
        task_filter=None if on_ranks else task_filter,
    )


def _whole_file(kernel: str, baseline: str | None) -> str:
    return (baseline and is_lone_kernel(kernel) and splice(baseline, kernel)) or kernel
