"""Sources to entries: a container streams rows, and a format turns each row into entries."""

from release.sources.reader import read_source, read_subset

__all__ = ["read_source", "read_subset"]
