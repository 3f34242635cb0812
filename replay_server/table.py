"""One policy's rows: a ring of columns, from which windows are sampled by priority.

Rows of many seats lie interleaved, in the order in which they arrive. Each points to its seat's next row, which is
newer and so outlives it. A row can be drawn once its whole window has arrived. Its *key* counts all rows ever inserted.
"""

from collections.abc import Mapping

import numpy as np

from rlctl.arrays import Array, Flags, Indices
from rlctl.compiled import kernel
from rlctl.config.schema import ReplaySettings
from rlctl.wire.columns import Columns, Layout, Malformed

from .sum_tree import SumTree

MIN_ERROR = 1e-4  # So that every row can be drawn again.
TOP_PRIORITY_DECAY = 0.99


class Streams:
    """One actor's seats, each with the keys of its rows whose windows are still incomplete, oldest first."""

    def __init__(self, count: int, layout: Layout) -> None:
        self.waiting = np.zeros((count, layout.window), np.int64)
        self.lengths = np.zeros(count, np.int64)


@kernel
def _link(
    stream: Array, closing: Flags, first_key: int, stride: int, waiting: Indices, lengths: Indices, following: Array
) -> Indices:
    """Chain new rows to their streams. Returns the keys of the rows whose windows are now complete."""
    capacity, window = len(following), waiting.shape[1]
    oldest = first_key + len(stream) - capacity
    ready = np.empty(len(stream) * window, np.int64)
    count = 0
    for row in range(len(stream)):
        seat, key = stream[row], first_key + row
        place, length = key % capacity, lengths[seat]
        following[place] = place
        if length and waiting[seat, length - 1] >= oldest:
            following[waiting[seat, length - 1] % capacity] = place
        waiting[seat, length] = key
        done = length if closing[row] else stride * (length + 1 == window)
        for i in range(0, done, stride):
            if waiting[seat, i] >= oldest:
                ready[count] = waiting[seat, i]
                count += 1
        lengths[seat] = 0 if closing[row] else length + 1 - done
        if done:
            for i in range(lengths[seat]):
                waiting[seat, i] = waiting[seat, i + done]
    return ready[:count]


@kernel
def _windows(firsts: Indices, following: Array, window: int, length: Array) -> Indices:
    """The places of each window's rows, as [window, windows]. A closing row points to itself."""
    places = np.empty((window, len(firsts)), np.int64)
    for i in range(len(firsts)):
        places[0, i], length[i] = firsts[i], 1
    for depth in range(1, window):
        for i in range(len(firsts)):
            places[depth, i] = following[places[depth - 1, i]]
            length[i] += places[depth, i] != places[depth - 1, i]
    return places


class Table:
    def __init__(self, layout: Layout, settings: ReplaySettings, rng: np.random.Generator) -> None:
        assert settings.capacity
        self.capacity = settings.capacity
        self.inserted = 0
        self._layout = layout
        self._settings = settings
        self._rng = rng
        self._columns = {c.name: np.zeros((self.capacity, *c.shape), c.dtype) for c in layout.columns}
        self._following = np.zeros(self.capacity, np.int32)
        self._tree = SumTree(self.capacity)
        self._top_priority = 1.0  # New rows get the highest priority seen lately.
        self._fresh = np.zeros(0, np.int64)  # Keys of the windows that are yet to be served. The newest go first.

    def __len__(self) -> int:
        return min(self.inserted, self.capacity)

    @property
    def can_sample(self) -> bool:
        return self._tree.total > 0

    def insert(self, rows: Columns, streams: Streams) -> None:
        stream, count = rows["stream"], len(rows["stream"])
        if count > self.capacity or stream.min() < 0 or stream.max() >= len(streams.lengths):
            raise Malformed("an unroll has too many rows, or a stream out of range")
        start = self.inserted % self.capacity
        fits = min(count, self.capacity - start)
        for name, column in self._columns.items():
            column[start : start + fits] = rows[name][:fits]
            if fits < count:
                column[: count - fits] = rows[name][fits:]
        stride = self._layout.trained_rows
        ready = _link(stream, rows["closing"], self.inserted, stride, streams.waiting, streams.lengths, self._following)
        priorities = np.zeros(count + len(ready))
        priorities[count:] = self._top_priority
        self._tree.assign(np.concatenate([np.arange(start, start + count), ready]) % self.capacity, priorities)
        self.inserted += count
        if self._layout.fresh_first:
            self._fresh = np.concatenate([self._fresh[self._fresh >= self.inserted - self.capacity], ready])

    def sample(self, out: Columns) -> None:
        """Fill a batch. Importance weights are scaled to a mean of 1."""
        firsts = self._tree.draw(len(out["key"]), self._rng)
        self._fresh, fresh = self._fresh[: -len(firsts)], self._fresh[-len(firsts) :]
        firsts[: len(fresh)] = fresh % self.capacity
        places = _windows(firsts, self._following, self._layout.window, out["length"])
        newest = self.inserted - 1
        out["key"][:] = newest - (newest - firsts) % self.capacity
        weight = self._tree.leaves[firsts].astype(np.float32) ** -self._settings.importance_exponent
        out["weight"][:] = weight / weight.mean()
        for column in self._layout.columns:
            wanted = places[self._layout.positions(column.read)]
            self._columns[column.name].take(wanted, axis=0, out=out[column.name], mode="clip")

    def reprioritize(self, keys: Indices, errors: Array) -> None:
        """Rows that have been overwritten since they were drawn are passed over."""
        if not (errors.min() >= 0 and errors.max() < np.inf):
            raise Malformed("an error must be finite, and not negative")
        places = keys % self.capacity
        held = (keys >= self.inserted - len(self)) & (keys < self.inserted) & (self._tree.leaves[places] > 0)
        priorities = (errors[held] + MIN_ERROR) ** self._settings.priority_exponent
        self._tree.assign(places[held], priorities)
        if len(priorities):
            self._top_priority = max(self._top_priority * TOP_PRIORITY_DECAY, float(priorities.max()))

    def arrays(self) -> dict[str, Array]:
        """Views of all that is stored."""
        stored = {**self._columns, "following": self._following, "priority": self._tree.leaves}
        return {name: array[: len(self)] for name, array in stored.items()}

    def restore(self, arrays: Mapping[str, Array], inserted: int) -> None:
        self.inserted = inserted
        for name, array in self.arrays().items():
            array[:] = arrays[name]
        self._tree.assign(np.arange(len(self)), arrays["priority"])
        self._top_priority = float(self._tree.leaves.max()) or 1.0
