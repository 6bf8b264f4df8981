from pathlib import Path

from release.layout.built import Release


def refuse_change(out: Path, built: Release) -> None:
    pass
