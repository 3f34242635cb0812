"""Back-pressure that holds the samples-per-insert ratio."""


class Limiter:
    """`debt` is the rows that the learner is behind: `ratio` times the steps inserted after warm-up, less samples.

    The learner samples while the debt is not negative. Actors get credit while it is under `slack`, counting unrolls
    already promised. Any debt allows one or the other, so the two cannot wait for each other.
    """

    def __init__(self, ratio: float, warmup: int, slack: float) -> None:
        assert slack > 0
        self._ratio = ratio
        self._slack = slack
        self.debt = -ratio * warmup

    @property
    def may_sample(self) -> bool:
        return self.debt >= 0

    def may_insert(self, promised_steps: int) -> bool:
        return self.debt + self._ratio * promised_steps < self._slack

    def inserted(self, steps: int) -> None:
        self.debt += self._ratio * steps

    def sampled(self, rows: int) -> None:
        self.debt -= rows
