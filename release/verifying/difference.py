"""What a check finds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Difference:
    file: str  # relative to the folder that was verified
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"
