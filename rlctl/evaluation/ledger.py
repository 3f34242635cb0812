"""The ledger: a league's or a tournament's games and ratings, in SQLite.

A match is stored with its seed before it is played, and each game as it ends. An interrupted match is played again from
that seed, and a game's number is its key, so no finished game is lost and none counts twice. A match counts toward
ratings only once it is finished, since the games that end first are not a fair sample.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from rlctl.core.arrays import Array
from rlctl.core.errors import RlctlError
from rlctl.core.game import GameMaker
from rlctl.core.outcome import DRAW, LOSS, WIN
from rlctl.core.player import PlayerMaker
from rlctl.core.spec import GameSpec
from rlctl.evaluation import ledger_file, matches
from rlctl.evaluation.ratings import Pairing, Points, Rating, Returns, fit, points_by_margin
from rlctl.evaluation.results import Results

MARGIN_TOLERANCE = 1e-4  # Margins within this share of each other count as equal: scores are sums of float32 rewards.


class Match(NamedTuple):
    id: int
    first: str
    second: str
    games: int
    seed: int


class Standing(NamedTuple):
    """A player's stored rating. Only a snapshot of the run has a `policy`, and `steps` and `seconds` of training."""

    name: str
    policy: str | None
    steps: int | None
    seconds: float | None
    elo: float
    ci95: float


def describe_game(spec: GameSpec) -> dict[str, Any]:
    """What a ledger's metadata says of its game. `sides` has, for each team, the roles that it is made of."""
    sides = [" + ".join(role.name for role in spec.roles if {*role.seats} & {*team.seats}) for team in spec.all_teams]
    return {"stats": spec.stats, "sides": sides}


def _standings(db: sqlite3.Connection) -> list[Standing]:
    return [Standing(*row) for row in db.execute("SELECT * FROM players WHERE elo NOT NULL ORDER BY elo DESC")]


def peek_standings(path: Path) -> list[Standing]:
    """The standings of a ledger that another process may be writing; empty if it cannot be read just now."""
    try:
        with closing(ledger_file.FORMAT.peek(path)) as db:
            return _standings(db)
    except sqlite3.DatabaseError:
        return []


def _finished(table: str) -> str:
    """An SQL condition on a match: each of its games has a row in `table`."""
    return f"id IN (SELECT id FROM matches WHERE games <= (SELECT count(*) FROM {table} WHERE match = id))"


