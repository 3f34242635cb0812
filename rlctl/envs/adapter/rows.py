"""Quick ways to encode the commonest observations: an array, or a Dict of arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rlctl.core import spaces
from rlctl.core.arrays import Array, Flags

ARRAY_KINDS = ("numbers", "bytes", "flags")


class Row:
    """One seat's part of a Game's arrays. It keeps views, since slicing anew would cost more than the copying."""

    def __init__(self, space: spaces.Description, seat: int, observation: Array, mask: Flags) -> None:
        self.observation = observation
        self.mask = mask
        span, own_space = spaces.seat_part(space, seat)
        self._seat_flag = seat - space["parts"][-1]["size"] if space["kind"] == "by seat" else None
        self._views = _views(own_space, observation[span])

    def write(self, observation: Any) -> bool:
        """Do what `spaces.encode` does, and return True; or return False if this observation needs that function."""
        try:
            for key, shape, view in self._views:
                part = observation if key is None else observation[key]
                if part.shape != shape:
                    return False
                view[...] = part
        except (AttributeError, ValueError, TypeError, LookupError):
            return False
        if self._seat_flag is not None:
            self.observation[self._seat_flag] = 1
        return bool(self._views)


class RowBatch:
    """Collects observations that are each one array, and writes them all at once, which is quicker still."""

    def __init__(self, space: spaces.Description, agents: Sequence[Any]) -> None:
        self._span, own_space = spaces.seat_part(space, 0)
        seats_alike = all(spaces.seat_part(space, seat)[0] == self._span for seat in range(len(agents)))
        applies = seats_alike and own_space["kind"] in ARRAY_KINDS
        self._shape = tuple(own_space["shape"]) if applies else None
        self._dtype = np.dtype(own_space.get("dtype"))
        self._agents = agents
        self._instances: list[int] = []
        self._bytes: list[bytes] = []  # Copies, since envs may share the array that they observe into.

    def add(self, instance: int, observations: Mapping[Any, Any]) -> bool:
        """Take every agent's observation and return True, or else take none."""
        copies = []
        for agent in self._agents:
            observation = observations.get(agent)
            if type(observation) is not np.ndarray or observation.dtype is not self._dtype:
                return False
            if observation.shape != self._shape:
                return False
            copies.append(observation.tobytes())
        self._instances.append(instance)
        self._bytes += copies
        return True

    def flush(self, out: Array) -> None:
        """`out` is `Game.observation`. A seat's one-hot number stays as it is."""
        if self._instances:
            values = np.frombuffer(b"".join(self._bytes), self._dtype)
            out[self._instances, :, self._span] = values.reshape(len(self._instances), len(self._agents), -1)
            self._instances = []
            self._bytes = []


def _views(space: spaces.Description, flat: Array) -> list[tuple[Any, tuple[int, ...], Array]]:
    """Each array's key, shape and place in `flat`. The list is empty for any other kind of space."""
    parts = space["parts"] if space["kind"] == "keyed" else [space]
    if not all(part["kind"] in ARRAY_KINDS for part in parts):
        return []
    return [
        (part.get("key"), tuple(part["shape"]), flat[start : start + part["size"]].reshape(part["shape"]))
        for start, part in spaces.leaves(space)
    ]
