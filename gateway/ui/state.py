"""The two records from which a table is drawn. They hold nothing that is hidden from the person."""

from collections.abc import Sequence
from typing import NamedTuple

from rlctl.core.scene import Scene
from rlctl.core.spec import GameSpec
from rlctl.wire.generated import gateway_pb2 as pb


class TickState(NamedTuple):
    """What changes on every tick: the game, as the person's seat sees it."""

    scene: Scene
    mask: bytes  # A byte for each option of each head: 1 if it is legal.
    acting: bool  # Whether the seat has a choice on any head.
    eliminated: bool
    tick: int
    scores: list[float]  # By seat.
    due: float  # When the tick was scheduled, in Unix seconds; 0 if no clock made it.


class TableState(NamedTuple):
    """What changes only now and then: the phase, the people, the opponent and the series, as one person has them."""

    phase: "pb.Table.Phase"
    game: str
    spec: GameSpec
    person: str
    seat: int
    is_host: bool
    is_shared: bool
    people: Sequence[pb.Person]  # Everyone at the table.
    spectators: int
    notice: str

    speed: float
    speeds: Sequence[float]  # All that the gateway allows.
    begun: bool
    countdown: int
    is_playing: bool  # False once the person has their result, though the game may go on.
    is_eliminated: bool
    is_persons_turn: bool
    awaited_seats: frozenset[int]  # Those of the people who have yet to move, or to say that they are ready.
    seconds_left: int | None  # For those moves, once the time is running out.

    opponent: str  # The agent in all other seats. Empty in a game with one seat.
    opponent_description: str
    opponent_latency_ms: float | None
    is_blind: bool
    harder_level: str | None  # Set only once a series against a level is over, like `easier_level`.
    easier_level: str | None

    best_of: int
    games: int  # How many of the series have ended.
    results: Sequence[pb.Result]
    wins: int
    losses: int
    series_over: bool
    latest_outcome: int  # The person's WIN, DRAW or LOSS: of the series if it is over, and otherwise of its last game.

    @property
    def hides_opponent(self) -> bool:
        return self.is_blind and not self.series_over

    @property
    def agent_name(self) -> str:
        return "???" if self.hides_opponent else self.opponent

    @property
    def host(self) -> str:
        return next(person.name for person in self.people if person.host)
