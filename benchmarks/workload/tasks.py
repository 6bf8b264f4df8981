"""The tasks: one of a few operations on (x, weight, bias), then an activation and a scale."""

import random
from dataclasses import dataclass
from pathlib import Path
from string import Template

from validation.contract import Job, Status


@dataclass(frozen=True, slots=True)
class Case:
    job: Job
    compiles: bool = True
    correct: bool = True

    def is_expected(self, status: Status) -> bool:
        if self.compiles and self.correct:
            return status in (Status.VERIFIED, Status.EMULATED)
        return status is Status.REJECTED


@dataclass(frozen=True, slots=True)
class Activation:
    name: str
    torch: str
    cpp: str
    triton: str


_ACTIVATIONS = (
    Activation("silu", "F.silu(v)", "v / (T(1) + exp(-v))", "v * tl.sigmoid(v)"),
    Activation("leaky", "F.leaky_relu(v, 0.125)", "v > T(0) ? v : v * T(0.125)", "tl.maximum(v, v * 0.125)"),
    Activation(
        "gelu",
        "F.gelu(v)",
        "T(0.5) * v * (T(1) + erf(v * T(0.7071067811865476)))",
        "0.5 * v * (1 + tl.erf(v * 0.7071067811865476))",
    ),
    Activation(
        "softplus",
        "F.softplus(v)",
        "fmax(v, T(0)) + log1p(exp(-fabs(v)))",
        "tl.maximum(v, 0.0) + tl.log(1 + tl.exp(-tl.abs(v)))",
    ),
)
_FORMULAS = {
    "elementwise": "activate(x * weight + bias)",
    "reduction": "activate(x * weight + bias).square().mean(dim=1)",
    "norm": "activate(F.layer_norm(x, x.shape[1:], weight, bias))",
    "softmax": "F.log_softmax(activate(x * weight + bias), dim=1)",
    "matmul": "activate(F.linear(x, weight, bias))",
}


def render(template: str, **values: object) -> str:
    return Template((Path(__file__).with_name("templates") / f"{template}.in").read_text()).substitute(values)


@dataclass(frozen=True, slots=True)
class Task:
    number: int
    most_rows: int

    @property
    def family(self) -> str:
        return list(_FORMULAS)[self.number % len(_FORMULAS)]

    @property
    def activation(self) -> Activation:
        return random.Random(self.number).choice(_ACTIVATIONS)

    @property
    def scale(self) -> float:
        """Makes every task, and every task's machine code, distinct."""
        return 1 + (self.number + 1) / 1024

    @property
    def initial_weight(self) -> str:
        square = "torch.randn(columns, columns) / columns**0.5"
        return square if self.family == "matmul" else "torch.rand(columns) + 0.5"

    @property
    def code(self) -> str:
        """Serves as the module file and as the functional file."""
        draw = random.Random(f"shape {self.number}")
        return render(
            "task.py",
            activation=self.activation.torch,
            formula=_FORMULAS[self.family],
            scale=self.scale,
            rows=self.most_rows // draw.choice((1, 2, 4)),
            columns=draw.choice((96, 128, 160) if self.family == "matmul" else (256, 384, 500, 768, 1024)),
            weight=self.initial_weight,
        )
