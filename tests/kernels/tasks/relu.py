# Its inputs are never negative.

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return torch.relu(x)


def get_inputs():
    return [torch.rand(8, 250)]


def get_init_inputs():
    return []
