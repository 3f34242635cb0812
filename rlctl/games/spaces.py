"""An adapted game's observation space as plain data, and the one way that its observations become arrays.

Training and `rlctl.load` both encode from the stored description, so they cannot disagree on the layout.
"""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from rlctl.arrays import Array
from rlctl.errors import RlctlError

if TYPE_CHECKING:
    from gymnasium import Space

Description = dict[str, Any]


def describe(space: "Space[Any]") -> Description:
    from gymnasium import spaces

    if isinstance(space, spaces.Box):
        return {"kind": "bytes" if space.dtype == np.uint8 else "numbers", "size": math.prod(space.shape)}
    if isinstance(space, spaces.MultiBinary):
        return {"kind": "flags", "size": math.prod(space.shape)}
    if isinstance(space, spaces.Discrete):
        return {"kind": "one-hot", "size": int(space.n), "start": int(space.start)}
    if isinstance(space, spaces.MultiDiscrete):
        each = zip(space.nvec.flat, space.start.flat, strict=True)
        return _compound("array", enumerate(spaces.Discrete(size, start=start) for size, start in each))
    if isinstance(space, spaces.Tuple):
        return _compound("keyed", enumerate(space.spaces))
    if isinstance(space, spaces.Dict):
        return _compound("keyed", sorted(space.spaces.items()))
    raise RlctlError(f"observations of type {type(space).__name__} are not supported")


def _compound(kind: str, members: Iterable[tuple[int | str, "Space[Any]"]]) -> Description:
    parts = [describe(space) | {"key": key} for key, space in members]
    return {"kind": kind, "size": sum(part["size"] for part in parts), "parts": parts}


def leaf_kinds(description: Description) -> Iterator[str]:
    if "parts" not in description:
        yield description["kind"]
    for part in description.get("parts", ()):
        yield from leaf_kinds(part)


def encode(description: Description, observation: Any, out: Array) -> None:
    """Write `observation` into the flat array `out`. Raises ValueError if it is not of the described space."""
    kind = description["kind"]
    if kind == "one-hot":
        index = int(observation) - description["start"]
        if not 0 <= index < len(out):
            raise ValueError(f"the observation {observation} is outside its Discrete space")
        out[:] = 0
        out[index] = 1
    elif "parts" in description:
        members = np.ravel(observation) if kind == "array" else observation
        start = 0
        for part in description["parts"]:
            encode(part, members[part["key"]], out[start : start + part["size"]])
            start += part["size"]
    else:
        out[:] = np.asarray(observation).reshape(len(out))


def mask_in(*places: Any) -> Any:
    """Games put their mask in the observation or in the info, if they have one."""
    for place in places:
        if isinstance(place, dict) and "action_mask" in place:
            return place["action_mask"]
    return None
