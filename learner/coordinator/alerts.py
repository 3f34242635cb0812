"""Warnings about a run that carries on, but not as its user would expect: no reward, no rivalry, or a lost ledger."""

from rlctl.evaluation import ledger_file
from rlctl.runs import result
from rlctl.system import notes

from .state import RunState

REWARD_PATIENCE_SECONDS = 20.0
EVEN_GAMES = 500  # Paid games, all with equal scores, after which the seats look like allies.


class Alerts:
    """Each warning is given once."""

    def __init__(self, state: RunState) -> None:
        """Raises if the ledger is damaged. One that is missing, or that lacks the agents' games, only warns."""
        self.ledger_lost = False
        self._state = state
        self._scored_before = bool(state.best_agents.best_score)
        self._warned_of_rewards = False
        self._may_be_allies = state.plan.spec.has_rivals and "teams" not in state.plan.config.game
        if state.plan.spec.has_rivals and _has_lost_games(state):
            self._warn_of_lost_ledger()

    @property
    def rewarded(self) -> bool:
        """False if actors have played and met no reward. A resumed run's earlier rewards show in its best score."""
        counts = self._state.members.counts
        return self._scored_before or not counts["unrolls"] or counts["rewarded_unrolls"] > 0

    def check(self) -> None:
        self._check_rewards()
        self._check_rivalry()
        self._check_ledger()

    def _check_rivalry(self) -> None:
        """Random play cannot tell that a game is cooperative if it never earns the reward."""
        counts = self._state.members.counts
        if self._may_be_allies and counts["paid_games"] >= EVEN_GAMES and not counts["uneven_unrolls"]:
            self._may_be_allies = False
            notes.warn(result.ALL_PAID_ALIKE)

    def _check_rewards(self) -> None:
        state = self._state
        # Many games pay only at their end, so the first ones get time to finish.
        first_games_ended = state.members.counts["games"] >= state.plan.config.actor.games
        overdue = first_games_ended or state.seconds > REWARD_PATIENCE_SECONDS
        if overdue and not self.rewarded and not self._warned_of_rewards:
            self._warned_of_rewards = True
            notes.warn(result.NO_REWARD_YET)

    def _check_ledger(self) -> None:
        state = self._state
        ledger = state.run.ledger
        in_use = state.plan.spec.has_rivals and state.best_agents.last_score is not None
        if in_use and not self.ledger_lost and not (ledger.exists() and ledger.stat().st_size):
            self._warn_of_lost_ledger()

    def _warn_of_lost_ledger(self) -> None:
        self.ledger_lost = True
        notes.warn(result.lost_ledger(self._state.run.ledger))


def _has_lost_games(state: RunState) -> bool:
    assert state.pool
    ledger = state.run.ledger
    if not ledger.exists():
        return bool(state.best_agents.snapshots) or any(entry.steps for entry in state.pool.entries)
    ledger_file.check(ledger)
    return not ledger_file.has_games_of(ledger, state.best_agents.snapshots)
