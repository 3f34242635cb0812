"""A game's observation space as plain data, and how its observations are encoded as flat arrays.

Training and `rlctl.load` both encode from the stored description, so they cannot disagree on the layout.

A description has a `kind`, and the `size` of its flat encoding:

- `numbers`, `bytes`, `flags`: an array, as from a Box or a MultiBinary. It has a `shape` and a `dtype`, and `bounds` if
  they are small. `any_shape` stands in for a shape that is not known.
- `one-hot`: a Discrete, whose first value is `start`.
- `keyed`, `array`: a Dict or a Tuple, and a MultiDiscrete. Their `parts` are descriptions, each with its `key`.
- `counts` and `by seat`: see the functions of those names.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from rlctl.core.arrays import Array, Indices

Description = dict[str, Any]
Item = TypeVar("Item")


def counts(ranges: Sequence[tuple[int, int]], ascending: int = 0) -> Description:
    """Whole numbers, each in its inclusive range. The first `ascending` of them share a range, and are sorted."""
    return {"kind": "counts", "size": len(ranges), "ranges": [list(ends) for ends in ranges], "ascending": ascending}


def by_seat(descriptions: list[Description]) -> Description:
    """An observation followed by its seat, one-hot. Each distinct space has its own part of the array.

    `part_by_seat` is left out if there is one part for all seats, or one for each.
    """
    observations, index = distinct(descriptions)
    parts = [*observations, {"kind": "one-hot", "size": len(descriptions), "start": 0}]
    description = {"kind": "by seat", "size": sum(part["size"] for part in parts), "parts": parts}
    return description | {"part_by_seat": index} if 1 < len(observations) < len(descriptions) else description


def distinct(items: Sequence[Item]) -> tuple[list[Item], list[int]]:
    """The different items in the order in which they first come, and each item's place among those."""
    different: list[Item] = []
    for item in items:
        if item not in different:
            different.append(item)
    return different, [different.index(item) for item in items]


def part_index(description: Description, seat: int) -> int:
    """Which of the parts of a `by seat` space the seat observes."""
    if "part_by_seat" in description:
        return int(description["part_by_seat"][seat])
    return min(seat, len(description["parts"]) - 2)


def seat_part(description: Description, seat: int) -> tuple[slice, Description]:
    """Where a seat's own observation lies in the flat array, and its description."""
    if description["kind"] != "by seat":
        return slice(None), description
    parts = description["parts"][: part_index(description, seat) + 1]
    start = sum(part["size"] for part in parts[:-1])
    return slice(start, start + parts[-1]["size"]), parts[-1]


def leaves(description: Description, start: int = 0) -> Iterator[tuple[int, Description]]:
    """The descriptions that have no parts, each with its start in the flat array."""
    if "parts" not in description:
        yield start, description
    for part in description.get("parts", ()):
        yield from leaves(part, start)
        start += part["size"]


def is_flags(leaf: Description) -> bool:
    """Whether the leaf's values are all 0 or 1."""
    integers = leaf.get("dtype", "").startswith(("bool", "int", "uint"))
    return leaf["kind"] in ("flags", "one-hot") or (integers and leaf.get("bounds") == [0, 1])


def needs_float64(leaf: Description) -> bool:
    """Whether float32 could round away the differences between the leaf's values."""
    dtype = leaf.get("dtype", "")
    wide_integers = dtype in ("int32", "uint32", "int64", "uint64") and "bounds" not in leaf
    return leaf["kind"] == "numbers" and (dtype == "float64" or wide_integers)


