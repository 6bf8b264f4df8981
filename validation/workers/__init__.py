"""What runs inside the sandboxed children. Only these modules import torch."""
