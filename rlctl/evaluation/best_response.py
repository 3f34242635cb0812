"""Judging a trained exploiter: which of its variants does best against the victim, and how that one wins."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from rlctl.agents.entrant import Entrant
from rlctl.agents.file import AgentFile
from rlctl.core.arrays import Flags
from rlctl.core.game import GameMaker
from rlctl.core.outcome import DRAW, LOSS, WIN, margins
from rlctl.core.player import PlayerMaker
from rlctl.evaluation import matches
from rlctl.evaluation.habits import Habits
from rlctl.evaluation.intervals import small_sample_ci95, win_rate_interval
from rlctl.evaluation.results import Results

TEMPERATURES = (0.0, 0.5, 1.0)
EXPLOITER, VICTIM = 0, 1  # Their numbers among a match's players.
CHOOSING, REPORTING = 0, 1  # Each of the two has its own stream of seeds.
WATCH_TRIES = 8


def variants(agent: AgentFile) -> list[AgentFile]:
    """The agent as it plays greedily and as it samples, if its algorithm leaves that open."""
    if "temperature" not in agent.info.algo:
        return [agent]
    algos = (agent.info.algo | {"temperature": temperature} for temperature in TEMPERATURES)
    return [replace(agent, info=agent.info.model_copy(update={"algo": algo})) for algo in algos]


class Trial:
    """Games against one victim. An exploiter has the latency that it trained with."""

    def __init__(self, make_game: GameMaker, victim: PlayerMaker, seed: int) -> None:
        self._make_game = make_game
        self._victim = victim
        self._seed = seed

    def strongest(self, agents: Sequence[AgentFile], games: int) -> AgentFile:
        """The agent with the highest mean margin. All play the same seeds, and the first wins a tie."""

        def mean_margin(agent: AgentFile) -> float:
            results = matches.play(self._make_game, self._players(agent), games, [self._seed, CHOOSING])
            return float(margins(results.all_scores)[:, EXPLOITER].mean())

        return max(agents, key=mean_margin) if len(agents) > 1 else agents[0]

    def report(self, agent: AgentFile, games: int) -> dict[str, Any]:
        """The agent's results and habits, on seeds that played no part in choosing it."""
        with closing(self._make_game(1)) as game:
            habits = Habits(game)
        seed = [self._seed, REPORTING]
        results = matches.play(self._make_game, self._players(agent), games, seed, on_choice=habits.on_choice)
        won = results.outcomes == WIN
        leads = margins(results.all_scores)[:, EXPLOITER]
        return {
            **results.summary(),
            "exploited": bool(leads.mean() > small_sample_ci95(leads)),
            "win_rate_interval": win_rate_interval(int(won.sum()), games),
            "victim_stats": dict(
                zip(results.spec.stats, results.all_stats[:, VICTIM].mean(axis=0).tolist(), strict=True)
            ),
            "ticks_to_win": _mean_ticks(results, won),
            "ticks_to_lose": _mean_ticks(results, results.outcomes == LOSS),
            "seats": [_seat_summary(results, results.teams == team) for team in np.unique(results.teams)],
            "habits": habits.summary(EXPLOITER, VICTIM, won.tolist()),
        }

    def winning_seed(self, agent: AgentFile) -> int | None:
        """A seed with which `rlctl watch` shows a win, if one of a few does."""
        for seed in range(WATCH_TRIES):
            if matches.play(self._make_game, self._players(agent), 1, seed, by_frame=True).outcomes[0] == WIN:
                return seed
        return None

    def _players(self, agent: AgentFile) -> list[PlayerMaker]:
        return [Entrant("exploiter", agent).maker(agent.info.spec.name), self._victim]


def _mean_ticks(results: Results, games: Flags) -> float | None:
    return float(results.ticks[games].mean()) if games.any() else None


def _seat_summary(results: Results, games: Flags) -> dict[str, Any]:
    outcomes = results.outcomes[games]
    team = results.spec.all_teams[results.teams[games][0]].name
    names = {"wins": WIN, "draws": DRAW, "losses": LOSS}
    counts = {name: int(np.count_nonzero(outcomes == outcome)) for name, outcome in names.items()}
    return {
        "team": team,
        **counts,
        "mean_score": float(results.scores[games].mean()),
        "mean_ticks": _mean_ticks(results, games),
    }
