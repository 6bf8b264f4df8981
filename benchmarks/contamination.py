"""How often decontamination flags copies of a benchmark's tasks, and how often other tasks.

python -m benchmarks.contamination BENCHMARK --copies SOURCE... --unrelated SOURCE...
"""

import argparse
import ast
import random
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from release.building.curation.contamination import BenchmarkIndex
from release.building.curation.fingerprints import quoted_fingerprints, task_fingerprint
from release.model.entry import Entry
from release.model.identity import identify
from release.model.recipe import Benchmark
from release.sources.code.operators import infer_operators
from release.sources.reader import read_source

_FIXED = {"self", "forward", "get_inputs", "get_init_inputs", "__init__"}


def renamed(code: str, seed: int = 0) -> str:
    """With other names for variables, attributes, functions and classes, another layout and no prose.

    This works on the syntax tree, and so shares nothing with the patterns that it tests.
    """
    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(tree := ast.parse(code)))
    scopes = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    names = {node.id for node in stored if isinstance(node, ast.Name)} | {node.name for node in scopes}
    names |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    members = {node.attr for node in stored if _is_member(node)} | {node.name for node in scopes}
    chance = random.Random(seed)
    new = {name: f"v{chance.getrandbits(40):x}" for name in sorted((names | members) - _FIXED)}
    for node in nodes:
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in names:
            for keyword in node.keywords:
                keyword.arg = new.get(keyword.arg or "", keyword.arg)
        if _is_member(node) and node.attr in members:
            node.attr = new.get(node.attr, node.attr)
    for node in nodes:
        for kind, field in (ast.Name, "id"), (ast.arg, "arg"), (ast.FunctionDef | ast.ClassDef, "name"):
            if isinstance(node, kind) and (name := getattr(node, field)) in names:
                setattr(node, field, new.get(name, name))
    for scope in scopes:
        if ast.get_docstring(scope) is not None and len(scope.body) > 1:
            del scope.body[0]
    return ast.unparse(tree)


def _is_member(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "self"


def tasks_in(source: Path) -> list[Entry]:
    """One entry for each distinct reference."""
    entries = identify(read_source(source))
    return list({entry.reference_code: entry for entry in entries if entry.reference_code}.values())


def flagged(index: BenchmarkIndex, tasks: Iterable[Entry]) -> list[str]:
    findings = ((task, index.finding(task_fingerprint(task), *quoted_fingerprints(task))) for task in tasks)
    return [f"{task.name}: {found.message}" for task, found in findings if found]


def _report(what: str, found: Sequence[str], total: int, listed: bool) -> None:
    print(f"| {what} | {len(found)} of {total} | {len(found) / max(total, 1):.1%} |")
    print(*(f"    {line}\n" for line in found if listed), sep="", end="")


def _leave_one_out(rules: Benchmark, tasks: list[Entry], listed: bool) -> None:
    prints = [task_fingerprint(task) for task in tasks]
    operators = [set(infer_operators(task.reference_code or "")) for task in tasks]
    alike, other_operators = [], []
    for at, task in enumerate(tasks):
        others = (other for other in range(len(tasks)) if other != at)
        close = [
            other for other in others if prints[at].sketch.jaccard(prints[other].sketch) >= rules.threshold
        ]
        alike += [f"{task.name}: {tasks[other].name}" for other in close[:1]]
        differing = [other for other in close if operators[other] != operators[at]]
        other_operators += [f"{task.name}: {tasks[other].name}" for other in differing[:1]]
    _report("Its own tasks, each against the others", alike, len(tasks), listed=False)
    _report("The same, against those with other operators", other_operators, len(tasks), listed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("benchmark", type=Path)
    parser.add_argument("--copies", type=Path, nargs="*", default=[], help="sources of the benchmark's tasks")
    parser.add_argument("--unrelated", type=Path, nargs="*", default=[], help="sources of other tasks")
    parser.add_argument("--threshold", type=float, default=Benchmark(name="", sources=()).threshold)
    parser.add_argument("--list", action="store_true", help="name the unrelated tasks that are flagged")
    options = parser.parse_args()
    rules = Benchmark(name=options.benchmark.name, sources=(), threshold=options.threshold)
    index = BenchmarkIndex(rules, own := tasks_in(options.benchmark))
    print("| Tasks | Flagged | Rate |\n|---|---|---|")
    for source in options.copies:
        tasks = tasks_in(source)
        _report(source.name, flagged(index, tasks), len(tasks), listed=False)
        disguised = [
            replace(task, reference_code=renamed(task.reference_code or ""), extra=None) for task in tasks
        ]
        _report(f"{source.name}, renamed", flagged(index, disguised), len(tasks), listed=False)
    for source in options.unrelated:
        tasks = tasks_in(source)
        _report(f"{source.name} (unrelated)", flagged(index, tasks), len(tasks), options.list)
    _leave_one_out(rules, own, options.list)


if __name__ == "__main__":
    main()
