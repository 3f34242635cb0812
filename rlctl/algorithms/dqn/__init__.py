"""Deep Q-learning (`dqn`) and Double DQN (`ddqn`): one implementation, with switches."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from rlctl.algorithms.base import Algorithm, AlgorithmSettings, Explorer
from rlctl.config.schema import LearnerSettings
from rlctl.decisions import decision_columns
from rlctl.errors import RlctlError
from rlctl.players.base import Player
from rlctl.wire.columns import Column, Layout

if TYPE_CHECKING:
    from rlctl.algorithms.network import Network
    from rlctl.algorithms.trainer import Trainer


class DQNSettings(AlgorithmSettings):
    n_step: int = Field(5, ge=1, le=64, description="Rewards summed before the target network's value")
    cut_returns: bool = Field(True, description="An n-step return stops at the first exploring action")
    target_refresh: int = Field(50, ge=1, description="Updates between copies to the target network")
    loss: Literal["huber", "squared"] = Field("huber", description="Of the TD error")
    epsilon_start: float = Field(0.5, ge=0, le=1, description="Chance of exploring, at first")
    epsilon_end: float = Field(0.5, ge=0, le=1, description="The floor of its decay")
    epsilon_decay: float = Field(1.0, gt=0, le=1, description="Epsilon is multiplied by this after each episode")
    epsilon_spread: float = Field(7.0, ge=0, description="Games use epsilon to powers from 1 to 1 plus this")
    hold_steps: int = Field(100, ge=1, description="Longest that a random action is held; 1 for no holding")
    hold_exponent: float = Field(2.0, gt=1, description="Zipf exponent of the time held: lower is longer")


class DQN(Algorithm):
    settings_type = DQNSettings
    settings: DQNSettings

    def check_game(self) -> None:
        if self.network_settings.memory:
            raise RlctlError(f"{self.settings.name} has no memory: leave network.memory at 0, or use acer")
        if self.spec.seats > 1 or len(self.spec.heads) > 1:
            raise RlctlError(
                f"{self.settings.name} needs a solo game with one action head, and {self.spec.name} is not"
            )

    def layout(self) -> Layout:
        read: Any = "all" if self.settings.cut_returns else "ends"
        columns = decision_columns(self.spec, observation=read, mask=read, action="first", reward="all", discount="all")
        return Layout((*columns, Column("explored", "bool")), window=self.settings.n_step + 1)

    def network(self) -> "Network":
        from rlctl.algorithms.dqn.network import QNetwork

        return QNetwork(self.spec, self.network_settings).flatten()

    def player(self, network: Any, slots: int) -> Player:
        from rlctl.algorithms.dqn.players import Greedy

        return Greedy(network, slots)

    def explorer(self, network: Any, slots: int) -> Explorer:
        from rlctl.algorithms.dqn.players import EpsilonGreedy

        return EpsilonGreedy(network, slots, self.settings)

    def trainer(self, network: Any, settings: LearnerSettings) -> "Trainer":
        from rlctl.algorithms.dqn.trainer import QTrainer

        return QTrainer(network, settings, self.settings)


ALGORITHM = DQN
