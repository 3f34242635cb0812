"""`search`: a policy and value network guides the tree search, and trains on what the search found."""

from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from rlctl import games
from rlctl.algorithms.base import Algorithm, AlgorithmSettings, Explorer
from rlctl.config.schema import LearnerSettings
from rlctl.decisions import decision_columns
from rlctl.errors import RlctlError
from rlctl.players.base import Player
from rlctl.search.model import Model
from rlctl.search.player import Searcher
from rlctl.search.tree import Rule
from rlctl.wire.columns import Column, Layout

if TYPE_CHECKING:
    from rlctl.algorithms.network import Network
    from rlctl.algorithms.trainer import Trainer


class SearchSettings(AlgorithmSettings):
    simulations: int = Field(48, ge=2, le=4096, description="Of a full search in self-play")
    quick_simulations: int = Field(12, ge=2, le=4096, description="Of the others, which train the policy less")
    full_share: float = Field(0.5, ge=0, le=1, description="Share of self-play's moves that get a full search")
    considered: int = Field(16, ge=2, le=1024, description="Most moves tried at the root, in self-play")
    sharpness: float = Field(0.15, gt=0, description="How far searched values move the policy: Gumbel's c_scale")
    exploration: float = Field(1.2, gt=0, description="PUCT's constant")
    horizon: int = Field(16, ge=1, le=256, description="A value's target looks this many of the seat's moves ahead")
    trace_decay: float = Field(0.8, ge=0, le=1, description="Lambda of that mix of searched values and the outcome")
    value_weight: float = Field(2.0, ge=0, description="Weight of the value's loss")
    play_simulations: int = Field(256, ge=1, le=10**6, description="A move, for the trained agent")

    @property
    def rule(self) -> Rule:
        return Rule(guided=True, exploration=self.exploration, estimates=1)


class GuidedSearch(Algorithm):
    settings_type = SearchSettings
    settings: SearchSettings
    defaults: ClassVar[dict[str, Any]] = {
        "network": {"width": 48, "layer_norm": False},
        "learner": {"learning_rate": 3e-3, "slowing_updates": 3000, "burst": 2, "average_updates": 300},
        "replay": {"capacity": 200_000, "samples_per_insert": 2, "priority_exponent": 0},
        "actor": {"games": 128, "unroll": 2},
        "league": {"mirror_share": 1, "simulations": 16},
    }

    def check_game(self) -> None:
        games.models(self.spec, self.settings.name)
        if self.network_settings.memory or self.network_settings.convolutions or self.network_settings.per_seat:
            raise RlctlError("search has one network over its candidates, with no memory, convolutions or per_seat")

    def model(self, trees: int = 1) -> Model:
        return games.models(self.spec, self.settings.name).guided(self.spec, trees)

    def layout(self) -> Layout:
        model = self.model()
        own = (
            Column("features", "uint8", (model.width, model.features), read="first"),
            Column("candidates", "int32", read="first"),  # How many; 0 if tactics alone settle the position.
            Column("improved", "float32", (model.width,), read="first"),  # The policy's target, times its weight.
            Column("searched", "float32"),  # The value that the search found.
        )
        return Layout((*decision_columns(self.spec, outcome="all"), *own), window=self.settings.horizon + 1)

    def network(self) -> "Network":
        from rlctl.algorithms.search.network import PolicyValue

        return PolicyValue(self.spec, self.network_settings, self.model().features).flatten()

    def player(self, network: Any, slots: int) -> Player:
        model, settings = games.models(self.spec, self.settings.name).guided, self.settings
        return Searcher(self.spec, slots, model, settings.play_simulations, network.guide, settings.rule)

    def explorer(self, network: Any, slots: int) -> Explorer:
        from rlctl.algorithms.search.gumbel import GumbelPlayer

        return GumbelPlayer(self.model(slots), network.guide, slots, self.settings)

    def trainer(self, network: Any, settings: LearnerSettings) -> "Trainer":
        from rlctl.algorithms.search.trainer import SearchTrainer

        return SearchTrainer(network, settings, self.settings)


ALGORITHM = GuidedSearch
