"""Reading and checking `release.toml`, and writing the first one for `release init`."""
