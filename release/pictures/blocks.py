"""JSON values in compressed blocks, which the page opens one at a time. Base64 cannot end a script."""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterable, Sequence
from typing import IO

from release.text import printable

Place = tuple[int, int]  # a block's number, and a position in it

_COMPRESSION = 4  # of 9, since writing should be quick


class Blocks:
    """Each becomes an element with the id `<name>-<number>`."""

    def __init__(self, name: str, file: IO[bytes], characters: int) -> None:
        self._name, self._file, self._limit = name, file, characters
        self._items: list[str] = []
        self._size = self._number = 0

    def add(self, value: object) -> Place:
        place = self._number, len(self._items)
        self._items.append(json.dumps(value, separators=(",", ":"), allow_nan=False))
        self._size += len(self._items[-1])
        if self._size >= self._limit:
            self.flush()
        return place

    def flush(self) -> None:
        if self._items:
            packed = base64.b64encode(zlib.compress(f"[{','.join(self._items)}]".encode(), _COMPRESSION))
            tag = f'<script type="text/plain" class="{self._name}" id="{self._name}-{self._number}">'
            self._file.writelines((tag.encode(), packed, b"</script>\n"))
            self._items, self._size, self._number = [], 0, self._number + 1


class Texts:
    """Keeps each distinct text once, for as long as there is room."""

    def __init__(self, blocks: Blocks) -> None:
        self.room = 0.0  # bytes before compression
        self._blocks = blocks
        self._places: dict[bytes, Place] = {}

    def add_all(self, texts: Iterable[str]) -> list[Place] | None:
        """All or none, since a kernel without its reference says little."""
        keyed = [(hashlib.sha256(raw := text.encode()).digest()[:16], len(raw), text) for text in texts]
        needed = sum({key: size for key, size, _ in keyed if key not in self._places}.values())
        if needed > self.room:
            return None
        self.room -= needed
        for key, _, text in keyed:
            if key not in self._places:
                self._places[key] = self._blocks.add(printable(text))
        return [self._places[key] for key, _, _ in keyed]


def fair_shares(sizes: Sequence[int], total: float) -> list[float]:
    """Equal parts of `total`; what a small size does not need goes to the larger ones."""
    shares = [0.0] * len(sizes)
    for done, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[index] = min(sizes[index], total / (len(sizes) - done))
        total -= shares[index]
    return shares
