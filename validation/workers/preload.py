"""Imported by the warm parent, so that no child pays for it. Nothing here may touch a GPU."""

import contextlib
import importlib

_MODULES = (
    "numpy",
    "torch._dynamo",  # every dispatch mode imports it
    "torch.utils.cpp_extension",
    "triton.testing",
    "triton.backends.nvidia.driver",
    "triton.backends.amd.driver",
    "triton.runtime.interpreter",
    "validation.workers.candidate",
    "validation.workers.referee",
)

for _name in _MODULES:
    with contextlib.suppress(ImportError):
        importlib.import_module(_name)

# Triton hashes its own installation once in every process that compiles.
with contextlib.suppress(ImportError, AttributeError):
    importlib.import_module("triton.runtime.cache").triton_key()
