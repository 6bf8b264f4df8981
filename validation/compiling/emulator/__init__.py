"""Builds HIP and CUDA as plain C++ that runs on the CPU, with a hook on every branch and memory access."""
