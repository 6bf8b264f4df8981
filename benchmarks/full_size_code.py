"""Code that varies as real code does, in names, operators, comments and length. It is read, never run."""

import random
import textwrap
from dataclasses import dataclass

_NOUNS = """input output weight bias scale shift gate mask hidden state tile row column block lane warp offset
    stride index value partial total channel batch head window kernel buffer cache sample feature""".split()  # noqa: SIM905
_VERBS = "load store reduce gather unroll cache fuse skip pad align split normalise accumulate tile".split()  # noqa: SIM905
_LAYERS = (
    "Linear(width, width)",
    "Conv2d(width, width, kernel_size=3, padding=1)",
    "ConvTranspose3d(width, width, 2, stride=2)",
    "LayerNorm(width)",
    "BatchNorm2d(width, eps=1e-5)",
    "GroupNorm(8, width)",
    "MaxPool2d(2)",
    "GELU()",
)
_STEPS = (
    *(f"{name}({{x}})" for name in ("torch.relu", "F.silu", "torch.tanh", "torch.exp", "F.hardswish")),
    *(f"{name}({{x}}, dim=-1)" for name in ("F.softmax", "torch.cumsum", "torch.logsumexp")),
    "{x} * {number} + {y}",
    "{x} - {y}.mean(dim=1, keepdim=True)",
    "torch.matmul({x}, {y}.transpose(-1, -2))",
    "torch.clamp({x}, min=-{number}, max={number})",
    "{x}.view({x}.size(0), -1).contiguous()",
)
_HIP_LINES = (
    "    const int {a} = blockIdx.x * {n} + threadIdx.x / {m};",
    "    float {a} = {b}[{c} * {n} + $i] * {f}f;",
    "    for (int {a} = 0; {a} < {b}; {a} += {m}) {{\n        $acc += {c}[{a}] * $in[$i + {a}];\n    }}",
    "    if ({a} < {b}) {{\n        $out[{a} * {n} + $i] = fmaxf({c}, {f}f);\n    }}",
    "    __shared__ float {a}[{n}];\n    {a}[threadIdx.x] = {b};\n    __syncthreads();",
    "    {a} += __shfl_down($acc, {m}) * expf({b} - {c});",
    "    // {sentence}",
)
_TRITON_LINES = (
    "    {a} = tl.program_id(0) * {n} + tl.arange(0, {m})",
    "    {a} = tl.load($in + {b} * {n} + $i, mask={b} < {c}, other={f})",
    "    for {a} in range(0, {b}, {m}):\n        $acc += tl.sum({c} * {f}, axis=0)",
    "    tl.store($out + {a} + {n} * $i, {b}.to(tl.float16), mask={a} < {c})",
    "    {a} = tl.where({b} > {f}, tl.exp({c}), $acc)",
    "    # {sentence}",
)
_POOL = 30_000  # statements of each language; drawing from a pool keeps a gigabyte quick to write


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    module: str
    functional: str


