"""The package `validation`, under a name that a user's own validation.py cannot shadow.

Its modules import each other relatively, so they load under either name. The stubs in the folder of the same
name are for type checkers, and list all that `release` may use.
"""

from pathlib import Path

__path__ = [str(Path(__file__).parents[1] / "validation")]