def differences(one: Any, other: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    """Each path at which two descriptions differ in their encoding, with its two values."""
    if isinstance(one, dict) and isinstance(other, dict):
        keys = (one.keys() | other.keys()) - {"dtype", "bounds"}
        if "any_shape" in keys:
            keys -= {"any_shape", "shape"}
        for key in sorted(keys):
            yield from differences(one.get(key), other.get(key), f"{path}.{key}")
    elif isinstance(one, list) and isinstance(other, list):
        if len(one) != len(other):
            yield f"the length of {path}", len(one), len(other)
        for index, pair in enumerate(zip(one, other, strict=False)):
            yield from differences(*pair, f"{path}[{index}]")
    elif one != other:
        yield path, one, other


def decode(description: Description, flat: Array) -> Any:
    """The observation that was encoded as `flat`."""
    kind = description["kind"]
    if kind == "by seat":
        seats = description["parts"][-1]["size"]
        span, part = seat_part(description, seat=int(flat[-seats:].argmax()))
        return decode(part, flat[span])
    if kind == "one-hot":
        return int(flat.argmax()) + description["start"]
    if "parts" in description:
        parts = description["parts"]
        pieces = np.split(flat, np.cumsum([part["size"] for part in parts[:-1]], dtype=int))
        members = {part["key"]: decode(part, piece) for part, piece in zip(parts, pieces, strict=True)}
        if kind == "keyed":
            return tuple(members.values()) if list(members) == list(range(len(parts))) else members
        flat = np.array(list(members.values()))
    return flat.astype(description.get("dtype", flat.dtype)).reshape(description.get("shape", -1))


def encode(description: Description, observation: Any, out: Array, seat: int = 0) -> None:
    """Write `observation` into the flat array `out`. Raises ValueError if it is not of the described space."""
    kind = description["kind"]
    if kind == "one-hot":
        index = int(observation.item() if isinstance(observation, np.ndarray) else observation) - description["start"]
        if not 0 <= index < len(out):
            raise ValueError(f"the observation {observation} is outside its Discrete space")
        out[:] = 0
        out[index] = 1
    elif kind == "counts":
        values = np.hstack(observation).reshape(len(out))
        low, high = np.transpose(description["ranges"])
        in_range = ((low <= values) & (values <= high)).all()
        if not in_range or (np.diff(values[: description["ascending"]].astype(int)) < 0).any():
            raise ValueError(f"the observation {values.tolist()} cannot occur")
        out[:] = values
    elif kind == "by seat":
        seats = description["parts"][-1]["size"]
        span, part = seat_part(description, seat)
        out[:] = 0
        out[seat - seats] = 1
        encode(part, observation, out[span])
    elif "parts" in description:
        members = np.ravel(observation) if kind == "array" else observation
        start = 0
        for part in description["parts"]:
            encode(part, members[part["key"]], out[start : start + part["size"]])
            start += part["size"]
    else:
        out[:] = np.asarray(observation).reshape(len(out))


def count_states(description: Description | None) -> int:
    """How many observations there are; 0 if they are not discrete."""
    return math.prod(states for states, _ in _digits(description)) if description else 0


def state_terms(description: Description) -> Indices:
    """Numbers the states of a discrete space from 0: the encoded observation `x` is state `sum(terms[i, x[i]])`."""
    columns = []
    stride = 1
    for states, terms in _digits(description):
        columns += [[stride * term for term in by_value] for by_value in terms]
        stride *= states
    widest = max(map(len, columns))
    return np.array([column + [0] * (widest - len(column)) for column in columns], np.int64)


def _digits(description: Description) -> Iterator[tuple[int, list[list[int]]]]:
    """A state's number is in mixed radix. For each digit: its base, and what it gains by [index, value] of its span."""
    kind = description["kind"]
    size = description["size"]
    if description.get("key") == "action_mask":  # A mask is left out: each of its flags would double the states.
        yield 1, [[0]] * size
    elif "parts" in description:
        for part in description["parts"]:
            yield from _digits(part)
    elif kind == "one-hot":
        yield size, [[0, index] for index in range(size)]
    elif kind == "flags":
        yield from [(2, [[0, 1]])] * size
    elif kind == "counts":
        ranges = description["ranges"]
        ascending = description["ascending"]
        sorted_group = [(ranges[0], ascending)] if ascending else []
        for (low, high), length in sorted_group + [(ends, 1) for ends in ranges[ascending:]]:
            # Sorted values are ranked in the combinatorial number system. A single value is its own rank.
            ranks = [[math.comb(value + i, i + 1) for value in range(high - low + 1)] for i in range(length)]
            yield math.comb(high - low + length, length), [[0] * low + by_value for by_value in ranks]
    else:
        yield 0, []


def mask_in(*holders: Any) -> Any:
    """The first `action_mask` among these, or None. Envs put theirs in the observation or in the info."""
    for holder in holders:
        if isinstance(holder, dict) and "action_mask" in holder:
            return holder["action_mask"]
    return None
