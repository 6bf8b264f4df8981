"""Duplicates, contamination and splits, all decided on compact fingerprints of the entries."""
