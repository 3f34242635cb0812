"""LiveGame: one game that people are playing. `real_time` and `turn_based` have its two kinds."""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Protocol

import numpy as np

from rlctl.core.arena import Arena
from rlctl.core.outcome import DRAW, LOSS, WIN, outcomes, ranks, team_scores
from rlctl.core.player import Choice, Player, View
from rlctl.core.spec import GameSpec
from rlctl.wire.generated import gateway_pb2 as pb

from ..ui.state import TickState
from .human_input import HumanInput

RESULT_OF_OUTCOME = {WIN: pb.Result.WIN, DRAW: pb.Result.DRAW, LOSS: pb.Result.LOSS}

Inputs = Mapping[int, HumanInput]  # By seat, for the seats that people play.


class Notify(Protocol):
    def __call__(self, *, table_changed: bool) -> None:
        """Ask for new frames. `table_changed` says that the phase, the countdown or whose turn it is may be new."""


class ProxyPlayer(Player):
    """Plays the actions that are written into it before each tick: people's, or those from an opponent worker."""

    def __init__(self, spec: GameSpec, slots: int) -> None:
        super().__init__(slots)
        self.actions = np.tile(spec.idle_action, (slots, 1))

    def act(self, view: View) -> Choice:
        return Choice(self.actions[view.slots])


def read_tick_state(arena: Arena, instance: int, seat: int, due: float = 0) -> TickState:
    game = arena.game
    mask = game.mask[instance, seat].tobytes()
    acting = True in game.acting[instance, seat].tolist()  # On so small an array, this is faster than `any()`.
    eliminated = game.eliminated.item(instance, seat)
    scene = game.scene_for(instance, seat)
    return TickState(scene, mask, acting, eliminated, int(arena.ticks[instance]), game.score[instance].tolist(), due)


class LiveGame(ABC):
    """The agent plays every seat that is not in `inputs`.

    A subclass calls `notify` whenever it has new `tick_states`, or a new `phase` or `countdown`.
    """

    phase: "pb.Table.Phase" = pb.Table.PLAYING
    countdown = 0  # The number on screen during the COUNTDOWN phase.
    begun = False  # Once a game has begun, a person who leaves it loses it.

    def __init__(self, spec: GameSpec, inputs: Inputs, notify: Notify) -> None:
        self.spec = spec
        self.inputs = inputs
        self.notify = notify
        self.peoples_seats = frozenset(inputs)  # Those that people had at the start.
        self.shown_seats = self.peoples_seats  # Those whose views are still drawn.
        self.tick_states: dict[int, TickState] = {}  # By seat.
        self.awaited_seats: frozenset[int] = frozenset()  # The people's seats without which the game cannot go on.
        self._awaited_since = 0.0

    @abstractmethod
    async def play(self) -> None:
        """Returns when the game has ended."""

    @abstractmethod
    def set_inputs(self, inputs: Inputs) -> None:
        """Give seats from people to the agent, or back, in mid-game."""

    @abstractmethod
    def wants_action(self, seat: int) -> bool:
        """Whether the seat's person has a choice now."""

    def proceed(self, seat: int) -> None:  # noqa: B027
        """The seat's person is ready. Once all are, start or resume the clock, if there is one."""

    def pause(self) -> None:  # noqa: B027
        """Stop the clock, if there is one, until `proceed`."""

    @abstractmethod
    def close(self) -> None: ...

    def _await_seats(self, seats: Collection[int]) -> None:
        self.awaited_seats = frozenset(seats)
        self._awaited_since = time.monotonic()

    @property
    def waited_seconds(self) -> float:
        """How long the people in `awaited_seats` have kept another person waiting."""
        is_holding_up = self.awaited_seats and len(self.awaited_seats) < len(self.inputs)
        return time.monotonic() - self._awaited_since if is_holding_up else 0

    def result(self, seat: int, resigned: bool) -> pb.Result:
        """The result of the seat's team, as the scores stand."""
        state = self.tick_states[seat]
        scores = team_scores(self.spec, np.array(state.scores))
        team = self.spec.team_by_seat[seat]
        if not self.spec.has_rivals:
            outcome = pb.Result.SOLO
        else:
            outcome = pb.Result.LOSS if resigned else RESULT_OF_OUTCOME[outcomes(scores)[team]]
        rank = 0 if resigned else int(ranks(scores)[team])
        return pb.Result(outcome=outcome, score=scores[team], ticks=state.tick, seat=seat, resigned=resigned, rank=rank)
