"""People's games, in SQLite, and their ratings.

These games are stored apart from the ledger, and people are rated against their opponents' ratings at the time of play.
So nothing that a person does can change which agent a run keeps. A game that a person shared with other people
counts among their wins and losses, but in no rating, and not for or against the agent.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from rlctl.core.errors import RlctlError
from rlctl.core.outcome import DRAW, LOSS, WIN
from rlctl.evaluation.intervals import win_rate_interval
from rlctl.evaluation.leaderboard import rating_floors
from rlctl.evaluation.ratings import Rating, fit_against_known
from rlctl.storage.migrations.people import MIGRATIONS
from rlctl.storage.sqlite import SqliteFormat
from rlctl.wire.generated.control_pb2 import HumanGame

FILE_NAME = "people.sqlite"
SCHEMA = (
    """CREATE TABLE games (  -- `HumanGame` in protos/control.proto describes every column but `abandoned`.
        id TEXT PRIMARY KEY, game TEXT, person TEXT, opponent TEXT, opponent_elo REAL,
        seat INTEGER, outcome INTEGER, score REAL, ticks INTEGER, blind INTEGER, time REAL,
        abandoned INTEGER,  -- Whether it is a game with no rivals that the person left. Its score then does not count.
        other_people INTEGER DEFAULT 0
    )""",
)
FIELDS = tuple(field.name for field in HumanGame.DESCRIPTOR.fields)
# Gateways notice each other's writes by the file's modification time, which a write-ahead log would leave unchanged.
FORMAT = SqliteFormat(3, SCHEMA, MIGRATIONS, write_ahead_log=False, lock_seconds=10)
ABANDONED = LOSS  # The outcome with which a gateway reports a game that the person left.

# The tiers of a leaderboard, lowest first. A sort key is a tier, and a value that orders the people within it.
NO_RESULT, UNRATED, RANKED = range(3)


class Tally(NamedTuple):
    """The games of one person, or of all people against one opponent. Wins and losses are always the people's."""

    name: str
    games: int
    wins: int
    draws: int
    losses: int
    blind_games: int
    best_score: float | None  # With no rivals, both scores leave out abandoned games.
    mean_score: float | None
    has_rivals: bool
    rating: Rating | None = None
    elo_floor: float | None = None  # None until a win or a draw against a rated opponent.


def _score_sort_key(tally: Tally) -> tuple[int, float]:
    return (NO_RESULT, 0) if tally.best_score is None else (RANKED, tally.best_score)


def _rating_sort_key(tally: Tally) -> tuple[int, float]:
    """No loss raises this key. Everyone without a point has the lowest, so a newcomer who loses enters last."""
    if tally.elo_floor is not None:
        return RANKED, tally.elo_floor
    points = tally.wins + tally.draws / 2
    if not points:
        return NO_RESULT, 0
    lowest_win_rate, _ = win_rate_interval(points, tally.games)
    return UNRATED, lowest_win_rate


def _row(game: HumanGame) -> dict[str, Any]:
    row = {name: getattr(game, name) for name in FIELDS}
    if not game.HasField("opponent_elo"):
        row["opponent_elo"] = None
    row["abandoned"] = not game.opponent and game.outcome == ABANDONED
    return row


class PeopleDatabase:
    """The people's games that are stored in one folder. It holds nothing open, so any thread or process may use it.

    A `game` argument is a game's name, followed by any options that are not its defaults.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME

    def record(self, games: Iterable[HumanGame]) -> None:
        """A game that is stored already is left as it is."""
        rows = [_row(game) for game in games]
        columns = (*FIELDS, "abandoned")
        insert = f"INSERT OR IGNORE INTO games ({', '.join(columns)}) VALUES (:{', :'.join(columns)})"
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(FORMAT.open_to_write(self.path)) as db, db:
                db.executemany(insert, rows)
        except (sqlite3.DatabaseError, OSError) as error:
            raise RlctlError(f"cannot write {self.path}: {error}") from None

    def games(self) -> list[str]:
        return [game for (game,) in self._query("SELECT DISTINCT game FROM games ORDER BY game")]

    def people(self, game: str) -> list[Tally]:
        """The game's leaderboard, best first. People who are tied stay in the order in which they first played."""
        has_rivals = self._has_rivals(game)
        tallies = self._tallies("person", game, has_rivals)
        ratings, floors = self._rate_people(game)
        tallies = [
            tally._replace(rating=ratings.get(tally.name), elo_floor=floors.get(tally.name)) for tally in tallies
        ]
        return sorted(tallies, key=_rating_sort_key if has_rivals else _score_sort_key, reverse=True)

    def opponents(self, game: str) -> list[Tally]:
        """How people have done alone against each opponent."""
        if not self._has_rivals(game):
            return []
        return sorted(tally for tally in self._tallies("opponent", game, has_rivals=True) if tally.name)

    def _has_rivals(self, game: str) -> bool:
        """The latest game decides, since older releases stored the seats of a cooperative game as rivals."""
        latest = self._query("SELECT opponent FROM games WHERE game = ? ORDER BY rowid DESC LIMIT 1", game)
        return any(opponent for (opponent,) in latest)

    def _rate_people(self, game: str) -> tuple[dict[str, Rating], dict[str, float]]:
        """The rating of each person who has met a rated opponent, and the floor of each who has also won points."""
        query = f"""
            SELECT person, round(opponent_elo), count(*), sum(outcome = {WIN}) + sum(outcome = {DRAW}) / 2.0
            FROM games WHERE game = ? AND opponent_elo NOT NULL AND NOT other_people GROUP BY 1, 2
        """
        rows = self._query(query, game)
        names = [name for name, *_ in rows]
        index = {name: number for number, name in enumerate(dict.fromkeys(names))}
        players = np.array([index[name] for name in names], np.int64)
        opponent_elo, games, points = np.array([values for _, *values in rows]).reshape(-1, 3).T
        ratings = dict(zip(index, fit_against_known(players, opponent_elo, games, points), strict=True))
        floors = dict(zip(index, rating_floors(players, opponent_elo, games, points), strict=True))
        return ratings, {name: floors[name] for name, won in zip(names, points, strict=True) if won}

    def _tallies(self, column: Literal["person", "opponent"], game: str, has_rivals: bool) -> list[Tally]:
        """One tally for each person or opponent, in the order of their first games."""
        counted = "NOT other_people" if column == "opponent" else "TRUE"
        scored = "NOT abandoned" if has_rivals else f"NOT abandoned AND outcome != {ABANDONED}"
        query = f"""
            SELECT {column}, count(*), sum(outcome = {WIN}), sum(outcome = {DRAW}), sum(outcome = {LOSS}), sum(blind),
                max(score) FILTER (WHERE {scored}), avg(score) FILTER (WHERE {scored})
            FROM games WHERE game = ? AND {counted} GROUP BY 1 ORDER BY min(rowid)
        """
        return [Tally._make((*row, has_rivals, None, None)) for row in self._query(query, game)]

    def _query(self, query: str, *values: str) -> list[Any]:
        if not self.path.exists():
            return []
        try:
            with closing(FORMAT.open_to_read(self.path)) as db:
                return db.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise RlctlError(f"cannot read {self.path}: {error}") from None
