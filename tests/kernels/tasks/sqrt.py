# Negated inputs are outside its domain.

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return torch.sqrt(x)


def get_inputs():
    return [torch.rand(8, 250) + 0.1]


def get_init_inputs():
    return []
