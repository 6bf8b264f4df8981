"""An entry as a request and an answer."""

from itertools import takewhile

from release.entry import Entry, Kind, Message
from release.layout.markdown import code_block
from release.validation.contract import Convention, Language

_LANGUAGES = {Language.TRITON: "Triton", Language.CUDA: "CUDA", Language.HIP: "HIP"}


def prompt_of(entry: Entry) -> tuple[Message, ...]:
    """The source's own opening turns, if they state the whole task."""
    if entry.kind is Kind.QA:
        return (Message("user", entry.question or ""),)
    opening = tuple(takewhile(lambda turn: turn.role.lower() != "assistant", entry.messages))
    asked = "".join(turn.content for turn in opening if turn.role == "user")
    if asked and not _unquoted(entry, asked):
        return opening
    words = entry.instruction or _request(entry)
    return (Message("user", "\n\n".join([words, *_unquoted(entry, words)])),)


def answer_of(entry: Entry, with_reasoning: bool) -> Message:
    text = entry.answer if entry.kind is Kind.QA else code_block(entry.kernel_code or "", syntax_of(entry))
    thinking = f"<think>\n{entry.reasoning}\n</think>\n\n" if with_reasoning and entry.reasoning else ""
    return Message("assistant", f"{thinking}{text}")


def syntax_of(entry: Entry) -> str:
    return dialect_of(entry) if entry.convention is Convention.EXTENSION else "python"


def dialect_of(entry: Entry) -> str:
    return "cuda" if entry.language is Language.CUDA else "hip"


def _unquoted(entry: Entry, said: str) -> list[str]:
    """The parts of the task that `said` lacks, each under a heading."""
    if entry.convention is Convention.SCRIPT:  # its reference is a solution
        return []
    parts = (
        ("The PyTorch module", entry.reference_code, "python"),
        ("Its functional form, whose `fn` the kernel replaces", entry.functional_code, "python"),
        ("The kernel to improve on", entry.baseline_code, dialect_of(entry)),
    )
    return [
        f"{heading}:\n\n{code_block(code, label)}"
        for heading, code, label in parts
        if code and code.strip() not in said
    ]


def _request(entry: Entry) -> str:
    language = _LANGUAGES.get(entry.language or Language.PYTORCH, "custom GPU")
    means = "" if entry.language is Language.PYTORCH else f" with {language} kernels,"
    request = f"Rewrite this{means} so that it gives the same outputs in less time."
    if entry.convention is Convention.EXTENSION:
        return f"{request} Answer with one source file of a PyTorch extension that exports `forward`."
    return f"{request} Answer with one Python file that defines `{entry.entry_point or 'Model'}New`."
