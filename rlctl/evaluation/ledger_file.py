"""A ledger's SQLite file: its schema, and the checks that need no game or player."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from rlctl.core.errors import RlctlError
from rlctl.storage.migrations.ledger import MIGRATIONS
from rlctl.storage.sqlite import SqliteFormat

SCHEMA = (
    # One row of JSON metadata: the anchor, the game's stats and teams, and a tournament's conditions of play.
    "CREATE TABLE about (data TEXT NOT NULL)",
    "CREATE TABLE players (name TEXT PRIMARY KEY, policy TEXT, steps INTEGER, seconds REAL, elo REAL, ci95 REAL)",
    """CREATE TABLE matches (
        id INTEGER PRIMARY KEY, first TEXT NOT NULL, second TEXT NOT NULL, games INTEGER, seed INTEGER
    )""",
    """CREATE TABLE games (
        match INTEGER REFERENCES matches,
        number INTEGER,  -- Of two teams, the first player has team number % 2.
        outcome INTEGER,  -- The first player's: 1, 0 or -1.
        ticks INTEGER,
        stats BLOB,  -- float32, [2 players, stats].
        PRIMARY KEY (match, number)
    )""",
    """CREATE TABLE returns (  -- Each player's mean final score over its teams, never shaped, where it is known.
        match INTEGER REFERENCES matches,
        number INTEGER,
        first_return REAL,
        second_return REAL,
        PRIMARY KEY (match, number)
    ) WITHOUT ROWID""",
    """CREATE TABLE places (  -- Only a game of several roles, or of more than two teams, has rows here.
        match INTEGER REFERENCES matches,
        number INTEGER,
        team INTEGER,  -- The first player's.
        points REAL,  -- The share of the rival teams above which it finished, with a tie as a half.
        untied REAL,  -- The share of them with which it did not tie.
        PRIMARY KEY (match, number)
    ) WITHOUT ROWID""",
)
FORMAT = SqliteFormat(4, SCHEMA, MIGRATIONS, write_ahead_log=True, lock_seconds=30)


def open_to_write(path: Path | None) -> sqlite3.Connection:
    """Creates the file if it is missing, and refuses a damaged one. With no `path`, nothing is stored."""
    if path and path.exists():
        check(path)
    elif path:
        FORMAT.create(path)
    return FORMAT.open_to_write(path)


def open_to_read(path: Path) -> sqlite3.Connection:
    check(path)
    return FORMAT.open_to_read(path)


def check(path: Path) -> None:
    """Refuse a file that has been emptied or damaged, or that a later rlctl wrote. Changes nothing."""
    if damage := FORMAT.find_damage(path):
        raise RlctlError(
            f"cannot read {path}: {damage}; restore it from a backup, or remove it to start its games and ratings anew"
        )


def has_games_of(path: Path, players: Iterable[str]) -> bool:
    """Whether each of `players` has a stored game. Also true if the file cannot be read just now."""
    query = "SELECT first, second FROM matches WHERE id IN (SELECT match FROM games)"
    try:
        with closing(FORMAT.peek(path)) as db:
            return set(players) <= {name for pair in db.execute(query) for name in pair}
    except sqlite3.OperationalError:
        return True
