"""Python in which no language recognises a kernel."""

from .base import KernelLanguage

LANGUAGE = KernelLanguage("PyTorch")
