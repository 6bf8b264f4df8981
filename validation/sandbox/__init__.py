"""Disposable, confined children, forked from a parent that has already imported torch."""

from .channel import Link
from .child import Child, ChildFailure, Ending, Limits, Network
from .forkserver import Forkserver
from .machine import Machine

__all__ = ["Child", "ChildFailure", "Ending", "Forkserver", "Limits", "Link", "Machine", "Network"]
