"""PPO's network: the actor-critic with a state value alone."""

import torch
from torch import Tensor, nn

from rlctl.algorithms.actor_critic.settings import RecurrentNetworkSettings
from rlctl.core.spec import GameSpec
from rlctl.networks.actor_critic import ActorCritic
from rlctl.networks.state_critic import StateCritic


class PolicyAndValue(ActorCritic):
    """The policy and the critic share all but their last layers. Separate ones measured slower to learn."""

    def __init__(self, spec: GameSpec, settings: RecurrentNetworkSettings, axis_std: float) -> None:
        super().__init__(spec, settings, settings.memory, action_values=False, axis_std=axis_std)
        self.state_critic = StateCritic(spec.state_size, self.values.in_features, settings) if spec.state_size else None
        if self.state_critic:
            self.values = nn.Linear(self.state_critic.outputs, 1)
            for parameter in self.values.parameters():
                nn.init.zeros_(parameter)

    def value(self, features: Tensor, state: Tensor | None) -> Tensor:
        """From [time, batch, features], and the game's state if the critic reads it, to [time, batch]."""
        features = features.float()  # A TD error is a small difference of values, which bfloat16 would round away.
        if self.state_critic and state is not None:
            features = self.state_critic.forward(state, features)
        return self.values.forward(features).squeeze(2)

    def features(self, inputs: Tensor, memory: Tensor, restarts: Tensor) -> Tensor:
        """From [time, batch, inputs] to [time, batch, features].

        The LSTM takes the stored `memory`, [time, batch, 2 * memory_size], at the first step and wherever `restarts`,
        [time, batch], is set.
        """
        hidden = self._mlp(inputs)
        if self.lstm is None:
            return hidden
        state = memory[0]
        states = []
        for hidden_t, memory_t, restarts_t in zip(hidden.unbind(), memory, restarts[..., None], strict=True):
            state = self.remember(hidden_t, torch.where(restarts_t, memory_t, state))
            states.append(state)
        return torch.cat([hidden, torch.stack(states)[..., : self.memory_size]], dim=2)
