import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.activation = nn.PReLU()

    def forward(self, x):
        return self.activation(x)


def get_inputs():
    return [torch.randn(8, 250)]


def get_init_inputs():
    return []
