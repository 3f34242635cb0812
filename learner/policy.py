"""One policy in training."""

import math

import numpy as np
import torch

from rlctl.arrays import Array, Floats
from rlctl.config.plan import Plan
from rlctl.errors import RlctlError
from rlctl.storage.agent import AgentFile, AgentInfo
from rlctl.wire.columns import Columns


class Policy:
    def __init__(self, name: str, plan: Plan, device: torch.device, start: AgentFile | None = None) -> None:
        self.name = name
        self.steps = 0
        self.episodes = 0
        self._plan = plan
        self._device = device
        network = plan.algorithm.network()
        if start:
            network.load_arrays(start.arrays)
        self.trainer = plan.algorithm.trainer(network.flatten(device), plan.config.learner)
        self.publish()

    def train(self, batch: Columns) -> Array | None:
        """Returns each window's error, if the algorithm gives one."""
        tensors = {name: torch.from_numpy(array).to(self._device, non_blocking=True) for name, array in batch.items()}
        errors = self.trainer.update(tensors)
        self.publish()
        return None if errors is None else errors.cpu().numpy()

    def publish(self) -> None:
        """Copy the weights out, so that other threads never see half an update."""
        weights = self.trainer.network.vector()
        if not (np.isfinite(weights).all() and math.isfinite(self.trainer.figures.get("loss", 0))):
            raise RlctlError(
                "the loss became NaN or infinite; the last checkpoint is kept. "
                "Lower learner.learning_rate, or the size of the rewards"
            )
        self.weights: Floats = weights
        self._agent = self.trainer.average.vector(), self.steps

    def agent(self, seconds: float) -> AgentFile:
        vector, steps = self._agent
        return AgentFile(AgentInfo.of(self._plan, self.name, steps, seconds), self.trainer.average.arrays(vector))
