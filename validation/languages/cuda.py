"""CUDA C++. Any C++ that no other language recognises is taken for it."""

from .base import KernelLanguage

LANGUAGE = KernelLanguage("CUDA", suffix=".cu")
