import torch
import torch.nn.functional as F
from torch import nn


class Model(nn.Module):
    def forward(self, logits, labels):
        return F.cross_entropy(logits, labels, reduction="none")


def get_inputs():
    return [torch.randn(4, 50), torch.randint(0, 50, (4,))]


def get_init_inputs():
    return []
