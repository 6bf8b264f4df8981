"""Supervised rows: a dialogue in `messages`, or Alpaca's instruction, input and output."""

from collections.abc import Iterator
from typing import Any

from release.model.entry import Entry, Message
from release.sources import values
from release.sources.datasets.base import Format
from release.sources.datasets.conversation import (
    answered,
    as_exported,
    last_answer,
    read_messages,
    said_by,
    take_answer,
)
from release.sources.datasets.tritonbench import is_tritonbench_prompt, script_entry
from release.sources.row import Row

_LABELS = ("name", "id", "level", "reference", "reasoning")
_METADATA = tuple(f"metadata.{name}" for name in ("kernel_name", "level", "speedup", "pass_exe"))


def _build_chat(row: Row) -> Iterator[Entry]:
    messages = read_messages(row, "messages")
    if not any(prompts := _opening_prompts(messages)):
        raise row.fault("messages", "does not open with a user's turn")
    answer, reference = last_answer(messages), row.take("reference", values.code)
    entry = answered(prompts, answer, reference, messages=messages, **_labels(row))
    yield as_exported(entry, row, "metadata")


def _build_alpaca(row: Row) -> Iterator[Entry]:
    prompts = [row.require("instruction", values.text), row.take("input", values.text) or ""]
    instruction, answer = values.paragraphs(*prompts), take_answer(row, "output")
    if is_tritonbench_prompt(prompts[0]):
        is_solved = bool(answer.code or answer.reasoning)
        yield script_entry(instruction, answer if is_solved else None, answer.code, **_labels(row))
    else:
        reference = row.take("reference", values.code)
        yield answered(prompts, answer, reference, instruction=instruction, **_labels(row))


def _opening_prompts(messages: tuple[Message, ...]) -> list[str]:
    """The user's turns before the first answer. Later ones quote attempts, which are not the task."""
    roles = [message.role.lower() for message in messages]
    return said_by("user", messages[: roles.index("assistant")] if "assistant" in roles else messages)


def _labels(row: Row) -> dict[str, Any]:
    return {
        "name": row.take("name", values.label) or row.take("metadata.kernel_name", values.label),
        "level": row.take("level", values.level) or row.take("metadata.level", values.level),
        "reasoning": row.take("reasoning", values.text),
        "claimed_speedup": row.take("metadata.speedup", values.speedup),
        "claimed_correct": row.take("metadata.pass_exe", values.flag),
        "source_id": row.take("id", values.label),
    }


CHAT = Format("chat", ("messages",), (*_LABELS, *_METADATA), _build_chat)
ALPACA = Format("alpaca", ("instruction", "output"), ("input", *_LABELS, *_METADATA), _build_alpaca)
