"""Following tensors through a function's syntax tree, to see which operators act on them."""

import ast
import re
from collections.abc import Mapping, Sequence

from release.operators.names import canonical_name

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
_TORCH_FUNCTION = re.compile(r"torch(?:\.nn\.functional|\.linalg|\.special|\.fft)?\.([a-z]\w*)")
_COLLECTIVE = re.compile(r"torch\.distributed\.((?:all_|reduce|broadcast|gather|scatter)\w*)")


class Tracer(ast.NodeVisitor):
    """Visiting an expression says whether it is a tensor, which tells `x * 2` from `channels * 2`."""

    def __init__(self, imports: Mapping[str, str], layers: Mapping[str, Sequence[str]]) -> None:
        self.used: list[str] = []
        self._imports, self._layers = imports, layers
        self._tensors: set[str] = set()

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        outer, self._tensors = self._tensors, _tensor_parameters(node.args)
        for statement in node.body:
            self.visit(statement)
        self._tensors = outer

    def visit_Assign(self, node: ast.Assign) -> None:
        is_tensor = self.visit(node.value)
        for target in node.targets:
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
            self.used.append("transpose")
        return is_tensor and node.attr in ("T", "mT", "data", "values")

    def visit_Constant(self, node: ast.Constant) -> bool:
        return False

    def visit_Call(self, node: ast.Call) -> bool:
        method = node.func.attr if isinstance(node.func, ast.Attribute) else None
        on_tensor = self.visit(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
        arguments = [self.visit(value) for value in (*node.args, *(word.value for word in node.keywords))]
        path = self._dotted(node.func)
        if method in _GIVE_NO_TENSOR or path in ("len", "int", "float", "range"):
            return False
        if function := _TORCH_FUNCTION.fullmatch(path) or _COLLECTIVE.fullmatch(path):
            self.used.append(canonical_name(function[1]))
        elif on_tensor and method:
            self.used.append(canonical_name(method))
        elif method:
            self.used += self._layers.get(method, ())
        return bool(function or on_tensor or any(arguments))

    def _arithmetic(self, symbol: ast.operator, left: ast.expr, right: ast.expr) -> bool:
        is_tensor = any([self.visit(left), self.visit(right)])
        if is_tensor and type(symbol) in _SYMBOLS:
            self.used.append(_SYMBOLS[type(symbol)])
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
