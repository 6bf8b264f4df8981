"""Compiles kernels for GPUs that are not present."""