class Ledger:
    def __init__(self, path: Path | None, metadata: Mapping[str, Any] | None = None, read_only: bool = False) -> None:
        """`metadata` is stored only if the ledger has none yet. With no `path`, nothing is stored."""
        self._path = path
        try:
            self._db = ledger_file.open_to_read(path) if path and read_only else ledger_file.open_to_write(path)
            if metadata:
                with self._writing():
                    insert = "INSERT INTO about SELECT ? WHERE NOT EXISTS (SELECT * FROM about)"
                    self._db.execute(insert, [json.dumps(metadata)])
            stored = self._db.execute("SELECT data FROM about").fetchone()
        except sqlite3.DatabaseError as error:
            raise RlctlError(f"cannot {'read' if read_only else 'use'} {path}: {error}") from None
        self.metadata: dict[str, Any] = json.loads(stored[0]) if stored else {}
        self._sides: list[str] = self.metadata.get("sides", ["", ""])

    @property
    def has_roles(self) -> bool:
        """Whether the teams differ in their roles, which are then rated apart."""
        return len(set(self._sides)) > 1

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.OperationalError as error:
            raise RlctlError(f"cannot write {self._path}: {error}") from None

    def add_player(
        self, name: str, policy: str | None = None, steps: int | None = None, seconds: float | None = None
    ) -> None:
        with self._writing():
            self._db.execute(
                "INSERT OR IGNORE INTO players VALUES (?, ?, ?, ?, NULL, NULL)", (name, policy, steps, seconds)
            )

    def schedule(self, first: str, second: str, games: int, seed: int) -> Match:
        """Store a match that is yet to be played. Scheduling the same match again gives the stored one."""
        self.add_player(first)
        self.add_player(second)
        row = (first, second, games, seed)
        with self._writing():
            query = "SELECT id FROM matches WHERE (first, second, games, seed) = (?, ?, ?, ?)"
            if stored := self._db.execute(query, row).fetchone():
                return Match(stored[0], *row)
            inserted = self._db.execute("INSERT INTO matches VALUES (NULL, ?, ?, ?, ?)", row)
            return Match(inserted.lastrowid or 0, *row)

    def unfinished(self) -> list[Match]:
        """The matches that lack something that ratings need: games, or where margins vary, the games' returns."""
        query = f"SELECT * FROM matches WHERE NOT {_finished('returns' if self.margins_vary() else 'games')}"
        return [Match(*row) for row in self._db.execute(f"{query} ORDER BY id")]

    def play(
        self,
        match: Match,
        make_game: GameMaker,
        player_named: Callable[[str], PlayerMaker],
        on_tick: matches.OnTick = lambda arena: None,
    ) -> Results:
        """Play the whole match, and store each game as it ends. In a cooperative game, the two are partners."""
        players = [player_named(match.first), player_named(match.second)]
        partner = players.pop() if len(self._sides) == 1 else None
        store = partial(self._store_games, match)
        return matches.play(make_game, players, match.games, match.seed, on_tick, store, partner=partner)

    def _store_games(self, match: Match, ended: Results) -> None:
        keys = [(match.id, number) for number in ended.numbers.tolist()]
        sides = [0, -1]  # Partners share their one side.
        stats = [game.astype(np.float32).tobytes() for game in ended.all_stats[:, sides]]
        games = zip(keys, ended.outcomes.tolist(), ended.ticks.tolist(), stats, strict=True)
        returns = zip(keys, ended.all_scores[:, sides].tolist(), strict=True)
        with self._writing():
            insert = "INSERT OR IGNORE INTO games VALUES (?, ?, ?, ?, ?)"
            self._db.executemany(insert, [(*key, *values) for key, *values in games])
            insert = "INSERT OR IGNORE INTO returns VALUES (?, ?, ?, ?)"
            self._db.executemany(insert, [(*key, *values) for key, values in returns])
            if self.has_roles or len(self._sides) > 2:
                places = zip(
                    keys, ended.teams.tolist(), ended.rank_points.tolist(), ended.untied_share.tolist(), strict=True
                )
                insert = "INSERT OR IGNORE INTO places VALUES (?, ?, ?, ?, ?)"
                self._db.executemany(insert, [(*key, *values) for key, *values in places])

    def pairings(self, finished_only: bool = False) -> list[Pairing]:
        query = f"""
            SELECT first, second, sum(outcome = {WIN}), sum(outcome = {DRAW}), sum(outcome = {LOSS})
            FROM matches JOIN games ON match = id WHERE {_finished("games") if finished_only else "TRUE"}
            GROUP BY first, second ORDER BY min(id)
        """
        return [Pairing(*row) for row in self._db.execute(query)]

    def points(self, side: str | None = None) -> list[Points]:
        """Each pairing's points by outcome or by rank, from its finished matches. `side` is the first player's."""
        if side is None and len(self._sides) <= 2:
            return [Points(*pair[:2], pair.games, pair.points) for pair in self.pairings(finished_only=True)]
        # Where only the winner is known, the tie between all the others says nothing. A game of all ties is a draw.
        counted = "iif(untied > 0, untied, 1)"
        points = f"count(*) * sum(points - (1 - {counted}) / 2.0) / sum({counted})"
        query = f"""
            SELECT first, second, count(*), {points} FROM matches JOIN places ON match = id
            WHERE {_finished("places")} AND {self._on_side(side)} GROUP BY first, second ORDER BY min(id)
        """
        return [Points(*row) for row in self._db.execute(query)]

    def _on_side(self, side: str | None) -> str:
        """An SQL condition on a game: its first player had a team with those roles, or with any if `side` is None."""
        if side is None:
            return "TRUE"
        teams = ", ".join(str(team) for team, its_side in enumerate(self._sides) if its_side == side)
        return f"(match, number) IN (SELECT match, number FROM places WHERE team IN ({teams}))"

    def returns(self, side: str | None = None) -> list[Returns]:
        """Each pairing's returns, from its finished matches. `side` is the first player's."""
        query = f"""
            SELECT first, second, count(*), avg(first_return), avg(second_return), avg(nullif(margin * margin, 0))
            FROM matches JOIN (SELECT *, first_return - second_return AS margin FROM returns) ON match = id
            WHERE {_finished("returns")} AND {self._on_side(side)} GROUP BY first, second ORDER BY min(id)
        """
        return [Returns(*row) for row in self._db.execute(query)]

    def returns_against(self, name: str, opponent: str) -> Array:
        """The returns in two players' finished matches, [games, 2], with those of `name` first."""
        query = """
            SELECT first = :name, first_return, second_return FROM matches JOIN returns ON match = id
            WHERE (first, second) IN (VALUES (:name, :opponent), (:opponent, :name))
            AND games <= (SELECT count(*) FROM returns WHERE match = id)
        """
        rows = self._db.execute(query, {"name": name, "opponent": opponent})
        return np.array([returns if is_first else returns[::-1] for is_first, *returns in rows]).reshape(-1, 2)

    def margins_vary(self) -> bool:
        """Whether some games were won by more than others. If none were, the game is one of win, draw and loss."""
        margins = "SELECT abs(first_return - second_return) AS margin FROM returns"
        query = f"SELECT min(margin), max(margin) FROM ({margins}) WHERE margin > 0"
        smallest, largest = self._db.execute(query).fetchone()
        return bool(largest and largest - smallest > MARGIN_TOLERANCE * largest)

    def rated_by(self) -> Literal["outcomes", "returns", "ranks", "team returns"]:
        """Many teams are rated by their ranks, unless they win stakes of varying size from each other."""
        if len(self._sides) == 1:
            return "team returns"
        if len(self._sides) == 2:
            return "returns" if self.margins_vary() else "outcomes"
        query = "SELECT max(abs(first_return + ? * second_return)), max(abs(first_return)) FROM returns"
        largest_sum, largest = self._db.execute(query, [len(self._sides) - 1]).fetchone()
        is_zero_sum = largest and largest_sum <= MARGIN_TOLERANCE * largest
        wins = f"returns JOIN games USING (match, number) WHERE outcome = {WIN}"
        query = f"SELECT max(first_return) - min(first_return) FROM {wins}"
        (spread_of_wins,) = self._db.execute(query).fetchone()
        return "returns" if is_zero_sum and (spread_of_wins or 0) > MARGIN_TOLERANCE * largest else "ranks"

    def rate_roles(self) -> dict[str, dict[str, Rating]]:
        """Each player's rating in each kind of team, highest first, with the anchor at 0 in each."""
        return {side: self._rate_side(side) for side in dict.fromkeys(self._sides)} if self.has_roles else {}

    def _rate_side(self, side: str) -> dict[str, Rating]:
        """A player counts as one on this side, and as another among its rivals."""
        by_margin = self.rated_by() == "returns"
        read: Callable[[str], Sequence[Any]] = self.returns if by_margin else self.points
        results = list(read(side))
        if len(self._sides) == 2:
            (other_side,) = set(self._sides) - {side}
            results += [result.swapped() for result in read(other_side)]
        players = {result.first for result in results}
        results = [result._replace(second=f"\0{result.second}") for result in results]
        ratings = fit(points_by_margin(results) if by_margin else results, self.metadata["anchor"])
        return {name: ratings[name] for name in sorted(players, key=lambda name: (-ratings[name].elo, name))}

    def rate(self) -> dict[str, Rating]:
        """Fit ratings to all finished matches, and store them."""
        results = points_by_margin(self.returns()) if self.rated_by() == "returns" else self.points()
        ratings = fit(results, self.metadata["anchor"])
        with self._writing():
            rows = [(*rating, name) for name, rating in ratings.items()]
            self._db.executemany("UPDATE players SET elo = ?, ci95 = ? WHERE name = ?", rows)
        return ratings

    def standings(self) -> list[Standing]:
        """The stored ratings, highest first."""
        return _standings(self._db)

    def game_stats(self, name: str, against: str | None = None) -> dict[str, Array]:
        """The length of a player's games as `ticks`, and each of the player's stats in them. Every array is [games]."""
        query = """
            SELECT first != :name, ticks, stats FROM matches JOIN games ON match = id
            WHERE :name IN (first, second) AND (:against IS NULL OR :against IN (first, second))
        """
        rows = self._db.execute(query, {"name": name, "against": against}).fetchall()
        names = self.metadata["stats"]
        stats = np.array([np.frombuffer(blob, np.float32).reshape(2, len(names))[side] for side, _, blob in rows])
        by_name = dict(zip(names, stats.reshape(len(rows), len(names)).T, strict=True))
        return {"ticks": np.array([ticks for _, ticks, _ in rows]), **by_name}

    def close(self) -> None:
        self._db.close()
