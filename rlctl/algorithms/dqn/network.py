"""The Q-network."""

from torch import Tensor, nn

from rlctl.algorithms.network import Hidden, Network, Scaler
from rlctl.config.schema import NetworkSettings
from rlctl.games.base import GameSpec


class QNetwork(Network):
    def __init__(self, spec: GameSpec, settings: NetworkSettings) -> None:
        super().__init__(Scaler(spec, settings))
        self.hidden = Hidden(spec.observation_size, settings.width, settings.depth, settings.layer_norm)
        self.values = nn.Linear(self.hidden.outputs, spec.choices + settings.dueling)
        self._dueling = settings.dueling
        for parameter in self.values.parameters():
            nn.init.zeros_(parameter)  # Values start at 0, and so need no unit until the first reward.

    def forward(self, scaled: Tensor) -> Tensor:
        outputs: Tensor = self.values.forward(self.hidden.forward(scaled))
        if not self._dueling:
            return outputs
        value, advantage = outputs.split_with_sizes([1, outputs.shape[1] - 1], dim=1)
        return advantage + (value - advantage.mean(1, keepdim=True))
