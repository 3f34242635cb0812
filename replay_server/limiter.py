"""Back-pressure that holds the samples-per-insert ratio."""

import math

WIDEN_SECONDS = 0.005


class Limiter:
    """`debt` is the rows that the learner is behind: `ratio` times the steps inserted after warm-up, less samples.

    The learner samples while the debt is not negative. Actors get credit while it is under one unroll plus one batch,
    counting unrolls already promised. Any debt allows one or the other, so the two cannot wait for each other.
    """

    def __init__(self, ratio: float, warmup: int, unroll_rows: int, batch_rows: int) -> None:
        self._ratio = ratio
        self._unroll_debt = ratio * unroll_rows
        self._slack = self._unroll_debt + batch_rows
        self._widened = 0.0
        self.debt = -ratio * warmup

    @property
    def may_sample(self) -> bool:
        return self.debt >= 0

    def credits_due(self, promised: int, has_windows: bool, learner_idle: bool, now: float) -> int:
        """How many more unrolls to ask for, beyond those `promised`."""
        wanted = math.ceil((self._slack - self.debt) / self._unroll_debt)
        if not has_windows:  # The learner cannot pay any debt yet.
            wanted = max(wanted, 1)
        # Slow games need many actors playing at once. So while the learner has nothing to do, the number doubles.
        if learner_idle and not self.may_sample and now > self._widened + WIDEN_SECONDS:
            wanted, self._widened = max(wanted, 2 * promised + 1), now
        return max(wanted - promised, 0)

    def inserted(self, steps: int) -> None:
        self.debt += self._ratio * steps

    def sampled(self, rows: int) -> None:
        self.debt -= rows
