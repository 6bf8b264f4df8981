"""One line in the card that holds the hashes of the root files and the manifest, which nothing else does."""

import hashlib
import re
from collections.abc import Mapping

from release.layout.edition import CARD, MARK

_LINE = re.compile(rb"^<!-- sha256 ([ -~]+) -->\r?\n", re.MULTILINE)


def sealed_card(files: Mapping[str, bytes]) -> bytes:
    """`files` holds the card itself, still without the line."""
    hashes = " ".join(f"{name}={hashlib.sha256(content).hexdigest()}" for name, content in files.items())
    mark = f"\n{MARK}\n".encode()
    return files[CARD].replace(mark, mark + f"<!-- sha256 {hashes} -->\n".encode(), 1)


def unsealed(card: bytes) -> tuple[bytes, dict[str, str]]:
    """The card as it was hashed, and each file's hash. The cards of earlier programs have none."""
    if not (line := _LINE.search(card)):
        return card, {}
    pairs = (pair.partition("=") for pair in line[1].decode().split())
    return card[: line.start()] + card[line.end() :], {name: digest for name, _, digest in pairs}
