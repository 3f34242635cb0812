"""Tabular Q-learning (`tabular`; Watkins, 1989), for any game whose observations are discrete."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from rlctl.algorithms.base import Algorithm, BehaviourPolicy
from rlctl.algorithms.tabular.defaults import EVERY_GAME, tabular_defaults
from rlctl.algorithms.tabular.player import TabularPlayer
from rlctl.algorithms.tabular.settings import TabularSettings
from rlctl.algorithms.tabular.states import q_table_shape, state_indices
from rlctl.algorithms.traits import GameTraits
from rlctl.config.layers import RawConfig
from rlctl.config.schema import LearnerSettings
from rlctl.core import spaces
from rlctl.core.arrays import Array, Indices
from rlctl.core.columns import Column, Layout
from rlctl.core.decisions import decision_columns
from rlctl.core.errors import RlctlError
from rlctl.core.player import Player

if TYPE_CHECKING:
    from rlctl.algorithms.export import Graph
    from rlctl.algorithms.trainer import Trainer
    from rlctl.networks.base import Network


class Tabular(Algorithm):
    settings_type = TabularSettings
    settings: TabularSettings
    defaults = EVERY_GAME

    @classmethod
    def defaults_for(cls, traits: GameTraits) -> RawConfig:
        return tabular_defaults(traits)

    def check_game(self) -> None:
        if len(self.spec.heads) > 1:
            raise RlctlError(f"tabular needs a game with one action head, and {self.spec.name} has more")
        q_table_shape(self.spec)

    def unused_settings(self) -> tuple[str, ...]:
        optimizer = ("optimizer", "learning_rate", "slowing_updates", "max_gradient_norm", "scale_rewards", "graphs")
        return ("network", *(f"learner.{key}" for key in optimizer))

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The Q-table's shape, [states, actions]."""
        return q_table_shape(self.spec)

    @cached_property
    def _state_terms(self) -> Indices:
        return spaces.state_terms(self.spec.observation_space or {})

    def encode_for_replay(self, observations: Array) -> Indices:
        """Each observation's row of the Q-table."""
        return state_indices(observations, self._state_terms)

    def layout(self) -> Layout:
        columns = decision_columns(self.spec, mask="all", action="first", reward="all", discount="all")
        return Layout((Column("observation", "int32"), *columns), window=2, fresh_first=True)

    def network(self) -> "Network":
        from rlctl.algorithms.tabular.network import QTable

        return QTable(self.spec, self.shape).flatten()

    def player(self, network: Any, slots: int) -> Player:
        return TabularPlayer(network.q.numpy(), self.encode_for_replay, slots)

    def behaviour_policy(self, network: Any, slots: int) -> BehaviourPolicy:
        return TabularPlayer(
            network.q.numpy(), self.encode_for_replay, slots, self.settings.epsilon, self.settings.random_ties
        )

    def trainer(self, network: Any, settings: LearnerSettings) -> "Trainer":
        from rlctl.algorithms.tabular.trainer import TabularTrainer

        return TabularTrainer(network, settings, self.settings)

    def export(self, network: Any) -> "Graph":
        from rlctl.algorithms.tabular.export import LookupGraph

        return LookupGraph(self.spec, network)


ALGORITHM = Tabular
