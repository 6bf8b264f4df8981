"""Infers the operators of a PyTorch reference, or else those that names, words and a kernel's calls mention.

Most of a reference is docstrings, constructors and inputs, and a syntax tree of all that would dominate a
build. So patterns find the imports and the layers, and only the functions that compute are parsed.
"""

import ast
import functools
import re
import warnings
from collections.abc import Mapping, Sequence

from release.sources.code.vocabulary import canonical_name, family_of, known_name

_COMPUTE_NOTHING = frozenset(
    """view view_as reshape reshape_as flatten unflatten squeeze unsqueeze expand expand_as contiguous clone
    detach copy to cpu cuda type type_as float double half bfloat16 long int bool requires_grad chunk split
    unbind narrow tensor as_tensor from_numpy arange linspace eye empty zeros ones full rand randn randint
    empty_like zeros_like ones_like full_like rand_like randn_like new_zeros new_ones new_empty new_full
    new byte resize zero select parameter parameter_list module module_list module_dict sequential identity
    apply forward""".split()  # noqa: SIM905
)
_USUAL_IMPORTS = {"torch": "torch", "nn": "torch.nn", "F": "torch.nn.functional"}
COMMENT_OR_TEXT = re.compile(
    r'''#[^\n]*|"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?|"(?:[^"\\\n]++|\\.)*+"?'''
    r"""|'''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?|'(?:[^'\\\n]++|\\.)*+'?""",
    re.S,
)
_IMPORT = re.compile(r"\n[ \t]*+(?:from +([\w.]+) +)?import +(\([^()]*\)|[^\n]*)")
# A function runs on while lines are blank, indented further, or close its signature.
_FUNCTION = re.compile(
    r"\n([ \t]*+)(def (?!get_(?:init_)?inputs\b|(?:\w*_)?(?:init|initialize|reset|make|build)(?:_|\b))"
    r"[^\n]*+(?:\n(?:\1[ \t)][^\n]*+|[ \t]*+(?=\n)))*+)"
)
_ASSIGNMENT_OR_LAYER = re.compile(r"\n[ \t]*+(?:self\.(\w+) *=|(def) )|(?<![\w.])((?:\w++\.)*+[A-Z]\w*+)\(")
_TORCH_LAYER = re.compile(r"torch\.nn\.([A-Z]\w*)")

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

_WORD = re.compile(r"[A-Z]?[a-z]+(?:\d+[a-z]?(?![a-z]))?|[A-Z]+\d*(?![a-z])")
_LIBRARY_FAMILIES = ("blas1", "blas2", "blas3", "solver")
_MOST_WORDS = 4  # scaled_dot_product_attention
_KERNEL_NAME = re.compile(
    r"(?:@triton\.jit\b[^\n]*\s*def|__global__(?:\s*(?:void|static|inline|__launch_bounds__\s*\([^)]*\)))+)\s+(\w+)"
)
_PRIMITIVE = re.compile(r"tl\.(?:math\.)?(\w+)\(|\b(?:__)?(exp|log|tanh|erf|sin|cos|r?sqrt|pow)f?\(")
# In a name or a sentence, these are more often plain words than operators.
_PLAIN_WORDS = frozenset(
    """t all any where take mode her inner cross normal round log ge le ne eq lt gt dist diff trace repeat
    stack tile sign solve unique threshold negative absolute inv chunk broadcast diagonal diag""".split()  # noqa: SIM905
)


@functools.lru_cache(maxsize=256)
def infer_operators(code: str) -> tuple[str, ...]:
    """A reference's operators in order of first use. A function that does not parse has none."""
    code = COMMENT_OR_TEXT.sub(lambda match: "" if match[0][0] == "#" else '""', "\n" + code)
    imports = _imports(code)
    built, layers = _layers(code, imports)
    tracer = _Tracer(imports, layers)
    with warnings.catch_warnings(action="ignore"):  # such as `1if x else 2`
        for _, function in _FUNCTION.findall(code):
            try:
                tracer.visit(ast.parse(function).body[0])
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                continue
    return tuple(name for name in dict.fromkeys(tracer.used + built) if name not in _COMPUTE_NOTHING)


def _imports(code: str) -> dict[str, str]:
    imports = dict(_USUAL_IMPORTS)
    for module, names in _IMPORT.findall(code):
        for words in map(str.split, names.strip("()").split(",")):
            if words and (module or len(words) > 1):
                imports[words[-1]] = f"{module}.{words[0]}" if module else words[0]
    return imports


def _layers(code: str, imports: dict[str, str]) -> tuple[list[str], dict[str, list[str]]]:
    """The torch.nn layers that the code builds: as a list, and by the attribute that holds them."""
    built: list[str] = []
    layers: dict[str, list[str]] = {}
    held: list[str] = []
    for attribute, _, called in _ASSIGNMENT_OR_LAYER.findall(code):
        head, dot, tail = called.partition(".")
        if not called:
            held = layers[attribute] = []
        elif layer := _TORCH_LAYER.fullmatch(imports.get(head, head) + dot + tail):
            held.append(canonical_name(layer[1]))
            built.append(held[-1])
    return built, layers


class _Tracer(ast.NodeVisitor):
    """Collects operators on tensors. A visit returns whether it is one: `x * 2`, not `channels * 2`."""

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
    """The parameters taken for tensors: those with no default and no other annotation."""
    required = arguments.args[: len(arguments.args) - len(arguments.defaults)]
    return {
        parameter.arg
        for parameter in required
        if parameter.arg not in ("self", "cls", "ctx")
        and not (isinstance(parameter.annotation, ast.Name) and parameter.annotation.id != "Tensor")
    }


def named_operators(text: str) -> tuple[str, ...]:
    """The operators in a name or sentence. The longest match wins: `layer_norm`, not `norm`."""
    words = [word.lower() for word in _WORD.findall(re.sub(r"(Re|Si|Ge|Swi)(G?LU)", _one_word, text))]
    found, start = [], 0
    while start < len(words):
        for end in range(min(start + _MOST_WORDS, len(words)), start, -1):
            letters = "".join(words[start:end])
            if letters not in _PLAIN_WORDS and (name := known_name(letters)):
                found.append(name)
                break
        start = end
    return tuple(dict.fromkeys(found))


def named_routines(text: str) -> tuple[str, ...]:
    """The BLAS and LAPACK routines that stand as words: `gemv` in `rocblas_gemv_kernels.cpp`."""
    names = map(known_name, re.findall(r"[a-z0-9]+", text.lower()))
    return tuple(dict.fromkeys(name for name in names if name and family_of(name) in _LIBRARY_FAMILIES))


def kernel_operators(code: str) -> tuple[str, ...]:
    """What its kernels are named after, or else the mathematical functions that they call."""
    if named := named_operators(" and ".join(_KERNEL_NAME.findall(code))):
        return named
    calls = (triton or cpp for triton, cpp in _PRIMITIVE.findall(code))
    names = ("matmul" if call == "dot" else known_name(call) for call in calls if call != "where")
    return tuple(dict.fromkeys(name for name in names if name and family_of(name) != "layout"))


def _one_word(match: re.Match[str]) -> str:
    return match[0].capitalize()
