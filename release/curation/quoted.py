"""PyTorch modules that a row holds beside its task, or in place of one, and would publish all the same."""

from collections.abc import Iterator
from typing import Any

from release.entry import Entry
from release.sources.answers import code_blocks
from release.sources.nesting import decoded

_MARK = "def forward("


def quoted_modules(entry: Entry) -> Iterator[str]:
    """From unmapped fields, which are all that a malformed row has, and from prompts that gave no task."""
    holders = [entry.extra]
    if not entry.reference_code:
        holders += [entry.instruction, entry.question, *(message.content for message in entry.messages)]
    for text in _marked_texts(holders):
        yield from (block for block in code_blocks(text) or [text] if _MARK in block)


def _marked_texts(value: Any) -> Iterator[str]:
    if isinstance(value, str) and _MARK in value and isinstance(value := decoded(value), str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _marked_texts(item)
