import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x * 3 + 1


def get_inputs():
    return [torch.randint(0, 2**30, (8, 250))]


def get_init_inputs():
    return []
