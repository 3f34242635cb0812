"""Which snapshots of a league have had enough games to be agents, and which of them leads each policy."""

from collections.abc import Collection, Iterable, Sequence

from rlctl.core.outcome import margins
from rlctl.evaluation.ledger import Ledger
from rlctl.evaluation.ratings import games_between, mean_returns
from rlctl.wire.generated import control_pb2 as pb

from .significance import significantly_above, significantly_positive


def is_outdated(compared_steps: int, steps: int) -> bool:
    """Whether evaluation has fallen so far behind that the newest weights are a better bet than what it picked."""
    return compared_steps < steps / 2


class Ranking:
    """The ratings as they stand, from finished matches alone."""

    def __init__(self, ledger: Ledger, enough_games: int, styles: Collection[str]) -> None:
        self._styles = styles
        self.ratings = ledger.rate()
        self._ledger = ledger
        self._anchor = ledger.metadata["anchor"]
        self._enough_games = enough_games
        returns = ledger.returns()
        self._games = games_between(returns)
        self._mean_returns = mean_returns(returns)

    def score(self, name: str) -> float | None:
        """The mean return against the anchor, which is what the run's `score` measures too."""
        return self._mean_returns.get((name, self._anchor))

    def candidates(self, entries: Sequence[pb.PoolEntry], agents: Iterable[str]) -> list[pb.PoolEntry]:
        """The snapshots that may be agents, highest rated first. `entries` must be oldest first.

        A snapshot needs enough games against the anchor, and against another of its policy if there is one to replace.
        The run's present `agents` have had theirs.
        """
        candidates = [entry for entry in entries if entry.name in agents and self.score(entry.name) is not None]
        for entry in entries:
            if entry in candidates or self._games[frozenset((entry.name, self._anchor))] < self._enough_games:
                continue
            if self._has_met_same_policy(entry) or all(other.policy != entry.policy for other in candidates):
                candidates.append(entry)
        return sorted(candidates, key=self._sort_key, reverse=True)

    def leaders(self, candidates: Sequence[pb.PoolEntry]) -> dict[str, pb.PoolEntry]:
        """Each policy's leader, the highest rated first.

        A leader is the newest candidate, unless an older one has clearly beaten it. Ratings play no part in that: among
        near equals the highest rated is the luckiest, or the one that takes most from a weak anchor.

        A style's leader is always its newest candidate. It trains for a reward of its own, and may give up wins for it.
        """
        leaders: dict[str, pb.PoolEntry] = {}
        for entry in sorted(candidates, key=lambda entry: (entry.seconds, entry.name), reverse=True):
            newer = leaders.get(entry.policy)
            if not newer or (entry.policy not in self._styles and self.has_beaten(entry.name, newer.name)):
                leaders[entry.policy] = entry
        return {entry.policy: entry for entry in sorted(leaders.values(), key=self._sort_key, reverse=True)}

    def has_beaten(self, name: str, other: str) -> bool:
        """Whether `name` is the better of two snapshots beyond noise, in the games between them.

        If all of those were draws, as where all seats get the same reward, their scores against the anchor decide.
        """
        if self._games[frozenset((name, other))] < self._enough_games:
            return False
        leads = margins(self._ledger.returns_against(name, other))[:, 0]
        if leads.any():
            return significantly_positive(leads)
        scores, others = (self._ledger.returns_against(player, self._anchor)[:, 0] for player in (name, other))
        return bool(len(scores) and len(others)) and significantly_above(scores, others)

    def is_unsettled(self, name: str, other: str) -> bool:
        """Whether `name` is behind in its games against `other`, by no more than luck could explain."""
        if _policy_of(name) in self._styles:  # No verdict waits for these games.
            return False
        behind = self._mean_returns.get((name, other), 0) < self._mean_returns.get((other, name), 0)
        return behind and not self.has_beaten(other, name)

    def _has_met_same_policy(self, entry: pb.PoolEntry) -> bool:
        return any(
            games >= self._enough_games and all(_policy_of(name) == entry.policy for name in pair)
            for pair, games in self._games.items()
            if entry.name in pair
        )

    def _sort_key(self, entry: pb.PoolEntry) -> tuple[float, float, float]:
        """The score breaks ties in Elo, since every game is a draw where all seats get the same reward."""
        return round(self.ratings[entry.name].elo, 3), self.score(entry.name) or 0, entry.seconds


def _policy_of(snapshot_name: str) -> str:
    """A snapshot is named POLICY-NUMBER."""
    return snapshot_name.rpartition("-")[0]
