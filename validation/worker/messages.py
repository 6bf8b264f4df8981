"""What the supervisor and its workers tell each other. Tensors travel apart, in shared memory."""

from dataclasses import dataclass
from enum import StrEnum

from ..compiling.request import BuildRequest
from ..contract import Fact, Job, KernelResources

LANES = "KERNEL_RELEASE_LANES"  # set for the workers of the emulator, to its wavefronts' width
EXCHANGE_BYTES = 32 << 30  # address space only: pages exist once they are written


@dataclass(frozen=True, slots=True)
class Assignment:
    """What a worker starts from. Code that imports torch is named, as `module:attribute`."""

    job: Job
    runtime: str  # a subclass of Runtime
    task: str  # a subclass of Task
    loader: str
    reference_check: str | None
    timeout: float


class Stress(StrEnum):
    MIXED = "with mixed signs"
    NEGATIVE = "made negative"
    LARGE = "scaled by 128"
    RAISED = "scaled by 8"
    SMALL = "scaled by 1/16"
    TAILS = "with heavy tails"
    SHIFTED = "with a mean far below zero"
    POSITIVE = "made positive and scaled by 8"
    INTEGERS = "with their integers drawn anew"
    SORTED = "with each row sorted by magnitude"
    PADDED = "padded with rows of zeros"
    COARSE = "rounded to a few values"
    SPARSE = "with small probabilities made zero"


# Their zeros, ties and runs find a wrong method, and say nothing of precision.
PATTERNED = (Stress.SORTED, Stress.PADDED, Stress.COARSE, Stress.SPARSE)


class Integers(StrEnum):
    """Which values a task's integer inputs may take, judging by the operators that it has."""

    AS_DRAWN = "as drawn"
    FROM_ZERO = "from zero"  # up to the largest that was drawn, and with repeats
    SIGNED = "signed"


class Guarding(StrEnum):
    """What a call's buffers get."""

    NONE = "none"  # and its inputs lie where they did in the last such call
    FULL = "full"  # guard bands, and poison in the new ones
    ZEROS = "zeros"  # the same with zeros for poison
    NEW_ONLY = "new only"  # the inputs are as with NONE


class Variation(StrEnum):
    """A departure from what the task declares."""

    FIRST_SIZE = "first"
    LAST_SIZE = "last"
    FLOAT16 = "float16"
    BFLOAT16 = "bfloat16"

    @property
    def is_dtype(self) -> bool:
        return self in (Variation.FLOAT16, Variation.BFLOAT16)


@dataclass(frozen=True, slots=True)
class Trial:
    case: int
    seed: int
    stress: Stress | None = None
    only: int | None = None  # stress this input alone
    variation: Variation | None = None
    is_retouched: bool = False  # the same draw, with a few values changed


@dataclass(frozen=True, slots=True)
class Smaller:
    """A task cut down for a CPU: to some of its cases, and perhaps to other sizes."""

    reference_code: str
    cases: tuple[int, ...]
    published_bytes: tuple[int, ...]  # of each case's inputs and outputs
    changes: tuple[str, ...] = ()

    def __str__(self) -> str:
        published = len(self.published_bytes)
        cases = [f"{len(self.cases)} of {published} cases"] * (published > 1)
        return ", ".join([*cases, *self.changes])


@dataclass(frozen=True, slots=True)
class TaskSummary:
    cases: int
    main_case: int  # small enough to be run many times
    timed_case: int  # the largest, short of huge ones
    memory_bytes: int  # of the GPU, estimated for both sides on the largest case
    call_bytes: int  # the same for one call of the reference
    free_inputs: int  # how many inputs can be stressed
    distributions: int  # how many hold probabilities
    has_weights: bool
    has_training_mode: bool
    needs_training_mode: bool  # in eval mode its output is constant
    integers: Integers
    is_large: bool
    is_random: bool  # it repeats itself only under one seed
    findings: tuple[Fact, ...]


@dataclass(frozen=True, slots=True)
class Setup:
    """How reference and candidate are made to hold the same weights."""

    training: bool = False
    randomised: bool = False
    # False for a model that derives tensors from its weights as it is constructed, which a copy would miss.
    copied: bool = True


@dataclass(frozen=True, slots=True)
class WeightInfo:
    """A parameter or buffer of a candidate, as constructed."""

    name: str
    shape: tuple[int, ...]
    fingerprint: str


@dataclass(frozen=True, slots=True)
class Weights:
    """The reference's weights. Here and below, a parcel says where tensors lie in the shared memory."""

    parcel: str  # by the candidate's names
    unmatched: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Question:
    """One trial's inputs, and the liberties that the reference takes on them."""

    parcel: str
    description: str
    may_change: tuple[str, ...]
    may_alias: bool
    result_is_inputs: bool  # the reference returns no tensor, and works in place
    output_bytes: int
    seed: int | None = None  # for each call, where the reference draws numbers


@dataclass(frozen=True, slots=True)
class Answer:
    """One call of a candidate, as seen from inside its process."""

    parcel: str
    launches: int
    findings: tuple[Fact, ...] = ()
    refusal: str | None = None  # the runtime's error, if it refused a launch
    guarded: bool = False
    is_ported: bool = False  # the other vendor's launch options were left out


@dataclass(frozen=True, slots=True)
class Trace:
    own_kernels: int
    own_share: float
    uses_other_streams: bool
    findings: tuple[Fact, ...]
    uses_blas: bool = False  # a library multiplies matrices or convolves, called by whomever
    busy_ms: float = 0.0  # the sum of all its work on the GPU


@dataclass(frozen=True, slots=True)
class Operation:
    """One call of an operator of PyTorch's."""

    name: str
    size: int  # the elements of its largest tensor
    repeats_values: bool = False  # its result holds the same values as some earlier tensor


@dataclass(frozen=True, slots=True)
class Operations:
    """What PyTorch did in one call of a model."""

    calls: tuple[Operation, ...]
    has_output: bool  # it reached the output's values with no help from a kernel, other than copies


@dataclass(frozen=True, slots=True)
class Work:
    """What the reference has to do in one call."""

    moved_bytes: int
    flops: int
    dtype: str  # of its matrix products, or "tf32"


@dataclass(frozen=True, slots=True)
class Lap:
    milliseconds: float
    host_ms: float  # how long the call kept the CPU
    peak_bytes_per_ms: float  # that no cache could exceed
    memory_bytes_per_ms: float = 0.0


@dataclass(frozen=True, slots=True)
class Repeats:
    milliseconds: tuple[float, ...]
    wall_ms: float


@dataclass(frozen=True, slots=True)
class Reached:
    """The kernels that a dry run came to."""

    resources: tuple[KernelResources, ...] = ()  # one for each specialisation and autotune configuration
    extensions: tuple[BuildRequest, ...] = ()  # what it asked torch to build; none was built
