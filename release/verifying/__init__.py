"""Checking that a built release is whole, and that what it says about its rows is true."""

from release.verifying.difference import Difference
from release.verifying.procedure import verify

__all__ = ["Difference", "verify"]
