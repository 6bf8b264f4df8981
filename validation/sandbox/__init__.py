"""Disposable, confined children, forked from a parent that has already imported torch."""

from .child import Child, ChildFailure, Limits, Network
from .forkserver import Forkserver

__all__ = ["Child", "ChildFailure", "Forkserver", "Limits", "Network"]
