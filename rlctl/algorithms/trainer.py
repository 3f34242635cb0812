"""What trainers share: the optimizer, the averaged agent, the unit of value, and checkpointed state."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import torch
from torch import Tensor

from rlctl.algorithms.network import Network
from rlctl.config.schema import LearnerSettings
from rlctl.errors import RlctlError

Batch = Mapping[str, Tensor]

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
TYPICAL_VALUE = 10.0
LONGEST_HORIZON = 200


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise RlctlError(f"there is no device {name}: torch sees {torch.cuda.device_count()} CUDA devices")
    return device


class Trainer(ABC):
    """Adam is written out over the flat vector: `torch.optim` adds a second to start-up, and a loop over layers."""

    def __init__(self, network: Network, settings: LearnerSettings) -> None:
        self.network = network
        self.average = network.frozen_copy()
        self.settings = settings
        self.updates = 0
        self.figures: dict[str, Tensor] = {}  # Of the last update, for the logs.
        self._parameters = list(network.parameters())
        self._trained = network.flat[: sum(p.numel() for p in self._parameters)]
        self._gradient, self._momentum, self._variance = (torch.zeros_like(self._trained) for _ in range(3))
        self._rewards = torch.zeros(
            3, dtype=torch.float64
        )  # Rewards seen, the sum of their sizes, and of their squares.
        # All that a checkpoint holds beside `updates`. Restoring copies into these tensors.
        self.state = {
            "network": network.flat,
            "average": self.average.flat,
            "momentum": self._momentum,
            "variance": self._variance,
            "rewards": self._rewards,
        }

    @abstractmethod
    def update(self, batch: Batch) -> Tensor | None:
        """Make one update per `batch_size` windows. Returns each window's error, if it has a use for priorities."""

    def descend(self, loss: Tensor) -> None:
        settings, gradient = self.settings, self._gradient
        torch.cat([part.ravel() for part in torch.autograd.grad(loss, self._parameters)], out=gradient)
        self.updates += 1
        gradient.div_(gradient.norm().div_(settings.max_gradient_norm).clamp_(min=1))
        self._momentum.lerp_(gradient, 1 - BETA1)
        self._variance.lerp_(gradient.square_(), 1 - BETA2)
        correction = (1 - BETA2**self.updates) ** 0.5
        spread = torch.sqrt(self._variance, out=gradient).add_(EPSILON * correction)
        step = settings.learning_rate * correction / (1 - BETA1**self.updates)
        step /= 1 + (self.updates / settings.slowing_updates if settings.slowing_updates else 0)
        self._trained.addcdiv_(self._momentum, spread, value=-step)
        # The horizon starts short, so that the average never lags by much of the run.
        self.average.flat.lerp_(self.network.flat, 1 / min(settings.average_updates, 1 + self.updates / 10))

    def rescale(self, observation: Tensor, reward: Tensor, *networks: Network) -> float:
        """Learn the scale of observations and rewards from a sample of each. Returns the unit of value."""
        self.network.scaler.observe(observation)
        current = self.network.value_unit.item()
        if (unit := self._value_unit(reward, current)) != current:
            for network in networks:
                network.set_value_unit(unit)
        return unit

    def _value_unit(self, reward: Tensor, current: float) -> float:
        """The unit in which networks should hold values, given these rewards and all before them.

        A typical non-zero reward is at most one unit, and a steady flow of rewards is worth at most ten. The unit
        moves only when it is off by half, so that targets are steady.
        """
        if not self.settings.scale_rewards:
            return current
        size = reward.abs().double()
        self._rewards += torch.stack([size.new_tensor(size.numel()), size.sum(), size.square().sum()]).cpu()
        count, total, squares = self._rewards.tolist()
        if total == 0:
            return current
        horizon = 1 / max(1 - self.settings.discount, 1 / LONGEST_HORIZON)
        unit = float(max(squares / total, total / count * horizon / TYPICAL_VALUE))
        return current if 2 / 3 < unit / current < 3 / 2 else unit
