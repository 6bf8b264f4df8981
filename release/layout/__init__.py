"""A release on disk: its files, and how they are written and swapped in."""