class Coder:
    def __init__(self, seed: int, pool: int = _POOL) -> None:
        self.random = random.Random(seed)
        self._hip = [self._statement(_HIP_LINES) for _ in range(pool)]
        self._triton = [self._statement(_TRITON_LINES) for _ in range(pool)]
        self._sentences = [self._sentence() for _ in range(pool)]
        self._serial = 0

    def prose(self, sentences: float) -> str:
        return " ".join(self.random.choices(self._sentences, k=self._about(sentences)))

    def task(self) -> Task:
        name = self._unique_name().title().replace("_", "")
        layers = {self._name(): self.random.choice(_LAYERS) for _ in range(self._about(2) - 1)}
        steps, known = [], ["x"]
        for step in [f"self.{layer}({{x}})" for layer in layers] + self.random.choices(
            _STEPS, k=self._about(3)
        ):
            value = step.format(
                x=known[-1], y=self.random.choice(known), number=self.random.randrange(99) / 8
            )
            known.append(self._name() if self.random.random() < 0.6 else known[-1])
            steps.append(f"{known[-1]} = {value}")
        body = "\n".join([f'"""{self.prose(2)}"""', *steps, f"return {known[-1]}"])
        imports = "import torch\nimport torch.nn as nn\nimport torch.nn.functional as F\n\n\n"
        head = (
            f'class {name}(nn.Module):\n    """\n    {self.prose(3)}\n    """\n\n'
            "    def __init__(self, width):\n        super().__init__()\n"
            + "".join(f"        self.{attribute} = nn.{layer}\n" for attribute, layer in layers.items())
        )
        shape = [2 ** self.random.randrange(3, 10) for _ in range(self.random.randrange(2, 5))]
        inputs = (
            f"\n\n\ndef get_inputs():\n    return [torch.rand({shape})]\n\n\n"
            f"def get_init_inputs():\n    return [{shape[1]}]\n"
        )
        module = f"{imports}{head}\n    def forward(self, x):\n{textwrap.indent(body, ' ' * 8)}{inputs}"
        function = f"def module_fn(x, self):\n{textwrap.indent(body, ' ' * 4)}\n\n\n"
        forward = "\n    def forward(self, x, fn=module_fn):\n        return fn(x, self)"
        return Task(name, module, imports + function + head + forward + inputs)

    def hip_function(self, statements: float) -> str:
        head = f"__global__ void {self._unique_name()}(const float* $in, float* $out, int $i) {{\n"
        return self._function(head, self._hip, statements) + "\n}\n"

    def hip(self, statements: float) -> str:
        kernels = "\n".join(self.hip_function(statements / 2) for _ in range(self.random.randint(1, 3)))
        return (
            f"#include <hip/hip_runtime.h>\n#include <torch/extension.h>\n\n{kernels}\n"
            'torch::Tensor forward(torch::Tensor x) {\n    TORCH_CHECK(x.is_cuda(), "needs a GPU");\n'
            "    return torch::empty_like(x);\n}\n\n"
            'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward); }\n'
        )

    def triton(self, task: Task, statements: float) -> str:
        heads = (
            f"@triton.jit\ndef {self._unique_name()}($in, $out, $i: tl.constexpr):\n    $acc = 0.0\n"
            for _ in range(self.random.randint(1, 3))
        )
        kernels = "\n\n\n".join(self._function(head, self._triton, statements / 2) for head in heads)
        return (
            f"import torch\nimport triton\nimport triton.language as tl\n\n\n{kernels}\n\n\n"
            f"class {task.name}New(torch.nn.Module):\n    def forward(self, x):\n        return x.clone()\n"
        )

    def _function(self, head: str, pool: list[str], statements: float) -> str:
        code = head + "\n".join(self.random.choices(pool, k=self._about(statements)))
        for slot in ("$in", "$out", "$acc", "$i"):
            code = code.replace(slot, self._name())
        return code

    def _about(self, mean: float) -> int:
        """Lengths have a long tail."""
        return max(1, round(mean * self.random.lognormvariate(-0.18, 0.6)))

    def _name(self) -> str:
        return "_".join(self.random.choices(_NOUNS, k=2))

    def _unique_name(self) -> str:
        self._serial += 1
        return f"{self._name()}_{self._serial}"

    def _sentence(self) -> str:
        verb, (first, second) = self.random.choice(_VERBS), self.random.choices(_NOUNS, k=2)
        end = self.random.choices((".", f" of {self.random.randrange(512)}.", " → once."), (60, 39, 1))[0]
        return f"{verb.capitalize()} the {first} for each {second}{end}"

    def _statement(self, forms: tuple[str, ...]) -> str:
        sizes = {"n": self.random.randrange(1, 4096), "m": 2 ** self.random.randrange(8)}
        names = {slot: self._name() for slot in "abc"}
        fraction = round(self.random.random(), 4)
        return self.random.choice(forms).format(**names, **sizes, f=fraction, sentence=self._sentence())
