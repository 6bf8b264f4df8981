import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return (x > 0).sum(dim=1).float()


def get_inputs():
    return [torch.randn(6, 512)]


def get_init_inputs():
    return []
