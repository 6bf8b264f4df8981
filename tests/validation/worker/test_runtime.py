"""Whichever switch a row turns TF32 on with, the next call finds it off."""

import pytest

torch = pytest.importorskip("torch")

from validation.worker.shared.runtime import Runtime  # noqa: E402

NEWER = [
    "",
    ".cudnn",
    ".cudnn.conv",
    ".cudnn.rnn",
    ".cuda.matmul",
    ".mkldnn",
    ".mkldnn.conv",
    ".mkldnn.matmul",
]
SCOPES = [f"torch.backends{scope}" for scope in NEWER if hasattr(torch.backends, "fp32_precision")]


@pytest.mark.parametrize(
    "statement",
    [
        "torch.set_float32_matmul_precision('high')",
        "torch.set_float32_matmul_precision('medium')",
        "torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = True",
        *(f"{scope}.fp32_precision = 'tf32'" for scope in SCOPES),
    ],
)
def test_reduced_precision_does_not_outlast_a_call(statement):
    runtime = object.__new__(Runtime)  # its constructor would change this process for good
    with runtime.running_row():
        exec(statement)
    with runtime.running_row():
        assert torch.get_float32_matmul_precision() == "highest"
        assert not torch.backends.cuda.matmul.allow_tf32
        assert not torch.backends.cudnn.allow_tf32
        assert {eval(scope).fp32_precision for scope in SCOPES} <= {"none", "ieee"}
