"""The operators in a PyTorch reference.

Most of a reference is docstrings, constructors and inputs, and a syntax tree of all that would dominate a
build. So patterns find the imports and the layers, and only the functions that compute are parsed.
"""

import ast
import functools
import re
import warnings

from release.operators.names import canonical_name
from release.operators.tracer import Tracer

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


@functools.lru_cache(maxsize=256)
def infer_operators(code: str) -> tuple[str, ...]:
    """In order of first use. A function that does not parse has none."""
    code = COMMENT_OR_TEXT.sub(lambda match: "" if match[0][0] == "#" else '""', "\n" + code)
    imports = _imports(code)
    built, layers = _layers(code, imports)
    tracer = Tracer(imports, layers)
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
    """All that are built, and the same by the attribute that holds them."""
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
