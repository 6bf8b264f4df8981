"""One entry and its evidence, laid out for reading."""

from collections.abc import Iterator

from release.cli.reports import print_findings
from release.cli.terminal import STYLES, one_line, print_json, say
from release.entry import Entry
from release.shapes import plain
from release.summary import Shown
from release.text import cell
from release.validation.contract import Verdict

_FACTS = (
    *("id", "task_id", "kernel_id", "subset", "split", "kind", "level", "operators", "language", "device"),
    *(
        "speedup",
        "baseline",
        "claimed_speedup",
        "claimed_correct",
        "license",
        "source",
        "source_row",
        "source_id",
    ),
    *("evidence_key", "release_version"),
)
_TEXTS = (
    *("instruction", "question", "answer", "reference_code", "functional_code", "baseline_code", "reasoning"),
    "kernel_code",
)


def print_shown(shown: Shown, as_json: bool) -> None:
    entry = shown.entry
    if as_json:
        print_json(plain(entry) | {"evidence": [plain(verdict) for verdict in shown.evidence]})
        return
    say((one_line(entry.name), "bold"), ": ", (entry.status, STYLES[entry.status]))
    print_findings(entry.findings, indent=2)
    say()
    for name in _FACTS:
        _print_fact(name, getattr(entry, name))
    for fact in plain(entry.grounding).items() if entry.grounding else ():
        _print_fact(*fact)
    for verdict in shown.evidence:
        say("\n", (f"Evidence from {one_line(verdict.environment.device)}", "bold"))
        for fact in _verdict_facts(verdict):
            _print_fact(*fact)
    for heading, text in _texts(entry):
        say("\n", (f"--- {one_line(heading)} ---", "bold"), "\n", text.rstrip())


def _print_fact(name: str, value: object) -> None:
    if text := f"{value:.4g}" if isinstance(value, float) else cell(value):
        say((f"  {name:<17} ", "dim"), one_line(text))


def _verdict_facts(verdict: Verdict) -> Iterator[tuple[str, object]]:
    yield from (
        ("finished", verdict.finished),
        ("protocol", verdict.protocol),
        ("stage reached", verdict.stage),
    )
    yield from (fact for fact in plain(verdict.environment).items() if fact[0] != "device")
    yield from (("ported", verdict.ported), ("tf32", verdict.tf32), ("sandbox", verdict.sandbox or "none"))
    yield from (("batch", verdict.batch), ("checks", verdict.checks), ("own_kernel_share", verdict.own_share))
    yield from plain(verdict.timing).items() if verdict.timing else ()
    for tried in verdict.coverage:
        yield f"other {tried.kind}", f"{tried.case}: {'passed' if tried.passed else 'failed'}"
    for kernel in verdict.resources:
        yield "resources", [f"{name} {value}" for name, value in plain(kernel).items() if value is not None]
    yield from (("finding", f"{fact.code}: {fact.message}") for fact in verdict.findings)


def _texts(entry: Entry) -> Iterator[tuple[str, str]]:
    yield from ((name, text) for name in _TEXTS if (text := getattr(entry, name)))
    yield from ((f"file {file.path}", file.content) for file in entry.files)
    yield from ((f"message from {message.role}", message.content) for message in entry.messages)
    if entry.extra:
        yield "extra", entry.extra
