"""Algorithm: its settings and defaults, the replay columns that it declares, a network, players, a trainer, an export.

An algorithm's class imports torch only inside its methods, so that settings are checked without waiting for it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from rlctl.algorithms.defaults import common_defaults
from rlctl.algorithms.size import estimate_weights
from rlctl.algorithms.traits import GameTraits, Suitability
from rlctl.config.layers import RawConfig
from rlctl.config.schema import LearnerSettings, NetworkSettings
from rlctl.core.arrays import Array
from rlctl.core.columns import Layout
from rlctl.core.errors import RlctlError
from rlctl.core.player import Player
from rlctl.core.settings import Settings
from rlctl.core.spec import GameSpec
from rlctl.search.model import Models

if TYPE_CHECKING:
    from rlctl.algorithms.export import Graph
    from rlctl.algorithms.trainer import Trainer
    from rlctl.networks.base import Network


PRIORITY_KEYS = ("replay.priority_exponent", "replay.importance_exponent")  # Unused if a trainer gives no TD errors.
# These are unused if an algorithm reads a queue.
TABLE_KEYS = (*PRIORITY_KEYS, "replay.capacity", "replay.warmup", "replay.samples_per_insert")


class AlgorithmSettings(Settings):
    """The base of every algorithm's `algo.*` settings."""

    name: str


class BehaviourPolicy(Player):
    """The player that actors use, which explores."""

    def set_episodes(self, episodes: int) -> None:
        """Called with each new set of weights, with the number of games that the policy has played in the whole run."""


class GameSupport(NamedTuple):
    """What a game offers an algorithm beyond its spec."""

    built_in: bool
    models: Callable[[str], Models]  # Gives its models for tree search, or raises an error that names who asked.


class Algorithm(ABC):
    """A subclass must write the abstract methods. Everything else has a default that works."""

    settings_type: ClassVar[type[AlgorithmSettings]] = AlgorithmSettings
    network_settings_type: ClassVar[type[NetworkSettings]] = NetworkSettings  # A subclass adds `network.*` keys.
    defaults: ClassVar[Mapping[str, Any]] = {}  # Its defaults for the config's other sections, in every game.
    inherited: ClassVar[tuple[str, ...]] = ("name",)  # The `algo.*` keys that weights depend on, which `--from` keeps.
    takes_axes: ClassVar[bool] = False  # Whether it can learn a game that has analog heads.
    acts_on_device: ClassVar[bool] = False  # Whether its behaviour policy works with a network on a GPU.

    def __init__(
        self, algo_config: Mapping[str, Any], network: NetworkSettings, spec: GameSpec, support: GameSupport
    ) -> None:
        self.settings = self.settings_type.parse(algo_config, "algo.")
        self.network_settings = self.network_settings_type.parse_declared(network)
        self.spec = spec
        self.support = support

    @classmethod
    def suitability(cls, traits: GameTraits) -> Suitability:
        """Its claim to be the default algorithm for a user's game of this kind."""
        return Suitability.ON_REQUEST

    @classmethod
    def defaults_for(cls, traits: GameTraits) -> RawConfig:
        """Its settings for a user's game that has no preset. They override `defaults`."""
        return common_defaults(traits)

    def check_actions(self) -> None:
        if self.spec.axes and not self.takes_axes:
            raise RlctlError(
                f"{self.settings.name} needs discrete actions, and {self.spec.name} has analog ones; "
                "leave out --algo, and rlctl picks an algorithm that takes them"
            )

    def check_game(self) -> None:  # noqa: B027
        """Raise RlctlError if this algorithm cannot learn the game with these settings."""

    def check_learner(self, settings: LearnerSettings) -> None:  # noqa: B027
        """Raise BadSetting if this algorithm cannot train with these settings."""

    def unused_settings(self) -> tuple[str, ...]:
        """The dotted keys, or whole sections, of the shared settings that have no effect on this algorithm."""
        return ()

    @abstractmethod
    def layout(self) -> Layout:
        """The columns that replay stores, and the length of the windows that it samples."""

    @abstractmethod
    def network(self) -> "Network":
        """A new, untrained network, after its `flatten()`."""

    @abstractmethod
    def player(self, network: Any, slots: int) -> Player:
        """The agent as it is evaluated and shipped."""

    @abstractmethod
    def behaviour_policy(self, network: Any, slots: int) -> BehaviourPolicy: ...

    @abstractmethod
    def trainer(self, network: Any, settings: LearnerSettings) -> "Trainer": ...

    def export(self, network: Any) -> "Graph":
        """`player` as a function of tensors, which `rlctl export` writes as ONNX."""
        raise RlctlError(
            f"a {self.settings.name} agent cannot be exported to ONNX, since its algorithm defines no export; "
            "use it from Python with rlctl.load"
        )

    def encode_for_replay(self, observations: Array) -> Array:
        """Observations, [rows, ...], as this algorithm's `observation` column holds them."""
        return observations

    def estimated_weights(self) -> int:
        """The network's size, to within a small factor. Only a network that may be too large is built to check it."""
        return estimate_weights(self.spec, self.network_settings)

    @property
    def supports_cuda_graphs(self) -> bool:
        """Whether an update runs the same operations whatever the data. A user's own module may not."""
        return not self.network_settings.module

    @property
    def reads_state(self) -> bool:
        """Whether its critic trains on `Game.whole_state`. A run then measures `GameSpec.state_size`."""
        return False

    @property
    def needs_mask(self) -> bool:
        """Whether the player must be given the action mask in order to move legally."""
        return self.spec.masked

    @property
    def fits_any_image_size(self) -> bool:
        """Whether trained weights also fit observations with the same planes, but other rows and columns."""
        return False
