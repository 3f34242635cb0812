"""People's games, in SQLite, and their ratings.

They are kept apart from the ledger, and people are rated against their opponents' ratings as those stood. So nothing
that a person does can change which agent a run keeps.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rlctl.errors import RlctlError
from rlctl.league.ratings import Rating, fit_against_known
from rlctl.wire.control_pb2 import PersonsGame

FILE_NAME = "people.sqlite"
VERSION = 1
COLUMNS = ("id", "game", "person", "opponent", "opponent_elo", "seat", "outcome", "score", "ticks", "blind", "time")
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS games (  -- `PersonsGame` in protos/control.proto describes each column.
    id TEXT PRIMARY KEY, game TEXT, person TEXT, opponent TEXT, opponent_elo REAL,
    seat INTEGER, outcome INTEGER, score REAL, ticks INTEGER, blind INTEGER, time REAL
);
PRAGMA user_version = {VERSION};
COMMIT;
"""
TALLY = "count(*), sum(outcome > 0), sum(outcome = 0), sum(outcome < 0), sum(blind), max(score), avg(score)"


class Tally(NamedTuple):
    """Always from the people's side."""

    name: str
    games: int
    wins: int
    draws: int
    losses: int
    blind_games: int
    best_score: float
    mean_score: float
    rating: Rating | None = None


class Scorebook:
    """Holds nothing open, so any thread or process may use one."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME

    def record(self, games: Iterable[PersonsGame]) -> None:
        """A game that is there already is left as it is."""
        rows = [
            {name: getattr(game, name) for name in COLUMNS}
            | ({} if game.HasField("opponent_elo") else {"opponent_elo": None})
            for game in games
        ]
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=10)) as db, db:
                if not self._has_table(db):
                    db.executescript(SCHEMA)
                db.executemany(f"INSERT OR IGNORE INTO games VALUES ({', '.join(':' + c for c in COLUMNS)})", rows)
        except (sqlite3.DatabaseError, OSError) as error:
            raise RlctlError(f"cannot write {self.path}: {error}") from None

    def games(self) -> list[str]:
        return [game for (game,) in self._query("SELECT DISTINCT game FROM games ORDER BY game")]

    def people(self, game: str) -> list[Tally]:
        """The best first: by the low end of the rating's interval, so that one lucky game does not lead."""
        tallies = [
            Tally(*row) for row in self._query(f"SELECT person, {TALLY} FROM games WHERE game = ? GROUP BY 1", game)
        ]
        rated = self._query(
            "SELECT person, round(opponent_elo), count(*), sum(outcome + 1) / 2.0 FROM games "
            "WHERE game = ? AND opponent_elo NOT NULL GROUP BY 1, 2",
            game,
        )
        numbers = {name: number for number, name in enumerate(dict.fromkeys(row[0] for row in rated))}
        who = np.array([numbers[row[0]] for row in rated], np.int64)
        ratings = fit_against_known(who, *np.array([row[1:] for row in rated]).reshape(-1, 3).T)
        tallies = [
            each._replace(rating=ratings[numbers[each.name]]) if each.name in numbers else each for each in tallies
        ]
        return sorted(
            tallies, key=lambda t: (t.rating.ci95 - t.rating.elo if t.rating else np.inf, -t.best_score, -t.wins)
        )

    def opponents(self, game: str) -> list[Tally]:
        query = f"SELECT opponent, {TALLY} FROM games WHERE game = ? AND opponent != '' GROUP BY 1"
        return [Tally(*row) for row in self._query(query, game)]

    def _has_table(self, db: sqlite3.Connection) -> bool:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise RlctlError(f"{self.path} has format version {version}, and this rlctl reads {VERSION}: upgrade it")
        return bool(version)

    def _query(self, query: str, *values: str) -> list[Any]:
        if not self.path.exists():
            return []
        try:
            with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=ro", uri=True, timeout=10)) as db:
                return db.execute(query, values).fetchall() if self._has_table(db) else []
        except sqlite3.DatabaseError as error:
            raise RlctlError(f"cannot read {self.path}: {error}") from None
