"""AMD's layout language in Python."""

from .base import compiled_by_itself

LANGUAGE = compiled_by_itself("FlyDSL", r"(?:flyc|flydsl[\w.]*)\.(?:kernel|jit)")
