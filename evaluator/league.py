"""Evaluating a game with two seats: snapshots are rated on outcomes, and each policy's highest is kept."""

import itertools
from contextlib import suppress

import numpy as np

from rlctl.league.ledger import Ledger, Match
from rlctl.league.ratings import Rating
from rlctl.matches import Results
from rlctl.wire import control_pb2 as pb

from .session import Overtaken, Session

LEADERS = 4  # A new snapshot meets two of the highest rated.


class League:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._settings = session.plan.config.league
        self._rng = np.random.default_rng(session.fresh_seed())
        about = {"anchor": self._settings.anchor, "stats": session.plan.spec.stats}
        self._ledger = Ledger(session.member.run.ledger, about)
        self._ratings: dict[str, Rating] = self._ledger.rate()

    def work(self) -> None:
        """Rate one snapshot. If the evaluator has fallen behind, older ones go unrated."""
        self._finish_interrupted_matches()
        if waiting := [entry for entry in self._newest() if entry.name not in self._ratings]:
            self._rate(min(waiting, key=lambda entry: self._last_rated(entry.policy)))
            self._keep_leaders()

    def finish(self) -> None:
        """Rate the last snapshots. Then each policy's leader meets the others', for the cross-table."""
        with suppress(Overtaken):
            self._finish_interrupted_matches()
            for entry in self._newest():
                if entry.name not in self._ratings:
                    self._rate(entry)
                    self._keep_leaders()
            for first, second in itertools.combinations(self._leaders().values(), 2):
                self._play(first, second)
        # In a slow game, time may run out in the very match that shows the last snapshot to be the best.
        self._ratings = self._ledger.rate()
        self._keep_leaders()

    def close(self) -> None:
        self._ledger.close()

    def _newest(self) -> list[pb.PoolEntry]:
        return list({entry.policy: entry for entry in self._session.standing.pool}.values())

    def _ranked(self) -> list[pb.PoolEntry]:
        rated = [entry for entry in self._session.standing.pool if entry.name in self._ratings]
        return sorted(rated, key=lambda entry: (-round(self._ratings[entry.name].elo, 3), -entry.seconds))

    def _leaders(self) -> dict[str, str]:
        return {entry.policy: entry.name for entry in reversed(self._ranked())}

    def _last_rated(self, policy: str) -> float:
        return max((entry.seconds for entry in self._ranked() if entry.policy == policy), default=-1)

    def _rate(self, entry: pb.PoolEntry) -> None:
        session = self._session
        self._ledger.enter(entry.name, entry.policy, entry.steps, entry.seconds)
        # Its own policy's leader is always one of them, since that is whom it may replace.
        own = [name for policy, name in self._leaders().items() if policy == entry.policy]
        others = [leader.name for leader in self._ranked() if leader.name not in own][:LEADERS]
        rivals = [*own, *self._rng.permutation(others).tolist()][:2]
        results, snapshot = self._play(entry.name, self._settings.anchor), session.fetch(entry.name)
        verdict = pb.Evaluation.NOTED
        if session.target is not None and results.mean >= session.target:
            verdict, results = session.judge(snapshot).verdict(np.inf, session.target)
        session.report(verdict, snapshot, results)
        for rival in rivals:
            self._play(entry.name, rival)

    def _play(self, first: str, second: str) -> Results:
        return self._play_out(
            self._ledger.schedule(first, second, self._settings.games, int(self._rng.integers(2**62)))
        )

    def _play_out(self, match: Match) -> Results:
        session, anchor = self._session, self._settings.anchor
        with session.watched(match.games) as on_tick:
            results = self._ledger.play(
                match,
                session.plan.make_game,
                lambda name: session.maker(name if name == anchor else session.fetch(name)),
                on_tick,
            )
        self._ratings = self._ledger.rate()
        return results

    def _finish_interrupted_matches(self) -> None:
        present = {self._settings.anchor, *(entry.name for entry in self._session.standing.pool)}
        for match in self._ledger.unfinished():
            if {match.first, match.second} <= present:
                self._play_out(match)

    def _keep_leaders(self) -> None:
        against_anchor = {p.first: p for p in self._ledger.pairings() if p.second == self._settings.anchor}
        leaders = pb.Leaders()
        for entry in self._ranked():
            if entry.policy not in (leader.policy for leader in leaders.leaders):
                record = against_anchor[entry.name]
                score = (record.wins - record.losses) / record.games
                leaders.leaders.add(
                    name=entry.name, policy=entry.policy, elo=self._ratings[entry.name].elo, score=score
                )
        self._session.member.call("KeepLeaders", leaders)
