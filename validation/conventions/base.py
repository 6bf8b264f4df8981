"""What a calling convention states about its jobs. The supervisor reads it, so it must not import torch."""

import dataclasses
from enum import Enum, auto

from ..compiling.request import BuildRequest
from ..contract import Job


class Subject(Enum):
    """What is judged, which decides the checks that a job gets."""

    KERNEL = auto()  # against its reference, each in one process
    TASK = auto()  # a reference alone
    RANKS = auto()  # both sides on several ranks


class CallingConvention:
    subject = Subject.KERNEL
    defines_model = False  # its Python defines a model, and may ask for builds as it is loaded
    can_shrink = False  # its task is KernelBench's, and nothing else depends on the sizes in it
    launches_own_kernels = True  # otherwise the task's code does
    reference_is_kernel = False  # so there is no PyTorch to time against, and the reference may not compile
    declared_checks: tuple[str, ...] = ("declared", "ownership")  # what calls on the task's cases show

    # The code for the workers, as `module:attribute`.
    task = "validation.worker.shared.task:Task"
    loader = "validation.conventions.model.candidate:load"  # a Loader
    reference_check: str | None = None  # for faults that only this convention's references can have

    def extension(self, job: Job) -> BuildRequest | None:
        """For a kernel that is one C++ file, which can be built before any of the row's code has run."""
        return None

    def baseline(self, job: Job) -> Job | None:
        """The job of the kernel that this one is timed against, if it is not timed against PyTorch."""
        return dataclasses.replace(job, kernel_code=job.baseline_code) if job.baseline_code else None

    def for_candidate(self, job: Job) -> Job:
        """The job as its kernel's process gets it: with no other kernel to pass off as its own."""
        return dataclasses.replace(job, baseline_code=None)

    def gpus_needed(self, job: Job) -> int:
        return 1
