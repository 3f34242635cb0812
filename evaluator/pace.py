"""Predicting how long a round of games will take, from the rounds before it."""

import numpy as np


class Pace:
    """A round is measured in *batches*: groups of games that are played side by side, in the time of one.

    A tick's time may grow in proportion to the batches, or hardly at all, as in a vectorized game. So it is
    interpolated between the sizes that have been measured, and taken to be proportional outside them.
    """

    def __init__(self) -> None:
        self._tick_seconds: dict[int, float] = {}  # By the number of batches.
        self._ticks = 0  # Of the last round's longest game.

    def record(self, batches: int, ticks: int, seconds: float, finished: bool) -> None:
        """A round that was cut short shows only that games last at least so many ticks."""
        self._ticks = ticks if finished else max(self._ticks, ticks)
        measured = seconds / ticks
        for other, earlier in self._tick_seconds.items():
            # The newest measurement bounds the others, which may date from a busier machine or from compiling.
            low, high = sorted((measured, measured * other / batches))
            self._tick_seconds[other] = min(max(earlier, low), high)
        self._tick_seconds[batches] = measured

    def seconds(self, batches: int) -> float:
        return self._ticks * self.tick_seconds(batches)

    def tick_seconds(self, batches: int) -> float:
        sizes = sorted(self._tick_seconds)
        interpolated = np.interp(batches, [0, *sizes], [0, *map(self._tick_seconds.__getitem__, sizes)])
        return float(interpolated * max(batches / sizes[-1], 1))

    @property
    def measured(self) -> bool:
        return bool(self._tick_seconds)
