# Cancellation costs it most of its float32 digits.

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return (x * x).mean(dim=1) - x.mean(dim=1) ** 2


def get_inputs():
    return [torch.randn(4, 200) + 100]


def get_init_inputs():
    return []
