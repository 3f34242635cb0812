"""Games and ratings, in SQLite.

A match is written down with its seed before it is played, and each game as it ends. An interrupted match is played
again from that seed, and a game's number is its key, so no finished game is lost and none counts twice.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rlctl import matches
from rlctl.arena import Arena
from rlctl.arrays import Array
from rlctl.errors import RlctlError
from rlctl.league.ratings import Pairing, Rating, fit

VERSION = 1
SCHEMA = f"""
BEGIN;
CREATE TABLE about (data TEXT NOT NULL);  -- JSON: the anchor, the names of the game's stats, and the terms of play.
CREATE TABLE players (name TEXT PRIMARY KEY, policy TEXT, steps INTEGER, seconds REAL, elo REAL, ci95 REAL);
CREATE TABLE matches (id INTEGER PRIMARY KEY, first TEXT NOT NULL, second TEXT NOT NULL, games INTEGER, seed INTEGER);
CREATE TABLE games (
    match INTEGER REFERENCES matches,
    number INTEGER,  -- The first player has seat number % 2.
    outcome INTEGER,  -- The first player's: 1, 0 or -1.
    ticks INTEGER,
    stats BLOB,  -- float32, [2 players, stats].
    PRIMARY KEY (match, number)
);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Match(NamedTuple):
    id: int
    first: str
    second: str
    games: int
    seed: int


class Standing(NamedTuple):
    name: str
    policy: str | None  # For a snapshot of the run, like the next two.
    steps: int | None
    seconds: float | None
    elo: float
    ci95: float


def open_to_read(path: Path) -> sqlite3.Connection:
    """With no write-ahead log the file is complete, and `immutable` keeps SQLite from creating one beside it."""
    access = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{path.as_uri()}?{access}", uri=True, timeout=30)


def _standings(db: sqlite3.Connection) -> list[Standing]:
    return [Standing(*row) for row in db.execute("SELECT * FROM players WHERE elo NOT NULL ORDER BY elo DESC")]


def peek_standings(path: Path) -> list[Standing]:
    """Those of a ledger that another process may be writing; none if it cannot be read just now."""
    try:
        with closing(open_to_read(path)) as db:
            return _standings(db)
    except sqlite3.DatabaseError:
        return []


class Ledger:
    def __init__(self, path: Path | None, about: Mapping[str, Any] | None = None) -> None:
        """`about` is for a new ledger. With no `path`, nothing is stored."""
        self._path = path
        try:
            self._db = sqlite3.connect(path or ":memory:", timeout=30)
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version == 0:
                self._db.executescript(SCHEMA)
            elif version != VERSION:
                raise RlctlError(f"{path} has format version {version}, and this rlctl reads {VERSION}: upgrade it")
            if about:
                with self._writing():
                    insert = "INSERT INTO about SELECT ? WHERE NOT EXISTS (SELECT * FROM about)"
                    self._db.execute(insert, [json.dumps(about)])
            stored = self._db.execute("SELECT data FROM about").fetchone()
        except sqlite3.DatabaseError as error:
            raise RlctlError(f"cannot use {path}: {error}") from None
        self.about: dict[str, Any] = json.loads(stored[0]) if stored else {}

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.OperationalError as error:
            raise RlctlError(f"cannot write {self._path}: {error}") from None

    def enter(
        self, name: str, policy: str | None = None, steps: int | None = None, seconds: float | None = None
    ) -> None:
        with self._writing():
            self._db.execute(
                "INSERT OR IGNORE INTO players VALUES (?, ?, ?, ?, NULL, NULL)", (name, policy, steps, seconds)
            )

    def schedule(self, first: str, second: str, games: int, seed: int) -> Match:
        """Scheduling the same match again gives the one already written down."""
        self.enter(first)
        self.enter(second)
        row = (first, second, games, seed)
        with self._writing():
            known = self._db.execute(
                "SELECT id FROM matches WHERE (first, second, games, seed) = (?, ?, ?, ?)", row
            ).fetchone()
            number = (
                known[0] if known else self._db.execute("INSERT INTO matches VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
            )
        return Match(number or 0, *row)

    def unfinished(self) -> list[Match]:
        query = "SELECT * FROM matches WHERE games > (SELECT count(*) FROM games WHERE match = id) ORDER BY id"
        return [Match(*row) for row in self._db.execute(query)]

    def play(
        self,
        match: Match,
        make_game: matches.GameMaker,
        player: Callable[[str], matches.PlayerMaker],
        on_tick: Callable[[Arena], None] = lambda arena: None,
    ) -> matches.Results:
        def record(ended: matches.Results) -> None:
            stats = [game.astype(np.float32).tobytes() for game in ended.all_stats]
            rows = zip(ended.numbers.tolist(), ended.outcomes.tolist(), ended.ticks.tolist(), stats, strict=True)
            with self._writing():
                self._db.executemany(
                    "INSERT OR IGNORE INTO games VALUES (?, ?, ?, ?, ?)", [(match.id, *r) for r in rows]
                )

        players = [player(match.first), player(match.second)]
        return matches.play(make_game, players, match.games, match.seed, on_tick, record)

    def pairings(self) -> list[Pairing]:
        query = """
            SELECT first, second, sum(outcome > 0), sum(outcome = 0), sum(outcome < 0)
            FROM matches JOIN games ON match = id GROUP BY first, second ORDER BY min(id)
        """
        return [Pairing(*row) for row in self._db.execute(query)]

    def rate(self) -> dict[str, Rating]:
        """Fit ratings to all games so far, and store them."""
        ratings = fit(self.pairings(), self.about["anchor"])
        with self._writing():
            rows = [(*rating, name) for name, rating in ratings.items()]
            self._db.executemany("UPDATE players SET elo = ?, ci95 = ? WHERE name = ?", rows)
        return ratings

    def standings(self) -> list[Standing]:
        """The stored ratings, highest first."""
        return _standings(self._db)

    def profile(self, name: str, against: str | None = None) -> dict[str, Array]:
        """The length of each of a player's games, as `ticks`, and its own stats in each."""
        query = """
            SELECT first != :name, ticks, stats FROM matches JOIN games ON match = id
            WHERE :name IN (first, second) AND (:against IS NULL OR :against IN (first, second))
        """
        rows, names = self._db.execute(query, {"name": name, "against": against}).fetchall(), self.about["stats"]
        stats = np.array([np.frombuffer(blob, np.float32).reshape(2, len(names))[side] for side, _, blob in rows])
        by_name = dict(zip(names, stats.reshape(len(rows), len(names)).T, strict=True))
        return {"ticks": np.array([ticks for _, ticks, _ in rows]), **by_name}

    def close(self) -> None:
        self._db.close()
