import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x.amin(dim=1), x.amax(dim=1), None


def get_inputs():
    return [torch.randn(4, 200)]


def get_init_inputs():
    return []
