"""A kernel that every target can compile. If it fails, no row is to blame."""

from typing import Any

import triton
import triton.language as tl


def _store_one(pointer):  # type: ignore[no-untyped-def]  # Triton gives annotations a meaning of its own
    tl.store(pointer, 1.0)


store_one: Any = triton.jit(_store_one)
