import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x.mean(dim=1)


def get_inputs():
    return [torch.rand(2, 16384)]


def get_init_inputs():
    return []
