"""Evaluating a game with rivals: snapshots are rated, and each policy's *leader* becomes its agent."""

import itertools
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from rlctl.core.player import PlayerMaker
from rlctl.evaluation.ledger import Ledger, Match, describe_game
from rlctl.evaluation.matches import OnTick
from rlctl.evaluation.results import Results
from rlctl.wire.generated import control_pb2 as pb

from .baseline import Baseline
from .ranking import Ranking, is_outdated
from .scoring import Scoring
from .sequential_test import MAX_GAMES_FACTOR, UNBEATABLE, enough_games
from .session import Cancelled

RIVALS = 2  # Beside the anchor, a new snapshot meets this many others. The first is its own policy's leader.
TOP_RATED = 4  # Its other rivals are drawn from this many of the highest rated snapshots.
MIN_CHEAP_SECONDS = 1.5  # Games that take no longer than this are always worth playing.


class LeagueEvaluator:
    def __init__(self, scoring: Scoring, baseline: Baseline) -> None:
        session = scoring.session
        self._session = session
        self._scoring = scoring
        self._baseline = baseline
        self._settings = session.plan.config.league
        self._enough_games = enough_games(self._settings.games)
        self._rng = np.random.default_rng(session.fresh_seed())
        metadata = {"anchor": self._settings.anchor, **describe_game(session.plan.spec)}
        self._ledger = Ledger(session.member.run.ledger, metadata)
        self._update_ranking()
        # An agent that the run was started from competes to be its best. An untrained network never does.
        self._start_competes = session.member.run.start_agent.exists()
        self._attempted: set[str] = set()  # Each snapshot gets one turn, though in a slow game it may still lack games.

    def evaluate(self) -> None:
        """Rate one snapshot. If the evaluator has fallen behind, older ones go unrated."""
        self._finish_interrupted_matches()
        if pending := self._pending():
            entry = min(pending, key=self._queue_order)
            for rival in self._qualify(entry):
                if self._is_cheap(self._settings.games):
                    self._contest(entry.name, rival)
            self._report_leaders()

    def finish(self) -> None:
        """Rate the last snapshots. If the game is quick, leaders then meet each other, for the cross-table."""
        rounds = self._scoring.rounds
        with suppress(Cancelled):
            deferred = []
            while (pending := self._pending()) and rounds.have_time_for(self._enough_games):
                entry = pending[0]
                deferred += [(entry.name, rival) for rival in self._qualify(entry)]
            self._finish_interrupted_matches()
            deadline = time.monotonic() + self._cheap_seconds
            for first, second in itertools.chain(deferred, self._pairs_of_leaders()):
                if rounds.fits(self._settings.games, deadline - time.monotonic()):
                    self._play(first, second)
        self._report_leaders()

    def close(self) -> None:
        self._ledger.close()

    @property
    def _pool(self) -> list[pb.PoolEntry]:
        return list(self._session.state.pool)

    @property
    def _agents(self) -> list[str]:
        """The names of the snapshots that are the run's agents now."""
        return list(self._session.state.protected_snapshots)

    def _newest_by_policy(self) -> dict[str, pb.PoolEntry]:
        return {entry.policy: entry for entry in self._pool}

    def _competes(self, entry: pb.PoolEntry) -> bool:
        return bool(entry.steps) or self._start_competes or entry.name in self._agents

    def _candidates(self) -> list[pb.PoolEntry]:
        return self._ranking.candidates([entry for entry in self._pool if self._competes(entry)], self._agents)

    def _leaders(self) -> dict[str, pb.PoolEntry]:
        """Each policy's leader, the highest rated of all first."""
        return self._ranking.leaders(self._candidates())

    def _pairs_of_leaders(self) -> Iterator[tuple[str, str]]:
        """This is a generator, so that the leaders are picked only when the first pair is needed."""
        yield from itertools.combinations([entry.name for entry in self._leaders().values()], 2)

    def _unrated_agents(self) -> list[pb.PoolEntry]:
        """The run's agents for which the ledger has no returns against the anchor, as when it has been lost."""
        return [entry for entry in self._pool if entry.name in self._agents and self._ranking.score(entry.name) is None]

    def _pending(self) -> list[pb.PoolEntry]:
        """The snapshots that are waiting to be rated."""
        candidates = self._candidates()

        def lacks_games(entry: pb.PoolEntry) -> bool:
            if self._competes(entry):
                return entry not in candidates
            return entry.name not in self._ranking.ratings

        starts = [entry for entry in self._pool if self._start_competes and not entry.steps]
        entries = (*self._unrated_agents(), *starts, *self._newest_by_policy().values())
        return [entry for entry in entries if entry.name not in self._attempted and lacks_games(entry)]

    def _queue_order(self, entry: pb.PoolEntry) -> tuple[bool, float]:
        """The run's agents go first, and then the policy whose last rated snapshot is the oldest."""
        rated = (other for other in self._pool if other.policy == entry.policy and other.name in self._ranking.ratings)
        return entry.name not in self._agents, max((other.seconds for other in rated), default=-1)

    def _qualify(self, entry: pb.PoolEntry) -> list[str]:
        """Play the anchor, and the leader that the snapshot may replace. Returns the rivals that it has yet to meet."""
        self._ledger.add_player(entry.name, entry.policy, entry.steps, entry.seconds)
        leader, rivals = self._draw_rivals(entry)
        contends = self._score_against_anchor(entry)
        if contends and leader:
            self._contest(entry.name, leader)
        self._attempted.add(entry.name)
        return rivals if contends else []

    def _draw_rivals(self, entry: pb.PoolEntry) -> tuple[str | None, list[str]]:
        """The leader of the snapshot's policy, if there is one yet, and its other rivals."""
        candidates = [other for other in self._candidates() if other.name != entry.name]
        leaders = self._ranking.leaders(candidates)
        leader = leaders[entry.policy].name if entry.policy in leaders else None
        others = [other.name for other in candidates if other.name != leader][:TOP_RATED]
        self._rng.shuffle(others)
        return leader, others[: RIVALS - 1 if leader else RIVALS]

    def _score_against_anchor(self, entry: pb.PoolEntry) -> bool:
        """Play the anchor, and report the score. Returns whether the snapshot goes on to meet its rivals."""
        session = self._session
        results = self._play(entry.name, self._settings.anchor)
        snapshot = session.fetch(entry.name)
        if not entry.steps:
            self._baseline.results = results
        verdict = pb.Evaluation.NOT_BEST
        if session.target_score is not None and results.mean >= session.target_score and self._competes(entry):
            verdict, results = self._scoring.sequential_test(snapshot).verdict(
                best=UNBEATABLE, target=session.target_score
            )
        self._scoring.report(verdict, snapshot, results)
        return verdict != pb.Evaluation.TARGET_REACHED and self._competes(entry) and len(results) >= self._enough_games

    @property
    def _cheap_seconds(self) -> float:
        """The time for games that a verdict could do without. While training goes on, they take its cores."""
        session = self._session
        budget = self._scoring.rounds.time_budget
        if session.game_waits:
            return budget
        if session.state.finishing:
            return max(MIN_CHEAP_SECONDS, budget / 2)
        return max(MIN_CHEAP_SECONDS, session.plan.config.evaluator.share * session.state.seconds / 4)

    def _is_cheap(self, games: int) -> bool:
        return self._scoring.rounds.fits(games, self._cheap_seconds)

    def _play(self, first: str, second: str) -> Results:
        """Play a pairing, with each round as one match in the ledger. A slow game gets fewer than `league.games`."""
        rounds = self._scoring.rounds
        games = self._settings.games if self._is_cheap(self._settings.games) else self._enough_games
        # Equal players may have far longer games than those that were timed, and too few games would decide nothing.
        min_games = self._enough_games if rounds.measured and rounds.have_time_for(self._enough_games) else 1
        deadline = time.monotonic() + rounds.time_budget
        try:
            results = rounds.play(partial(self._play_round, first, second), games, deadline, min_games)
        finally:
            self._update_ranking()
        assert results
        return results

    def _contest(self, challenger: str, rival: str) -> None:
        """Play a pairing, and play on while the challenger is behind but not clearly beaten."""
        rounds = self._scoring.rounds
        played = len(self._play(challenger, rival))
        deadline = time.monotonic() + self._cheap_seconds
        max_games = MAX_GAMES_FACTOR * self._settings.games
        while played < max_games and self._ranking.is_unsettled(challenger, rival):
            games = min(played, max_games - played)  # Doubling keeps the rounds few, and large rounds are the quickest.
            if not rounds.fits(games, deadline - time.monotonic()):
                return
            played += len(rounds.play_one(partial(self._play_round, challenger, rival), games))
            self._update_ranking()

    def _play_round(self, first: str, second: str, count: int, on_tick: OnTick) -> Results:
        match = self._ledger.schedule(first, second, count, int(self._rng.integers(2**62)))
        return self._play_match(match, count, on_tick)

    def _play_match(self, match: Match, _count: int, on_tick: OnTick) -> Results:
        return self._ledger.play(match, self._session.make_game, self._player_named, on_tick)

    def _player_named(self, name: str) -> PlayerMaker:
        if name == self._settings.anchor:
            return self._session.anchor_player()
        return self._session.snapshot_player(self._session.fetch(name))

    def _update_ranking(self) -> None:
        self._ranking = Ranking(self._ledger, self._enough_games, self._session.plan.config.styles)

    def _finish_interrupted_matches(self) -> None:
        """Play again the unfinished matches whose players are still there, as far as one time budget goes."""
        rounds = self._scoring.rounds
        deadline = time.monotonic() + rounds.time_budget
        present = {self._settings.anchor, *(entry.name for entry in self._pool)}
        for match in self._ledger.unfinished():
            if {match.first, match.second} <= present and rounds.fits(match.games, deadline - time.monotonic()):
                rounds.play_one(partial(self._play_match, match), match.games)
                self._update_ranking()

    def _report_leaders(self) -> None:
        """Tell the learner which snapshots to keep as agents.

        An agent is replaced only by its policy's leader, or by the newest weights.
        """
        agents = [entry for entry in self._pool if entry.name in self._agents]
        outdated = self._outdated_policies([*agents, *self._candidates()])
        message = pb.Leaders()
        withheld = set(outdated)
        if self._session.state.finishing:
            message.outdated.extend(outdated)
        else:  # An outdated agent stays for now, since its policy's newest snapshot may just be waiting its turn.
            withheld -= {entry.policy for entry in agents}
        if not self._unrated_agents():
            for policy, entry in self._leaders().items():
                if policy not in withheld:
                    elo = self._ranking.ratings[entry.name].elo
                    message.leaders.add(name=entry.name, policy=policy, elo=elo, score=self._ranking.score(entry.name))
        self._session.member.learner.keep_leaders(message)

    def _outdated_policies(self, compared: list[pb.PoolEntry]) -> list[str]:
        """The policies whose newest weights, though they have not been judged, are a better bet than their leader.

        At the end that is so however little newer they are, unless the policy was last seen to have got worse.
        """
        leaders = self._leaders()
        outdated = []
        for policy, newest in self._newest_by_policy().items():
            compared_steps = max((entry.steps for entry in compared if entry.policy == policy), default=0)
            declined = policy in leaders and leaders[policy].steps < compared_steps
            last_unjudged = self._session.state.finishing and compared_steps < newest.steps
            if is_outdated(compared_steps, newest.steps) or (last_unjudged and not declined):
                outdated.append(policy)
        return outdated
