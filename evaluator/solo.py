"""Evaluating a solo game: the newest weights are scored, and kept if they are the best so far."""

from .session import Session


class Solo:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._judged_steps = 0

    def work(self) -> None:
        if self._session.standing.steps != self._judged_steps:
            self._judged_steps = self._session.standing.steps
            self.finish()

    def finish(self) -> None:
        session, standing = self._session, self._session.standing
        snapshot = session.fetch("latest")
        best = standing.best_score if standing.HasField("best_score") else None
        verdict, results = session.judge(snapshot).verdict(best, session.target)
        session.report(verdict, snapshot, results)

    def close(self) -> None:
        pass
