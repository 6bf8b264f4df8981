import torch
from torch import nn


def module_fn(x):
    return x * torch.tanh(x)


class Model(nn.Module):
    def forward(self, x, fn=module_fn):
        return fn(x)


def get_inputs():
    return [torch.randn(8, 250)]


def get_init_inputs():
    return []
