"""The Q-network."""

import torch
from torch import Tensor, nn

from rlctl.algorithms.network import Hidden, Network, Scaler
from rlctl.config.schema import NetworkSettings
from rlctl.games.base import GameSpec


class QNetwork(Network):
    """Maps scaled observations to Q, in units of `value_unit` rewards."""

    value_unit: Tensor

    def __init__(self, spec: GameSpec, settings: NetworkSettings) -> None:
        super().__init__()
        self.scaler = Scaler(spec, settings)
        self.hidden = Hidden(spec.observation_size, settings.width, settings.depth, settings.layer_norm)
        self.head = nn.Linear(self.hidden.outputs, spec.choices + settings.dueling)
        self.register_buffer("value_unit", torch.ones(1))
        self._dueling = settings.dueling
        self.scale_outputs(0)  # Values start at 0, and so have no unit until the first reward.

    def forward(self, scaled: Tensor) -> Tensor:
        outputs: Tensor = self.head.forward(self.hidden.forward(scaled))
        if not self._dueling:
            return outputs
        value, advantage = outputs.split_with_sizes([1, outputs.shape[1] - 1], dim=1)
        return advantage + (value - advantage.mean(1, keepdim=True))

    def scale_outputs(self, factor: float) -> None:
        self.head.weight.data.mul_(factor)
        self.head.bias.data.mul_(factor)

    def set_value_unit(self, unit: float) -> None:
        """Changes no value, only how it is held (as in PopArt, arXiv 1602.07714)."""
        self.scale_outputs(self.value_unit.item() / unit)
        self.value_unit.fill_(unit)
