"""The side that runs code: jobs go in, verdicts come out. It knows nothing of releases.

Importing this package never imports torch; only sandboxed children do.
"""
