"""Migrations of a ledger: a run's `league.sqlite`, or a tournament's `tournament.sqlite`."""

import json
import sqlite3

from rlctl.storage.sqlite import SqliteMigrations


def _add_returns(db: sqlite3.Connection) -> None:
    """Version 1 stored only who won. Its games' returns cannot be recovered, so they get no row in the new table."""
    db.execute(
        """CREATE TABLE returns (
            match INTEGER REFERENCES matches,
            number INTEGER,
            first_return REAL,
            second_return REAL,
            PRIMARY KEY (match, number)
        ) WITHOUT ROWID"""
    )


def _record_latency_rule(db: sqlite3.Connection) -> None:
    """In a tournament of 0.2.0, scripts had the game's own latency against any opponent, and no key said so."""
    for row_id, data in db.execute("SELECT rowid, data FROM about").fetchall():
        metadata = json.loads(data)
        if "players" in metadata:  # A league's metadata has no such key.
            metadata.setdefault("matched latency", False)
            db.execute("UPDATE about SET data = ? WHERE rowid = ?", (json.dumps(metadata), row_id))


def _add_places(db: sqlite3.Connection) -> None:
    """Up to version 3, every game had two rivals with one role, and such games need no row in the new table."""
    db.execute(
        """CREATE TABLE places (
            match INTEGER REFERENCES matches,
            number INTEGER,
            team INTEGER,
            points REAL,
            untied REAL,
            PRIMARY KEY (match, number)
        ) WITHOUT ROWID"""
    )


MIGRATIONS: SqliteMigrations = {1: _add_returns, 2: _record_latency_rule, 3: _add_places}
