import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Parameter(torch.randn(8, 250))

    def forward(self, x):
        return self.table * torch.sigmoid(self.table)


def get_inputs():
    return [torch.randn(8, 250)]


def get_init_inputs():
    return []
