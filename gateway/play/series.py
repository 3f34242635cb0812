"""Series: a table's games with one agent, played as a best-of-N until nobody can be caught."""

import time
import uuid
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from rlctl.core.outcome import DRAW, LOSS, WIN, outcomes
from rlctl.evaluation.people import ABANDONED
from rlctl.wire.generated import gateway_pb2 as pb
from rlctl.wire.generated.control_pb2 import HumanGame

from .hosted_game import HostedGame
from .opponents import BLIND, Opponent
from .person import Person

OUTCOME_OF_RESULT = {pb.Result.WIN: WIN, pb.Result.DRAW: DRAW, pb.Result.LOSS: LOSS, pb.Result.SOLO: DRAW}
PEOPLE = "people"  # The stored opponent of a person whose rivals were all people.


@dataclass
class Series:
    game: HostedGame
    requested_opponent: str  # The name that the host chose in the lobby, which may be `blind`.
    opponent: Opponent | None  # It takes every seat that no person has. None in a game with one seat.
    best_of: int
    games: int = 0  # How many have ended.
    abandoned: bool = False
    results: defaultdict[Person, list[pb.Result]] = field(default_factory=lambda: defaultdict(list))
    _unstored_records: list[HumanGame] = field(default_factory=list)

    def wins(self, person: Person) -> int:
        return sum(result.outcome == pb.Result.WIN for result in self.results[person])

    def losses(self, person: Person) -> int:
        return sum(result.outcome == pb.Result.LOSS for result in self.results[person])

    @property
    def over(self) -> bool:
        games_left = self.best_of - self.games
        leads = (abs(self.wins(person) - self.losses(person)) for person in self.results if not person.has_left)
        return self.abandoned or not games_left or min(leads, default=0) > games_left

    def latest_outcome(self, person: Person) -> int:
        """The outcome of the whole series once it is over, and until then that of its last game. DRAW before any."""
        if self.over:
            persons_outcome, _ = outcomes(np.array([self.wins(person), self.losses(person)]))
            return int(persons_outcome)
        results = self.results[person]
        return OUTCOME_OF_RESULT[results[-1].outcome] if results else DRAW

    @property
    def is_blind(self) -> bool:
        return self.requested_opponent == BLIND

    @property
    def hides_opponent(self) -> bool:
        return self.is_blind and not self.over

    @property
    def shown_opponent(self) -> Opponent | None:
        return None if self.hides_opponent else self.opponent

    @property
    def shown_opponent_name(self) -> str:
        if self.hides_opponent:
            return BLIND
        return self.opponent.name if self.opponent else ""

    def next_seat(self, person: Person) -> int:
        """Two seats alternate from game to game. With more, people keep the seats that they chose."""
        return (person.first_seat + self.games) % 2 if self.game.spec.seats == 2 else person.first_seat

    def add(self, person: Person, result: pb.Result, peoples_seats: Collection[int]) -> None:
        """`peoples_seats` are those that people had when the game began."""
        self.results[person].append(result)
        if not person.has_seen_game:  # The others have played on after this person closed their page.
            return
        spec = self.game.spec
        # An agent's rating says how a game against it should go only if no ally and no other rival has a hand in it.
        is_one_on_one = spec.seats == spec.team_count == 2 and len(peoples_seats) == 1
        record = HumanGame(
            id=uuid.uuid4().hex,
            game=self.game.leaderboard_name,
            person=person.name,
            opponent=self._rival_name(result.seat, peoples_seats),
            opponent_elo=self.opponent.elo if self.opponent and is_one_on_one else None,
            seat=result.seat,
            outcome=ABANDONED if result.resigned else OUTCOME_OF_RESULT[result.outcome],
            score=result.score,
            ticks=result.ticks,
            blind=self.is_blind,
            time=time.time(),
            other_people=len(peoples_seats) - 1,
        )
        self._unstored_records.append(record)

    def _rival_name(self, seat: int, peoples_seats: Collection[int]) -> str:
        teams = self.game.spec.team_by_seat
        rivals = [other for other, team in enumerate(teams) if team != teams[seat]]
        if not rivals or not self.opponent:
            return ""
        return PEOPLE if all(rival in peoples_seats for rival in rivals) else self.opponent.name

    def take_records(self) -> list[HumanGame]:
        """The games to store. They wait while the opponent is hidden: the leaderboard's change would give it away."""
        if self.hides_opponent:
            return []
        records = self._unstored_records
        self._unstored_records = []
        return records
