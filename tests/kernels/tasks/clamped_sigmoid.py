import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return torch.sigmoid(x).clamp(-2.0, 2.0)


def get_inputs():
    return [torch.randn(8, 250)]


def get_init_inputs():
    return []
