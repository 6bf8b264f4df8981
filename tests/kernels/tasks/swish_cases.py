import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x * torch.sigmoid(x)


def get_inputs():
    for shape in [(256,), (4, 128), (3, 5, 67)]:
        yield [torch.randn(shape)]


def get_init_inputs():
    return []
