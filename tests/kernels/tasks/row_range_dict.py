import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return {"low": x.amin(dim=1), "high": x.amax(dim=1)}


def get_inputs():
    return [torch.randn(4, 200)]


def get_init_inputs():
    return []
