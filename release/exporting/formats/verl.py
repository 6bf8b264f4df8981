"""verl's rows for reinforcement learning: a prompt, and what a reward is computed from."""

from collections.abc import Iterable
from dataclasses import dataclass

from release.exporting.dialogue import prompt_of
from release.exporting.formats.base import Facts, Format, Request, with_files, without_module
from release.exporting.tables import write_parquet
from release.model.entry import Entry, Message
from release.sources.code.splicing import is_lone_kernel, kernel_names
from release.validation.contract import Convention, Language, Status


@dataclass(frozen=True, slots=True)
class GroundTruth:
    hip_code: str | None  # what AMD's reward compares with; in other rows the kernel, in whichever language
    kernel_name: str | None  # AMD's reward takes every answer for a copy unless hip_code has this kernel
    pytorch_module_code: str | None
    pytorch_functional_code: str | None
    atol: float | None = None  # the judge derives tolerances from each run, so an entry has none
    rtol: float | None = None


@dataclass(frozen=True, slots=True)
class RewardModel:
    ground_truth: GroundTruth
    style: str = "rule"


@dataclass(frozen=True, slots=True, kw_only=True)
class ExtraInfo(Facts):
    index: int
    kernel_code: str | None
    baseline_code: str | None


@dataclass(frozen=True, slots=True)
class VerlRow:
    data_source: str
    prompt: tuple[Message, ...]
    ability: str
    reward_model: RewardModel
    extra_info: ExtraInfo
    name: str


def _row(index: int, entry: Entry, request: Request) -> VerlRow:
    source, code = _for_amd(entry) or (entry.subset, entry.kernel_code)
    truth = GroundTruth(code, _first_kernel(entry), entry.reference_code, entry.functional_code)
    extra = ExtraInfo.of(entry, index=index)
    return VerlRow(source, prompt_of(entry, request.template), "code", RewardModel(truth), extra, entry.name)


def _for_amd(entry: Entry) -> tuple[str, str] | None:
    """The data source that AMD's reward knows the row by, and the file whose outputs it takes as right."""
    is_hip_file = entry.language is Language.HIP and entry.convention is Convention.EXTENSION
    if not (is_hip_file and entry.functional_code and entry.kernel_code):
        return None
    is_lone = is_lone_kernel(entry.kernel_code)
    if entry.baseline_code:
        if any(finding.code == "baseline_failed" for finding in entry.findings):
            return None
        return "kernel2kernel-train" if is_lone else "hip2hip-train", entry.baseline_code
    return None if is_lone or entry.status is Status.REJECTED else ("torch2hip-train", entry.kernel_code)


def _first_kernel(entry: Entry) -> str | None:
    """The first `__global__` function of the baseline, or else of the kernel; if possible one of both."""
    if entry.convention is not Convention.EXTENSION:
        return None
    code = entry.baseline_code or entry.kernel_code or ""
    names = kernel_names(code)
    shared = names & kernel_names(entry.kernel_code or "") if entry.baseline_code else names
    return min(sorted(shared or names), key=code.find, default=None)


def _write(entries: Iterable[Entry], request: Request) -> int:
    return write_parquet(request.draft, VerlRow, (_row(*each, request) for each in enumerate(entries)))


VERL = Format(
    name="verl",
    suffixes=(".parquet",),
    options=("best", "template"),
    refusal=lambda entry: without_module(entry) or with_files(entry),
    write=_write,
)
