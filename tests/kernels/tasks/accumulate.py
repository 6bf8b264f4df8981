# It returns None: the result is in its first input.

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, total, x):
        total.add_(x, alpha=0.5)


def get_inputs():
    return [torch.randn(8, 250), torch.randn(8, 250)]


def get_init_inputs():
    return []
