"""Sources to entries: a container streams rows, and a dataset's format turns each row into entries."""
