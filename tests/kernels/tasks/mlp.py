import torch
from torch import nn


class Model(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first = nn.Linear(width, width)
        self.second = nn.Linear(width, width)

    def forward(self, x):
        hidden = self.first(x)
        return self.second(hidden * torch.sigmoid(hidden))


def get_inputs():
    return [torch.randn(8, 32)]


def get_init_inputs():
    return [32]
