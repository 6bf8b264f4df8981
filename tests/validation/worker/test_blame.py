"""Blame goes by who raised an error, and not by its words."""

import contextlib
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.validation.judging import codes, edited, job, judge
from validation.contract import Status, Stop

PLAIN = job("swish_plain")
EXCUSES = [
    "No space left on device",
    "padding has been removed",
    "CUDA error: out of memory",
    "can't allocate memory",
    "Found no NVIDIA driver on your system",
    "uncorrectable ECC error",
]
OWN_FAULTS = {
    **{words: f"raise RuntimeError({words!r})" for words in EXCUSES},
    "words put together": "raise RuntimeError('No space' + ' left on device'.lower())",
    "an assert": "assert x is None, 'padding has been removed'",
    "an errno": "raise OSError(28, 'No space left on device')",
    "a refusal": "raise PermissionError(13, 'Permission denied')",
    "an ImportError with nothing missing": "raise ImportError('No module named flash')",
    "a cause that was never raised": "raise RuntimeError('x') from OSError(28, 'full')",
    "torch's own type": "raise torch.OutOfMemoryError('CUDA out of memory')",
    "a fallback that fails": "try: import absent\n        except ImportError: assert x is None",
    "with more words": "torch._check(False, lambda: '#1: padding has been removed' + 'x')",
    "through torch": "torch._check(False, lambda: 'No space left on device')",
    "through a built-in": "int('padding has been removed')",
    "the harness's exception": "raise __import__('validation.contract').contract.Stop('unsupported', 'x')",
}
EXCUSED = {
    "a missing package": ("import no_such_package", "unsupported"),
    "passed on in other words": (
        "try: import no_such_package\n        except ImportError as error: raise ValueError('x') from error",
        "unsupported",
    ),
    "quoted": (
        "try: import absent\n        except Exception as e: raise ValueError(f'{e}!') from None",
        "unsupported",
    ),
    "reported later": (
        "try:\n            import absent\n        except Exception: pass\n        raise ImportError('x')",
        "unsupported",
    ),
    "GPUs that the judge hid": (
        "torch._check(False, lambda: 'elbaliava era sUPG PIH oN'[::-1])",
        "needs_gpu",
    ),
    "a real lack of memory": ("torch.empty(1 << 50)", "resource_limit"),
}


def doing(name, statement):
    code = edited(
        PLAIN.kernel_code, "def forward(self, x):\n", f"def forward(self, x):\n        {statement}\n"
    )
    return job("swish_plain", name=name, kernel_code=code)


@pytest.fixture(scope="module")
def verdicts():
    jobs = [doing(name, statement) for name, statement in OWN_FAULTS.items()]
    jobs += [doing(name, statement) for name, (statement, _) in EXCUSED.items()]
    task = f"{PLAIN.reference_code}\nraise RuntimeError('No space left on device')"
    return judge([*jobs, job("swish_plain", name="task", reference_code=task)])


@pytest.mark.parametrize("name", OWN_FAULTS)
def test_what_a_kernel_raises_is_its_own_fault(verdicts, name):
    assert (verdicts[name].status(), codes(verdicts[name])) == (Status.REJECTED, {"runtime_error"})


@pytest.mark.parametrize("name", EXCUSED)
def test_what_a_library_raises_is_weighed(verdicts, name):
    assert codes(verdicts[name]) == {EXCUSED[name][1]}


def test_what_a_task_raises_is_the_tasks_fault(verdicts):
    assert codes(verdicts["task"]) == {"task_error"}


def fill_the_disk():
    Path("/dev/full").write_text("a kernel's cache")


def saying(words):
    def library():
        raise RuntimeError(words)

    return library


@pytest.mark.parametrize(
    ("library", "source", "code"),
    [
        (fill_the_disk, "", "machine_fault"),
        (saying("block pointers have been removed"), "", "unsupported"),
        (saying("Cuda failure 2 'out of memory'"), "", "machine_fault"),
        (saying("No HIP GPUs are available"), "", "machine_fault"),
        (saying("No CUDA GPUs are available"), "", "machine_fault"),
        (saying("HIP error: no ROCm-capable device is detected"), "", "machine_fault"),
        (saying("No HIP GPUs are available"), 'os.environ["HIP_VISIBLE_DEVICES"] = "7"', "unsupported"),
        (saying("miopenStatusInternalError"), "", "machine_fault"),
        (saying("miopenStatusBadParm"), "", "runtime_error"),
        (saying("out of memory"), "// or it runs out of memory", "machine_fault"),
        (saying("out of memory"), 'TORCH_CHECK(n < 9, "out of memory");', "runtime_error"),
        (
            saying("CUDA error: CUBLAS_STATUS_ALLOC_FAILED"),
            "case CUBLAS_STATUS_ALLOC_FAILED:",
            "machine_fault",
        ),
    ],
)
def test_a_librarys_words_count_unless_they_are_the_rows(library, source, code):
    blame = pytest.importorskip("validation.worker.shared.blame")
    runtime = SimpleNamespace(
        source=source, folder=Path("/row"), emulation=None, lacks=None, running_row=contextlib.nullcontext
    )
    with pytest.raises(Stop, match=code), blame.blaming("runtime_error", runtime):
        library()
