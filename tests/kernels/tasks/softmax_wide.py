# Every output is below 1e-4.

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return torch.softmax(x, dim=1)


def get_inputs():
    return [torch.rand(2, 32768)]


def get_init_inputs():
    return []
