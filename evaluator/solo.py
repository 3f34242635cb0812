"""Evaluating a solo game: the newest weights are scored, and kept if they are the best so far."""

import math
import time

from .session import Session

FIRST_RECORD_SECONDS = 4.0


class Solo:
    """In a race to a target score, looking for a new best gets only the usual share of the time, and starts late."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._judged_steps = 0
        self._record_due = time.monotonic() + FIRST_RECORD_SECONDS

    def work(self) -> None:
        session, started = self._session, time.monotonic()
        if session.standing.steps == self._judged_steps:
            return
        self._judged_steps = session.standing.steps
        if session.target is not None and started < self._record_due:
            self._judge(best=math.inf)
        else:
            self.finish()
            self._record_due = started + (time.monotonic() - started) / session.plan.config.evaluator.share

    def finish(self) -> None:
        standing = self._session.standing
        self._judge(standing.best_score if standing.HasField("best_score") else None)

    def _judge(self, best: float | None) -> None:
        session = self._session
        snapshot = session.fetch("latest")
        verdict, results = session.judge(snapshot).verdict(best, session.target)
        session.report(verdict, snapshot, results)

    def close(self) -> None:
        pass
