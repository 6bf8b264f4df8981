"""Decides from a source's text whether it can join a batch, in a namespace beside other sources."""

import re
from dataclasses import dataclass

from ..contract.cpp import Declaration, Unbalanced, declarations, shape_of, without_comments

_MAX_CHARACTERS = 100_000
_DIRECTIVE = re.compile(r"\s*#\s*(\w*)\s*(.*?)\s*")
_HEADER = re.compile(r'[<"]((?:[\w+-]+/)*[\w+-]+(?:\.\w+)?)[>"]')
_INCLUDE_LINE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"][^>"\n]*[>"]', re.MULTILINE)
_LOCAL_PRAGMA = re.compile(r"(?:unroll|nounroll|once|omp (?:parallel|for|simd)|clang loop)\b")
_BINDING = re.compile(r"PYBIND11_MODULE\s*\(\s*(\w+)")
_WORD = re.compile(r"\b[A-Za-z_]\w*")
_PLAIN_WORD = re.compile(
    r"static|inline|const|constexpr|volatile|extern|void|bool|char|short|int|long|signed|unsigned|float"
    r"|double|std|\w+_t|__(?:host|device|global|forceinline|noinline|inline|restrict|launch_bounds)__"
)
_HAZARDS = {
    'extern "C"': r'\bextern\s*"',
    "a pragma operator": r"\b_Pragma\b",
    "a macro that depends on its neighbours": r"\b__(?:COUNTER|INCLUDE_LEVEL|BASE_FILE)__\b",
    "managed memory": r"\b__managed__\b",
    "token pasting": r"##(?!\s*__VA_ARGS__)",
    "digraphs or stray characters": r"<%|%>|%:|\\|[^\t\n -~]",
    "a global initialiser": r"\b(?:static\s+inline|inline\s+static)\b(?![^;(){}]*\bconstexpr)[^;(){}]*[=;{]",
}
_LINKER_ATTRIBUTE = re.compile(r"\b_*(?:constructor|destructor|section|weak|alias|ifunc|symver)_*\b")
_ASSEMBLY = re.compile(r"\b(?:asm|__asm|__asm__)\b")
_ASSEMBLY_STATEMENT = re.compile(
    _ASSEMBLY.pattern + r'\s*(?:volatile|__volatile__)?\s*\(\s*((?:"(?:[^"\\\n]|\\[nt])*+"\s*)++)(?=[:)])'
)
# Operands are arguments, special registers and numbers, so no symbol, label or directive can be spelt.
_PLAIN_PTX = re.compile(
    r"(?:\s*+[a-z]\w*+(?:(?:\.|::)\w++)++(?:%\d++|%%[\w.]++|\d[\w.]*+|[\s,\[\]{}+-])*+;)++\s*", re.ASCII
)


class Unbatchable(Exception):
    """The source must have a build of its own. The message says why."""


@dataclass(frozen=True, slots=True)
class Outline:
    includes: tuple[str, ...]
    body: str  # the source with its includes blanked, line for line
    macros: frozenset[str]  # defined or undefined
    names: frozenset[str]  # declared at namespace scope
    using: frozenset[str]  # namespaces
    bindings: int  # how many times it defines the Python module
    has_constant_memory: bool
    has_assembly: bool


def outline(source: str) -> Outline:
    source = source.replace("\r\n", "\n")
    if len(source) > _MAX_CHARACTERS:
        raise Unbatchable("its size")
    code = without_comments(source + "\n;", keep_literals=False)
    if not code.endswith("\n;"):
        raise Unbatchable("an unfinished comment or line")
    for reason, pattern in _HAZARDS.items():
        if re.search(pattern, code):
            raise Unbatchable(reason)
    has_assembly = bool(_ASSEMBLY.search(code))
    if has_assembly and not _has_only_plain_ptx(source):
        raise Unbatchable("inline assembly other than plain PTX instructions")
    if re.search(r"__attribute|\[\s*\[", code) and _LINKER_ATTRIBUTE.search(code):
        raise Unbatchable("an attribute that reaches the linker")
    macros, code_only = _directives(code)
    body = _INCLUDE_LINE.sub("", source)
    if re.search(r"^\s*#\s*include", without_comments(body), re.MULTILINE):
        raise Unbatchable("an include that cannot be moved")
    names, bindings = _declared(code_only, macros)
    if own := names.intersection(re.findall(r"(?<![\w>])::\s*(\w+)", code)):
        raise Unbatchable(f"::{min(own)}, which is its own")
    using = re.findall(r"\busing\s+namespace\s+(?:::)?([\w:]+)", code)
    aliases = dict(re.findall(r"\bnamespace\s+(\w+)\s*=\s*(?:::)?([\w:]+)", code))
    used = frozenset(aliases.get(name, name) for name in using)
    has_constants = bool(re.search(r"\b__constant__\b", code))
    return Outline(
        _includes(source),
        body,
        frozenset(macros),
        frozenset(names),
        used,
        bindings,
        has_constants,
        has_assembly,
    )


def _includes(source: str) -> tuple[str, ...]:
    """Includes move ahead of the namespace, so nothing else may come before them."""
    includes: list[str] = []
    leading = True
    for line in without_comments(source).split("\n"):
        directive = _DIRECTIVE.fullmatch(line)
        if directive and directive[1] == "include":
            if not (header := _HEADER.fullmatch(directive[2])):
                raise Unbatchable("an unusual include")
            if header[1] not in includes:
                if not leading:
                    raise Unbatchable("code, defines or conditionals ahead of an include")
                includes.append(header[1])
            elif not leading and "assert" in header[1]:
                raise Unbatchable("a header that is meant to be read twice")
        elif line.strip():
            leading = False
    return tuple(includes)


def _directives(code: str) -> tuple[dict[str, str], str]:
    """Every macro with all its definitions joined, and the code without its directives."""
    macros: dict[str, str] = {}
    kept, conditionals, depth = [], [], 0
    for line in code.split("\n"):
        if not (directive := _DIRECTIVE.fullmatch(line)):
            kept.append(line)
            depth += line.count("{") - line.count("}")
            continue
        keyword, rest = directive.groups()
        if keyword in ("define", "undef") and (name := _WORD.match(rest)):
            if not _is_balanced(rest):
                raise Unbatchable(f"unbalanced braces in the macro {name[0]}")
            if name[0] in ("TORCH_EXTENSION_NAME", "PYBIND11_MODULE"):
                raise Unbatchable("a fixed module name")
            macros[name[0]] = macros.get(name[0], "") + rest[name.end() :] + " "
        elif keyword in ("if", "ifdef", "ifndef"):
            conditionals.append(depth)
        elif keyword in ("elif", "else", "endif"):
            if not conditionals or conditionals[-1] != depth:
                raise Unbatchable("unbalanced braces or conditionals")
            if keyword == "endif":
                conditionals.pop()
        elif keyword != "include" and not (keyword == "pragma" and _LOCAL_PRAGMA.match(rest)):
            raise Unbatchable(f"#{keyword} {rest}"[:60])
    if conditionals:
        raise Unbatchable("unbalanced braces or conditionals")
    return macros, "\n".join(kept)


def _is_balanced(text: str) -> bool:
    braces = re.sub(r"[^{}]", "", text)
    while "{}" in braces:
        braces = braces.replace("{}", "")
    return not braces


def _declared(code: str, macros: dict[str, str]) -> tuple[set[str], int]:
    names: set[str] = set()
    bindings = 0
    try:
        for declaration in declarations(code):
            if binding := _BINDING.match(declaration.text):
                if binding[1] != "TORCH_EXTENSION_NAME":
                    raise Unbatchable("a fixed module name")
                # load_inline's commonest mistake; it would only hold up a batch.
                if unknown := set(re.findall(r"wrap_pybind_function\((\w+)\)", declaration.body)) - names:
                    raise Unbatchable(f"a binding of {min(unknown)}, which it does not declare")
                bindings += 1
            elif not re.match(
                r"using\s+namespace\b|static_assert\b|namespace\s+py\s*=\s*pybind11$", declaration.text
            ):
                _check(declaration, macros, names)
                names.update(declaration.names)
    except Unbalanced:
        raise Unbatchable("unbalanced braces") from None
    if "main" in names:
        raise Unbatchable("a main function")
    return names, bindings


def _check(declaration: Declaration, macros: dict[str, str], known: set[str]) -> None:
    shape = declaration.shape
    head, assigned, _ = shape.partition("=")
    head = re.sub(r"\[[^\]]*\]", "", head)
    for macro in macros.keys() & _WORD.findall(head):
        if not _is_plain(shape_of(macros[macro])) or re.match(r"\(", macros[macro]) or ";" in macros[macro]:
            raise Unbatchable(f"the macro {macro}, which may hide a declaration")
    if re.match(r"(?:template\s+)?(?:using|typedef|namespace)\b", shape):
        return
    unadorned = re.split(r"(?<!:):(?!:)|->|[({]", head)[0].strip()  # no base classes or trailing return type
    if (owner := re.search(r"(\w+)(?:\s*::\s*~?\w+)+$", unadorned)) and owner[1] not in known:
        raise Unbatchable(f"a definition inside {owner[1]}")
    if re.fullmatch(
        r"(?:template\s+)?(?:struct|class|union|enum)\b[^({]*\{\}|[\w\s]*(?:struct|class) \w+", shape
    ):
        return
    if "(" in head:
        if head.count("(") > 1 or re.match(r"\w+\s*\(", head):
            raise Unbatchable(f"a macro that may hide a declaration: {head[:40]}")
        if declaration.text.endswith("{}") or _is_prototype(declaration.text, known | macros.keys()):
            return
    elif re.search(r"\b(?:constexpr|__device__|__shared__|__constant__)\b", head):
        return
    elif _is_plain(re.sub(r"\w+\s*(?:,|$)", "", head)) or re.search(r"\*\s*\w+\s*$", head):
        value = declaration.text.partition("=")[2] + declaration.body if assigned else ""
        if len(_WORD.findall(head)) > 1 and not _calls(value, macros):
            return
    raise Unbatchable(f"a global initialiser: {' '.join(shape.split())[:60]}")


def _is_plain(text: str) -> bool:
    return all(_PLAIN_WORD.fullmatch(word) for word in _WORD.findall(text))


def _is_prototype(text: str, own: set[str]) -> bool:
    """Tells `T f(int n);` from `T object(3);`."""
    if re.search(r"\b(?:void|__global__|__device__|template)\b", text.partition("(")[0]):
        return True
    first = re.split(r"[,=)]", text.partition("(")[2])[0].strip()
    return not first or (first not in own and bool(re.fullmatch(r"[A-Za-z_][\w\s:<>*&]*", first)))


def _calls(value: str, macros: dict[str, str]) -> bool:
    unexpanded = dict(macros)
    while used := unexpanded.keys() & _WORD.findall(value):
        value = " ".join([value, *(f";{unexpanded.pop(name)}" for name in used)])
    return bool(re.search(r"\b(?!sizeof\b)[A-Za-z_]\w*\s*[({]|[\]>]\s*[({]|\b(?:new|cout|cerr)\b", value))


def _has_only_plain_ptx(source: str) -> bool:
    """Assembly that is only instructions, written out where they are used, cannot reach a neighbour."""

    def drop_if_plain(statement: re.Match[str]) -> str:
        text = re.sub(r"\\[nt]", " ", "".join(statement[1].split('"')[1::2]))
        return "(" if _PLAIN_PTX.fullmatch(text) else statement[0]

    rest = _ASSEMBLY_STATEMENT.sub(drop_if_plain, without_comments(source))
    return not _ASSEMBLY.search(without_comments(rest, keep_literals=False))
