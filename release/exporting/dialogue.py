"""An entry as a request and its answer. The request asks for what the answer is."""

import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import jinja2
import jinja2.meta
import jinja2.sandbox

from release.exporting.interface import Interface, dialect_of, interface_of
from release.model.entry import Entry, Kind, Message
from release.model.errors import InputError, choose_from
from release.model.markdown import code_block
from release.sources.containers.unpacking import read_text
from release.validation.contract import Convention, Language
from release.validation.languages import LANGUAGES

_FENCED = re.compile(r"^[ \t]*(`{3,}).*?^[ \t]*\1", re.M | re.S)
_COLUMNS = ("name", "level", "operators", "instruction", "reference_code", "functional_code", "baseline_code")


class Template:
    """The user's own wording of prompts, in Jinja."""

    def __init__(self, file: Path) -> None:
        self._file, source = file, read_text(file)
        environment = jinja2.sandbox.SandboxedEnvironment(
            undefined=jinja2.StrictUndefined, finalize=lambda value: "" if value is None else value
        )
        try:
            self._template = environment.from_string(source)
            used = jinja2.meta.find_undeclared_variables(environment.parse(source))
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"line {error.lineno}: {error.message}", file=file) from None
        known = _variables(Entry(name="", kind=Kind.TASK))
        for name in sorted(used - {*known, "system"}):
            raise InputError(f"there is no variable {name!r}; {choose_from(known, name)}", file=file)
        if not used:
            raise InputError("would give every row one prompt; use a variable, such as {{ task }}", file=file)

    def prompt(self, entry: Entry) -> tuple[Message, ...]:
        try:
            rendered = self._template.make_module(_variables(entry))
        except Exception as error:  # its expressions can raise anything
            raise InputError(f"fails on the entry {entry.name!r}: {error}", file=self._file) from None
        if not (request := str(rendered).strip()):
            raise InputError(f"gives no text for the entry {entry.name!r}", file=self._file)
        system = str(getattr(rendered, "system", None) or "").strip()
        return (*([Message("system", system)] if system else []), Message("user", request))


def _variables(entry: Entry) -> dict[str, Any]:
    interface = interface_of(entry)
    is_script = entry.convention is Convention.SCRIPT  # its reference is a solution
    return {name: getattr(entry, name) for name in _COLUMNS} | {
        "reference_code": None if is_script else entry.reference_code,
        "task": entry.instruction if is_script else "\n\n".join(_unquoted(entry, "")),
        "requirement": interface.requirement,
        "language": LANGUAGES[entry.language].title if entry.language else None,
        "entry_point": ", ".join(interface.names),
    }


def prompt_of(entry: Entry, template: Template | None = None) -> tuple[Message, ...]:
    if entry.kind is Kind.QA:
        return (Message("user", entry.question or ""),)
    if template:
        return template.prompt(entry)
    interface = interface_of(entry)
    turns = _source_turns(entry, interface) or (Message("user", _request(entry, interface)),)
    if interface.is_stated_in(_prose(entry, *(turn.content for turn in turns))):
        return turns
    return (*turns[:-1], replace(turns[-1], content=f"{turns[-1].content}\n\n{interface.requirement}"))


def answer_of(entry: Entry, with_reasoning: bool) -> Message:
    text = entry.answer if entry.kind is Kind.QA else code_block(entry.kernel_code or "", syntax_of(entry))
    thinking = f"<think>\n{entry.reasoning}\n</think>\n\n" if with_reasoning and entry.reasoning else ""
    return Message("assistant", f"{thinking}{text}")


def syntax_of(entry: Entry) -> str:
    return dialect_of(entry.language) if entry.convention is Convention.EXTENSION else "python"


def _source_turns(entry: Entry, interface: Interface) -> tuple[Message, ...]:
    """The source's own opening turns, if they quote the whole task and fit the answer."""
    opening = tuple(takewhile(lambda turn: turn.role.lower() != "assistant", entry.messages))
    asked = "".join(turn.content for turn in opening if turn.role == "user")
    is_whole = asked and not _unquoted(entry, asked)
    return opening if is_whole and _fits(entry, interface, *(turn.content for turn in opening)) else ()


def _request(entry: Entry, interface: Interface) -> str:
    if not (words := entry.instruction) or not _fits(entry, interface, words):
        language = LANGUAGES[entry.language].title if entry.language else "custom GPU"
        means = "" if entry.language is Language.PYTORCH else f" with {language} kernels,"
        words = f"Rewrite this{means} so that it gives the same outputs in less time."
    return "\n\n".join([words, *_unquoted(entry, words)])


def _fits(entry: Entry, interface: Interface, *texts: str) -> bool:
    """Anything fits where there is no answer, or where the words are all there is of the task."""
    if not entry.kernel_code or entry.convention is Convention.SCRIPT:
        return True
    return not interface.is_contradicted_by(_prose(entry, *texts))


def _prose(entry: Entry, *texts: str) -> str:
    """What the texts say outside their code."""
    text = "\n".join(texts)
    for code in filter(None, (entry.reference_code, entry.functional_code, entry.baseline_code)):
        text = text.replace(code.strip(), "")
    return _FENCED.sub("", text)


def _unquoted(entry: Entry, said: str) -> list[str]:
    """The parts of the task that `said` lacks, each under a heading."""
    if entry.convention is Convention.SCRIPT:  # its reference is a solution
        return []
    parts = (
        ("The PyTorch module", entry.reference_code, "python"),
        ("Its functional form, whose `fn` the kernel replaces", entry.functional_code, "python"),
        ("The kernel to improve on", entry.baseline_code, syntax_of(entry)),
    )
    return [
        f"{heading}:\n\n{code_block(code, label)}"
        for heading, code, label in parts
        if code and code.strip() not in said
    ]
