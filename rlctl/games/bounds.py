"""Whether an observation is in its space, in the ways that matter to training. Its exact type does not."""

from typing import Any

import numpy as np
from gymnasium import Space, spaces

SLACK = 1e-5  # For rounding, as between float64 and float32.


def outside(space: Space[Any], value: Any, place: str = "observation") -> str | None:
    """What is wrong with `value`, if anything. NaN is left to the caller."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            try:
                member = value[key]
            except (LookupError, TypeError):
                return f"{place} has no [{key!r}]"
            if wrong := outside(part, member, f"{place}[{key!r}]"):
                return wrong
        return None
    try:
        values = np.asarray(value, np.float64)
    except (TypeError, ValueError):
        return f"{place} is a {type(value).__name__}, where its space has numbers"
    if values.shape != space.shape and (values.size > 1 or values.size != np.prod(space.shape or ())):
        return f"{place} has the shape {values.shape}, and its space {space.shape}"
    values = values.reshape(space.shape or ())
    low, high = (np.broadcast_to(np.asarray(end, np.float64), values.shape) for end in _ends(space))
    whole = np.dtype(space.dtype).kind != "f"
    slack = 0 if whole else SLACK * (1 + abs(np.nan_to_num(values)))
    wrong_ones = (values < low - slack) | (values > high + slack) | (whole and np.floor(values) < values)
    if not wrong_ones.any():
        return None
    at = np.unravel_index(wrong_ones.argmax(), values.shape)
    has = f"{'whole numbers ' * whole}from {low[at]:g} to {high[at]:g}"
    return f"{place}{list(map(int, at)) or ''} is {values[at]:g}, and its space has {has if whole else f'values {has}'}"


def _ends(space: Space[Any]) -> tuple[Any, Any]:
    if isinstance(space, spaces.Box):
        return space.low, space.high
    if isinstance(space, spaces.Discrete):
        return space.start, space.start + space.n - 1
    if isinstance(space, spaces.MultiDiscrete):
        return space.start, space.start + space.nvec - 1
    return 0, 1
