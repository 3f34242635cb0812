"""Migrations of `people.sqlite`, which holds people's games."""

import re
import sqlite3

from rlctl.storage.sqlite import SqliteMigrations

DODGE_TICKS = 1000  # The default length of a game of Dodge, as of 0.2.0.


def _mark_abandoned_games(db: sqlite3.Connection) -> None:
    """Version 2 has a column for solo games that the person left.

    In version 1 such a game is stored as a loss, or by 0.2.0 not marked at all. A game of Dodge has a known length, so
    there a shorter one must have been abandoned.
    """
    db.execute("ALTER TABLE games ADD COLUMN abandoned INTEGER")
    update = "UPDATE games SET abandoned = opponent = '' AND (outcome = -1 OR ticks < ?) WHERE game = ?"
    for (game,) in db.execute("SELECT DISTINCT game FROM games").fetchall():
        db.execute(update, (_finished_ticks(game), game))


def _finished_ticks(game: str) -> int:
    """The length of every finished game, or 0 if lengths vary. `game` is a name, followed by options as KEY=VALUE."""
    if game.partition(" ")[0] != "dodge" or " max_decisions=" in game:
        return 0
    limit = re.search(r" max_episode_steps=(\d+)", game)
    return int(limit[1]) if limit else DODGE_TICKS


def _count_other_people(db: sqlite3.Connection) -> None:
    """Version 3 has shared tables. Before it, each game had one person."""
    db.execute("ALTER TABLE games ADD COLUMN other_people INTEGER DEFAULT 0")


MIGRATIONS: SqliteMigrations = {1: _mark_abandoned_games, 2: _count_other_people}
