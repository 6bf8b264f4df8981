"""What runs in the sandboxed children. Only they import torch.

The referee holds the reference and every expected value. The candidate holds the kernel, and is trusted with
nothing. Neither folder imports the other, and `shared` is what both run, each in its own process.
"""
