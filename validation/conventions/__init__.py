"""The table of calling conventions: each member of `Convention` names a module that has a `CONVENTION`.

In a convention's folder, `referee`, `candidate` and `shared` are what it adds to the workers of those names.
"""

from ..contract import Convention, by_member
from .base import CallingConvention

CONVENTIONS: dict[Convention, CallingConvention] = by_member(Convention, __name__, "CONVENTION")
