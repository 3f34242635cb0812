"""The network that guides a search of a game with no model of its own."""

import torch
from torch import Tensor, nn

from rlctl.algorithms.eyes import make_eyes
from rlctl.algorithms.network import Hidden, Scaler
from rlctl.algorithms.search.network import Guiding
from rlctl.arrays import Indices
from rlctl.config.schema import NetworkSettings
from rlctl.games.base import GameSpec
from rlctl.players.base import View


class WholePolicyValue(Guiding):
    """It reads the mover's whole observation, and has an output for each action."""

    def __init__(self, spec: GameSpec, settings: NetworkSettings) -> None:
        super().__init__(Scaler(spec, settings))
        self.eyes = make_eyes(spec, settings)
        self.hidden = Hidden(self.eyes.outputs, settings.width, settings.depth, settings.layer_norm)
        self.values = nn.Linear(self.hidden.outputs, 1 + spec.choices)
        for parameter in self.values.parameters():
            nn.init.zeros_(parameter)
        self._choices, self._shape = spec.choices, spec.observation_shape
        self._dtype = getattr(torch, spec.observation_dtype)

    def judge(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """A logit for each action, legal or not, and the value."""
        outputs = self.values.forward(self.hidden.forward(self.eyes.forward(self.scaler.forward(observation))))
        return outputs[:, 1:], outputs[:, 0].tanh()

    def _observation(self, features: Tensor) -> Tensor:
        return features[:, : -self._choices].flatten().view(self._dtype).view(-1, *self._shape)

    def observe(self, features: Tensor) -> None:
        self.scaler.observe(self._observation(features))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The candidates are the legal actions, in their order."""
        logits, value = self.judge(self._observation(features))
        return logits.gather(1, features[:, -self._choices :].argsort(dim=1, descending=True, stable=True)), value

    def best_actions(self, view: View) -> Indices:
        with torch.inference_mode():
            logits = self.judge(torch.from_numpy(view.observation))[0]
            return logits.masked_fill(~torch.from_numpy(view.mask), -torch.inf).argmax(1, keepdim=True).numpy().copy()
