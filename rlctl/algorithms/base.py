"""Algorithm: a network, a player, the replay columns that it declares, and a trainer.

An algorithm's class imports torch only inside its methods, so that settings are checked without waiting for it.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from rlctl.arrays import Array
from rlctl.config.base import Settings
from rlctl.config.schema import LearnerSettings, NetworkSettings
from rlctl.games.base import GameSpec
from rlctl.players.base import Player
from rlctl.wire.columns import Layout

if TYPE_CHECKING:
    from rlctl.algorithms.network import Network
    from rlctl.algorithms.trainer import Trainer


PRIORITY_KEYS = ("replay.priority_exponent", "replay.importance_exponent")


class AlgorithmSettings(Settings):
    name: str


class Explorer(Player):
    """The player that actors use."""

    def follow(self, episodes: int) -> None:
        """Told with each new set of weights how many games the policy has played, over the whole run."""


class Algorithm(ABC):
    settings_type: ClassVar[type[AlgorithmSettings]]
    defaults: ClassVar[Mapping[str, Any]] = {}  # For the other tables of the config.
    inherited: ClassVar[tuple[str, ...]] = ("name",)  # The settings that trained weights depend on.
    acts_on_device: ClassVar[bool] = False  # Whether its explorer works with a network on a GPU.

    def __init__(self, table: Mapping[str, Any], network: NetworkSettings, spec: GameSpec) -> None:
        self.settings = self.settings_type.parse(table, "algo.")
        self.network_settings = network
        self.spec = spec

    def check_game(self) -> None:  # noqa: B027
        """Raise if this algorithm cannot learn the game."""

    def unused(self) -> tuple[str, ...]:
        """The dotted keys, or whole tables, of the settings that have no effect on this algorithm."""
        return ()

    def stored(self, observations: Array) -> Array:
        """Observations as this algorithm's `observation` column holds them."""
        return observations

    @abstractmethod
    def layout(self) -> Layout: ...

    @abstractmethod
    def network(self) -> "Network": ...

    @abstractmethod
    def player(self, network: Any, slots: int) -> Player:
        """The agent as it is evaluated and shipped."""

    @abstractmethod
    def explorer(self, network: Any, slots: int) -> Explorer: ...

    @abstractmethod
    def trainer(self, network: Any, settings: LearnerSettings) -> "Trainer": ...
