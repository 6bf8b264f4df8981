import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x, y):
        return ((x - y) ** 2).mean()


def get_inputs():
    return [torch.randn(8, 250), torch.randn(8, 250)]


def get_init_inputs():
    return []
