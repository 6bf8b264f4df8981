"""Disposable, confined children, forked from a parent that has already imported torch."""

from validation.sandbox.child import Child, ChildFailure, Limits, Network
from validation.sandbox.forkserver import Forkserver

__all__ = ["Child", "ChildFailure", "Forkserver", "Limits", "Network"]
