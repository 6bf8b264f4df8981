# Its own inputs do not fit its model, as in some real tasks: the module file's are the ones to use.

import torch
from torch import nn


def module_fn(x, weight, eps):
    return x * torch.rsqrt(x.pow(2).mean(dim=-1, keepdim=True) + eps) * weight


class RMSNorm(nn.Module):
    def __init__(self, features, eps):
        super().__init__()
        self.eps = eps
        self.weight = nn.Parameter(torch.ones(features))

    def forward(self, x, fn=module_fn):
        return fn(x, self.weight, self.eps)


def get_inputs():
    return [torch.randn(4, 4)]


def get_init_inputs():
    return [[], {"features": 96, "eps": 1e-6}]
