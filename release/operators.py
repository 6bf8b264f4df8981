"""The operators in a PyTorch reference, read from its syntax tree, each under one canonical name."""

import ast
import functools
import re
import warnings

_SYNONYMS = {
    "matmul": "mm bmm mv",
    "sub": "subtract rsub",
    "mul": "multiply",
    "div": "divide true_divide",
    "neg": "negative",
    "abs": "absolute",
    "clamp": "clip clamp_min clamp_max",
    "cat": "concat concatenate",
    "transpose": "t swapaxes swapdims",
    "max": "amax",
    "min": "amin",
    "norm": "vector_norm",
    "sigmoid": "expit",
    "logsigmoid": "log_sigmoid",
    "interpolate": "upsample",
    "batch_norm": "batch_norm1d batch_norm2d batch_norm3d sync_batch_norm",
    "instance_norm": "instance_norm1d instance_norm2d instance_norm3d",
    "dropout": "dropout1d dropout2d dropout3d",
    "pad": " ".join(
        f"{mode}_pad{rank}d" for mode in ("zero", "constant", "reflection", "replication") for rank in "123"
    ),
    "multihead_attention": "multi_head_attention_forward",
    "cross_entropy": "cross_entropy_loss",
    "kl_div": "kl_div_loss",
    "binary_cross_entropy": "bce_loss",
    "binary_cross_entropy_with_logits": "bce_with_logits_loss",
}
_CANONICAL = {synonym: name for name, synonyms in _SYNONYMS.items() for synonym in synonyms.split()}
_SYMBOLS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
}
_GIVE_NO_TENSOR = frozenset(
    """size dim numel item tolist stride element_size is_contiguous is_tensor device finfo iinfo no_grad
    manual_seed append extend items keys values get pop format""".split()  # noqa: SIM905
)
_COMPUTE_NOTHING = frozenset(
    """view view_as reshape reshape_as flatten unflatten squeeze unsqueeze expand expand_as contiguous clone
    detach copy to cpu cuda type type_as float double half bfloat16 long int bool requires_grad chunk split
    unbind narrow tensor as_tensor from_numpy arange linspace eye empty zeros ones full rand randn randint
    empty_like zeros_like ones_like full_like rand_like randn_like new_zeros new_ones new_empty new_full
    new byte resize zero select parameter parameter_list module module_list module_dict sequential identity
    apply forward""".split()  # noqa: SIM905
)
_INPUT_MAKERS = ("get_inputs", "get_init_inputs")
_TORCH_FUNCTION = re.compile(r"torch(?:\.nn\.functional|\.linalg|\.special|\.fft)?\.([a-z]\w*)")
_TORCH_LAYER = re.compile(r"torch\.nn\.([A-Z]\w*)")


@functools.lru_cache(maxsize=1024)
def canonical_name(spelling: str) -> str:
    """`nn.ReLU`, `F.relu` and `Tensor.relu_` are all `relu`."""
    name = spelling.rpartition(".")[2].strip("_")
    name = re.sub(r"^(?:P|R)?ReLU|ReLU|SiLU", lambda match: match[0].capitalize(), name)
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    return _CANONICAL.get(name, name)


@functools.lru_cache(maxsize=4096)
def infer_operators(code: str) -> tuple[str, ...]:
    """In order of first use. Code that does not parse has none."""
    try:
        with warnings.catch_warnings(action="ignore"):  # such as invalid escapes in a docstring
            tree = ast.parse(code)
        return _Tracer().trace(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ()


class _Tracer(ast.NodeVisitor):
    """Visiting an expression says whether it is a tensor, which tells `x * 2` from `channels * 2`."""

    def __init__(self) -> None:
        self._imports = {"torch": "torch", "nn": "torch.nn", "F": "torch.nn.functional"}
        self._used: list[str] = []
        self._built: list[str] = []
        self._layers: dict[str, list[str]] = {}  # by the attribute that holds them
        self._tensors: set[str] = set()
        self._computing = False

    def trace(self, tree: ast.Module) -> tuple[str, ...]:
        self.visit(tree)
        names = dict.fromkeys(self._used + self._built)
        return tuple(name for name in names if name not in _COMPUTE_NOTHING)

    def visit_Import(self, node: ast.Import) -> None:
        self._imports |= {alias.asname: alias.name for alias in node.names if alias.asname}

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        self._imports |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        if node.name in _INPUT_MAKERS:
            return
        outer = self._tensors, self._computing
        self._computing = not re.search(r"(?:^|_)(?:init|initialize|reset|make|build)(?:_|$)", node.name)
        self._tensors = _tensor_parameters(node.args) if self._computing else set()
        for statement in node.body:
            self.visit(statement)
        self._tensors, self._computing = outer

    def visit_Assign(self, node: ast.Assign) -> None:
        already_built = len(self._built)
        is_tensor = self.visit(node.value)
        for target in node.targets:
            if isinstance(target, ast.Attribute):
                self._layers[target.attr] = self._built[already_built:]
            for name in target.elts if isinstance(target, ast.Tuple) else [target]:
                if isinstance(name, ast.Name):
                    (self._tensors.add if is_tensor else self._tensors.discard)(name.id)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._arithmetic(node.op, node.target, node.value)

    def visit_BinOp(self, node: ast.BinOp) -> bool:
        return self._arithmetic(node.op, node.left, node.right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> bool:
        return bool(self.visit(node.operand))

    def visit_Subscript(self, node: ast.Subscript) -> bool:
        return bool(self.visit(node.value))

    def visit_Name(self, node: ast.Name) -> bool:
        return node.id in self._tensors

    def visit_Attribute(self, node: ast.Attribute) -> bool:
        is_tensor = bool(self.visit(node.value))
        if is_tensor and node.attr in ("T", "mT"):
            self._used.append("transpose")
        return is_tensor and node.attr in ("T", "mT", "data", "values")

    def visit_Constant(self, node: ast.Constant) -> bool:
        return False

    def visit_Call(self, node: ast.Call) -> bool:
        method = node.func.attr if isinstance(node.func, ast.Attribute) else None
        on_tensor = self.visit(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
        arguments = [self.visit(value) for value in (*node.args, *(word.value for word in node.keywords))]
        path = self._dotted(node.func)
        if layer := _TORCH_LAYER.fullmatch(path):
            self._built.append(canonical_name(layer[1]))
            return False
        if not self._computing or method in _GIVE_NO_TENSOR or path in ("len", "int", "float", "range"):
            return False
        if function := _TORCH_FUNCTION.fullmatch(path):
            self._used.append(canonical_name(function[1]))
        elif on_tensor and method:
            self._used.append(canonical_name(method))
        elif method:
            self._used += self._layers.get(method, ())
        return bool(function or on_tensor or any(arguments))

    def _arithmetic(self, symbol: ast.operator, left: ast.expr, right: ast.expr) -> bool:
        is_tensor = any([self.visit(left), self.visit(right)])
        if is_tensor and type(symbol) in _SYMBOLS:
            self._used.append(_SYMBOLS[type(symbol)])
        return is_tensor

    def _dotted(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self._dotted(node.value)}.{node.attr}"
        return self._imports.get(node.id, node.id) if isinstance(node, ast.Name) else "?"


def _tensor_parameters(arguments: ast.arguments) -> set[str]:
    """Those without a default, unless they are annotated as something else."""
    required = arguments.args[: len(arguments.args) - len(arguments.defaults)]
    return {
        parameter.arg
        for parameter in required
        if parameter.arg not in ("self", "cls", "ctx")
        and not (isinstance(parameter.annotation, ast.Name) and parameter.annotation.id != "Tensor")
    }
