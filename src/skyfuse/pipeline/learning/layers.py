"""What the encoders share.

Each turns a row into a token: a description of `WIDTH` values, then its own evidence, which is
the log odds of each flying class against background.
"""

from torch import nn

WIDTH = 64
NEVER = -30.0
"""The evidence of a sensor that is absent or has found nothing."""


def dense(inputs: int, outputs: int, dropout: float = 0.1) -> nn.Sequential:
    return nn.Sequential(nn.Dropout(dropout), nn.Linear(inputs, outputs), nn.ReLU())


def conv(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )
