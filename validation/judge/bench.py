"""Where a job is judged: one GPU, or the CPU."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from validation.compiling.builder import Builder
from validation.judge.lease import Lease
from validation.messages import Mode
from validation.sandbox import Forkserver
from validation.settings import Settings
from validation.verdict import Environment


@dataclass(frozen=True, slots=True)
class Bench:
    server: Forkserver
    mode: Mode
    environment: Environment
    settings: Settings
    threads: int = 1
    builder: Builder | None = None
    variables: Mapping[str, str] = field(default_factory=dict)  # these select its GPU
    lease: Lease = field(default_factory=Lease)

    @property
    def on_gpu(self) -> bool:
        return self.mode is Mode.GPU
