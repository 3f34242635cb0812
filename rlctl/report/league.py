"""What a report shows of a run's league."""

import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rlctl.arrays import Array
from rlctl.errors import RlctlError
from rlctl.league.ledger import Ledger, Standing, open_to_read
from rlctl.league.ratings import win_rates
from rlctl.storage.run import RunFolder


class Profile(NamedTuple):
    leader: Standing
    against: str | None  # None: everyone that it has met.
    ticks: Array  # One value a game, like each of `stats`.
    stats: dict[str, Array]


@dataclass(frozen=True)
class League:
    anchor: str
    snapshots: dict[str, list[Standing]]  # By style, oldest first.
    profiles: dict[str, Profile]  # By style, of its highest rated snapshot; the highest first.
    shares: dict[tuple[str, str], float]  # Of the points, for the first of two players who have met.
    games: Counter[frozenset[str]]


def read_league(run: RunFolder) -> League | None:
    """None until a snapshot has been rated."""
    path = run.ledger
    if not path.exists():
        return None
    # Opening a ledger may write to it, and a live one changes between queries. A copy has neither fault.
    with TemporaryDirectory() as folder:
        _copy(path, copy := Path(folder, path.name))
        try:
            with closing(Ledger(copy)) as ledger:
                return _league(ledger, run)
        except RlctlError as error:
            raise RlctlError(str(error).replace(str(copy), str(path))) from None


def _copy(path: Path, copy: Path) -> None:
    try:
        with closing(open_to_read(path)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
    except sqlite3.DatabaseError as error:
        raise RlctlError(f"cannot read {path}: {error}") from None


def _league(ledger: Ledger, run: RunFolder) -> League | None:
    ranked: dict[str, list[Standing]] = {}
    for standing in ledger.standings():
        if standing.policy is not None:
            ranked.setdefault(standing.policy, []).append(standing)
    if not ranked:
        return None
    anchor, pairings = ledger.about["anchor"], ledger.pairings()
    games: Counter[frozenset[str]] = Counter()
    for pairing in pairings:
        games[frozenset((pairing.first, pairing.second))] += pairing.games
    profiles = {}
    for style, own in ranked.items():
        # One that has left the pool may rate higher after a refit, but is not the style's agent.
        leader = next((standing for standing in own if run.snapshot(standing.name).exists()), own[0])
        against = anchor if games[frozenset((leader.name, anchor))] else None
        stats = ledger.profile(leader.name, against)
        profiles[style] = Profile(leader, against, stats.pop("ticks"), stats)
    snapshots = {style: sorted(own, key=lambda standing: standing.seconds or 0) for style, own in ranked.items()}
    return League(anchor, snapshots, profiles, win_rates(pairings), games)
