import torch
import torch.nn.functional as F
from torch import nn


class LeakyScale(nn.Module):
    def __init__(self, slope, gain=1.0):
        super().__init__()
        self.slope = slope
        self.gain = gain

    def forward(self, x):
        return F.leaky_relu(x, self.slope) * self.gain


def get_inputs():
    return [torch.randn(8, 250)]


def get_init_inputs():
    return [[0.2], {"gain": 1.5}]
