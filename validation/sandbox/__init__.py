"""Disposable, confined children, forked from a parent that has already imported torch."""

from .channel import Link
from .child import Child, ChildFailure, Ending, Limits, Network
from .forkserver import Forkserver
from .machine import Machine
from .variables import NO_GPUS

__all__ = ["NO_GPUS", "Child", "ChildFailure", "Ending", "Forkserver", "Limits", "Link", "Machine", "Network"]
