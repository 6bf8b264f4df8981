"""verl's rows for reinforcement learning: a prompt, and what a reward is computed from."""

from collections.abc import Iterable
from dataclasses import dataclass

from release.exporting.formats.base import Facts, Format, Request, with_files, without_module
from release.exporting.formats.chat import prompt_of
from release.exporting.tables import write_parquet
from release.model.entry import Entry, Message


@dataclass(frozen=True, slots=True)
class GroundTruth:
    hip_code: str | None  # the kernel, in whichever language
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
    baseline_code: str | None


@dataclass(frozen=True, slots=True)
class VerlRow:
    data_source: str
    prompt: tuple[Message, ...]
    ability: str
    reward_model: RewardModel
    extra_info: ExtraInfo
    name: str


def _row(index: int, entry: Entry) -> VerlRow:
    reward = RewardModel(GroundTruth(entry.kernel_code, entry.reference_code, entry.functional_code))
    extra = ExtraInfo.of(entry, index=index)
    return VerlRow(entry.subset, prompt_of(entry), "code", reward, extra, entry.name)


def _write(entries: Iterable[Entry], request: Request) -> int:
    return write_parquet(request.draft, VerlRow, (_row(*each) for each in enumerate(entries)))


VERL = Format(
    name="verl",
    suffixes=(".parquet",),
    options=("best",),
    refusal=lambda entry: without_module(entry) or with_files(entry),
    write=_write,
)
