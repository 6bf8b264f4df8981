"""Where a job is judged: one GPU, or the CPU."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..compiling.builder import Builder
from ..contract import Environment, Job, Settings
from ..messages import Mode
from ..sandbox import Forkserver
from .lease import Lease
from .memory import MemoryBudget

_MAY_OVERLAP = re.compile(r"\bStream\s*\(|StreamCreate|FromPool|Graph|torch\.compile|LSTM|GRU|RNN|groups")


@dataclass(frozen=True, slots=True)
class Bench:
    server: Forkserver
    mode: Mode
    environment: Environment
    settings: Settings
    threads: int = 1
    builder: Builder | None = None
    variables: Mapping[str, str] = field(default_factory=dict)  # these select its GPU
    memory: MemoryBudget = field(default_factory=MemoryBudget)
    lease: Lease = field(default_factory=Lease)

    @property
    def on_gpu(self) -> bool:
        return self.mode is Mode.GPU

    def variables_for(self, job: Job) -> dict[str, str]:
        """A context with one work queue starts much sooner, and code on one stream uses no more."""
        sources = (job.reference_code, job.kernel_code, *(file.content for file in job.files))
        one_queue = self.on_gpu and not any(map(_MAY_OVERLAP.search, sources))
        return {**self.variables, **({"CUDA_DEVICE_MAX_CONNECTIONS": "1"} if one_queue else {})}
