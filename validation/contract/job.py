"""What is judged: one kernel with its task."""

import dataclasses
import functools
from dataclasses import dataclass
from enum import StrEnum

from .codec import digest, to_json

JOB_FORMAT = 1


class Language(StrEnum):
    # The first to recognise a kernel names it, and these five may import Triton for its helpers.
    CUTE = "cute"
    CUTILE = "cutile"
    FLYDSL = "flydsl"
    HELION = "helion"
    TILELANG = "tilelang"
    TRITON = "triton"
    CUDA = "cuda"
    HIP = "hip"
    PYTORCH = "pytorch"  # Python in which no kernel source was seen


class Convention(StrEnum):
    """How a kernel is called."""

    MODEL = "model"  # Python that defines ModelNew, or <reference class>New
    EXTENSION = "extension"  # C++ that exports pybind `forward`
    FUNCTION = "function"  # a function in Python or C++, which takes the task's inputs
    FUNCTION_OUT = "function-out"  # the same, followed by the outputs for it to fill
    SCRIPT = "script"  # TritonBench: the reference ends in a test, which is run on the candidate too
    GRID = "grid"  # robust-kbench: `forward` is called on every case of a configuration grid
    GRID_BACKWARD = "grid-backward"  # the same, with the gradients from `backward`
    RANKS = "ranks"  # ParallelKernelBench: `solution` is called on each of several ranks
    TASK = "task"  # no kernel: the reference alone is put through a TaskFilter


class Baseline(StrEnum):
    EAGER = "eager"
    COMPILE = "torch.compile"
    KERNEL = "kernel"


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: str
    content: str


@dataclass(frozen=True, slots=True)
class Tolerance:
    """Replaces the derived tolerance: an element may be off by atol + rtol * |reference|."""

    rtol: float
    atol: float


@dataclass(frozen=True, slots=True)
class TaskFilter:
    """What a task must do besides running, repeating itself and depending on its inputs."""

    compiles: bool = False  # runs under torch.compile too
    min_ms: float | None = None  # bounds on its eager time on a GPU
    max_ms: float | None = None


@dataclass(frozen=True)  # without slots, so that it can remember its keys
class Job:
    name: str
    convention: Convention
    language: Language
    reference_code: str
    kernel_code: str
    functional_code: str | None = None
    baseline_code: str | None = None
    files: tuple[SourceFile, ...] = ()
    entry_point: str | None = None  # the reference's class, or else the kernel's class or function
    baseline: Baseline = Baseline.EAGER  # baseline_code takes its place where there is one
    tolerance: Tolerance | None = None
    task_files: tuple[SourceFile, ...] = ()  # belong to the task: configurations, shared input code
    task_filter: TaskFilter | None = None
    format: int = JOB_FORMAT

    @property
    def kernel_source(self) -> str:
        return "\n".join([self.kernel_code, *(file.content for file in self.files)])

    @functools.cached_property
    def key(self) -> str:
        """Names the evidence. Fields at their default stay out, so a new field orphans no verdict."""
        return digest(
            {
                field.name: to_json(value)
                for field in dataclasses.fields(self)
                if field.name not in ("name", "format")
                and (value := getattr(self, field.name)) != field.default
            }
        )

    @functools.cached_property
    def task_key(self) -> str:
        """Equal for jobs that can share one referee."""
        task = (self.reference_code, self.functional_code, self.task_files, self.entry_point)
        kind = Convention.MODEL if self.convention is Convention.EXTENSION else self.convention
        return digest(kind, *task, self.baseline, self.tolerance, self.task_filter)
