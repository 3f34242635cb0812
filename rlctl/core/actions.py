"""Converting between an env's own actions and masks, and rlctl's: one number for each head, and one flat mask.

`GameSpec.action_space` describes the env's space as plain data. Its `kind` is one of:

- `choice`, `choices`, `switches`: a Discrete, a MultiDiscrete and a MultiBinary. `starts` has each head's first number.
- `axes`: a Box, with an analog head for each element. All but `choice` have a `shape`. `dtype` may be absent.
- `keyed`: a Dict, whose keys are sorted, or a Tuple, as `dict` says. Its `parts` are descriptions, each with its `key`.
- `by seat`: a Discrete whose `sizes` differ by seat.

If seats' spaces differ in any other way, the space is a Tuple of the distinct ones, and `part_by_seat` says which
part is a seat's own. On the other parts' heads, the seat's mask allows only the idle option.

The discrete parts' heads come first, in the order of the parts, and then the analog parts' heads.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rlctl.core.arrays import Array, Flags
from rlctl.core.axes import AxisMap
from rlctl.core.spaces import Description
from rlctl.core.spec import GameSpec

MAX_EXACT_INTEGER = 2**53  # A float64 holds every integer up to this.

KeyPath = tuple[int | str, ...]  # The keys that lead to a part of an action or an observation.


class Part(NamedTuple):
    """One array or number of an env's action."""

    path: KeyPath
    kind: str
    heads: slice
    shape: tuple[int, ...] | None  # None for a Discrete, whose action is a plain number.
    dtype: np.dtype[Any]

    @property
    def name(self) -> str:
        return "action" + "".join(f"[{key!r}]" for key in self.path)


def leaves(space: Description, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Description]]:
    if space["kind"] != "keyed":
        yield path, space
    for part in space.get("parts", ()):
        yield from leaves(part, (*path, part["key"]))


def _space_of(spec: GameSpec) -> Description:
    """Also for a spec that has no `action_space`: its action is a number, or an array with a number for each head."""
    if spec.action_space and spec.action_space["kind"] != "by seat":
        return spec.action_space
    starts = [spec.action_start] * len(spec.discrete_heads)
    discrete: Description = {"kind": "choice", "starts": starts}
    if len(starts) > 1:
        discrete = {"kind": "choices", "shape": [len(starts)], "starts": starts}
    analog = {"kind": "axes", "shape": [len(spec.axes)], "dtype": "float64"}
    if starts and spec.axes:
        return {"kind": "keyed", "dict": False, "parts": [discrete | {"key": 0}, analog | {"key": 1}]}
    return discrete if starts else analog


class Actions:
    """Converts both ways, from the spec alone. Raises ValueError for an action or a mask that the game cannot have."""

    def __init__(self, spec: GameSpec) -> None:
        self._space = _space_of(spec)
        self._heads = spec.discrete_heads
        self.sizes = [head.size for head in self._heads]
        self.offsets = spec.head_offsets
        self.axis_map = AxisMap(spec.axes)
        self.parts: list[Part] = []
        self.starts: list[int] = []  # For each head, the env's number for option 0. It is 0 for an analog head.
        for path, leaf in sorted(leaves(self._space), key=lambda item: item[1]["kind"] == "axes"):
            first = len(self.starts)
            self.starts += leaf.get("starts") or [0] * math.prod(leaf["shape"])
            shape = tuple(leaf["shape"]) if "shape" in leaf else None
            dtype = np.dtype(leaf.get("dtype", "int64"))
            self.parts.append(Part(path, leaf["kind"], slice(first, len(self.starts)), shape, dtype))
        self.is_one_discrete = self._space["kind"] == "choice"
        self.is_keyed = self._space["kind"] == "keyed"
        self._discrete_parts = [part for part in self.parts if part.kind != "axes"]
        self._start_arrays = {part.path: np.array(self.starts[part.heads], part.dtype) for part in self._discrete_parts}
        # Each head's range, [heads]. It is finite, since even an axis with no bound must fit the env's type.
        largest = np.array([_largest(part.dtype) for part in self.parts for _ in self.starts[part.heads]])
        self._lowest = np.maximum([*[0] * len(self.sizes), *self.axis_map.low], -largest)
        self._highest = np.minimum([*(size - 1 for size in self.sizes), *self.axis_map.high], largest)
        self._choices_by_seat = (spec.action_space or {}).get("sizes", [spec.choices] * spec.seats)
        self._part_by_seat: list[int] = self._space.get("part_by_seat", [])
        self.differ_by_seat = bool(self._part_by_seat) or "sizes" in (spec.action_space or {})
        self.all_legal = list(map(self._own_options, range(spec.seats)))  # By seat: its mask if the env gives none.
        self._idle = spec.idle_action.tolist()

    def _own_options(self, seat: int) -> Flags:
        own: Flags = np.arange(self.offsets[-1]) < self._choices_by_seat[seat]
        for part in self._discrete_parts if self._part_by_seat else ():
            if part.path[0] != self._part_by_seat[seat]:
                own[self._span(part)] = False
                own[[self.offsets[h] + self._heads[h].idle for h in range(part.heads.start, part.heads.stop)]] = True
        return own

    def of_seat(self, whole: Any, seat: int) -> Any:
        """A seat's own part of an action, or of a script's mask."""
        return whole[self._part_by_seat[seat]] if self._part_by_seat else whole

    def from_seat(self, action: Any, seat: int) -> list[Any]:
        """`from_env` for an action of the seat's own space."""
        if not self._part_by_seat:
            return self.from_env(action)
        whole = list(self.to_env(self._idle))
        whole[self._part_by_seat[seat]] = action
        return self.from_env(whole)

    def to_env(self, options: Sequence[Any]) -> Any:
        """The env's own action, given the number on each head."""
        if self.is_one_discrete:
            return options[0] + self.starts[0]
        if not self.is_keyed:
            return self._array(self.parts[0], np.array([options]))[0, ...]
        return self.to_env_each(np.array([options]))[0]

    def to_env_batch(self, options: Array) -> Any:
        """From [rows, heads] to the action of a vector env: each of its arrays has a leading axis for the rows."""
        if not self.is_keyed:
            return self._array(self.parts[0], options)
        return self.nested({part.path: self._array(part, options) for part in self.parts}.__getitem__)

    def to_env_each(self, options: Array) -> list[Any]:
        """From [rows, heads] to an action for each row."""
        if self.is_one_discrete:
            numbers: list[int] = (options + self.starts[0] if self.starts[0] else options).ravel().tolist()
            return numbers
        return _zipped(self._space, {part.path: _rows(part, self._array(part, options)) for part in self.parts}, ())

    def _array(self, part: Part, options: Array) -> Array:
        """One part of the actions, [rows, *shape]. It is a new array, so the env may change it."""
        if part.kind == "axes":
            array = self.axis_values(part, options)
        else:  # The starts are added in the env's type, since a float64 would round large ones.
            array = options[:, part.heads].astype(part.dtype) + self._start_arrays[part.path]
        return array.reshape(len(options), *part.shape or ())

    def axis_values(self, part: Part, options: Array) -> Array:
        """From [..., heads] to an analog part's values, in the env's type.

        They are clipped, since a network's float32 may round a value at a bound to one just beyond it.
        """
        values = np.minimum(np.maximum(options[..., part.heads], self._lowest[part.heads]), self._highest[part.heads])
        if np.isnan(values).any():
            raise ValueError(f"{part.name} is NaN")
        typed: Array = (values if part.dtype.kind == "f" else values.round()).astype(part.dtype)
        return typed

    def in_range(self, options: Array) -> Flags:
        """Which of the numbers, [..., heads], their heads can have. NaN and infinity are in no head's range."""
        allowed: Flags = (options >= self._lowest) & (options <= self._highest)
        if options.dtype.kind == "f":
            discrete = options[..., : len(self.sizes)]
            allowed[..., : len(self.sizes)] &= discrete == discrete.round()
        return allowed

    def nested(self, value_at: Callable[[KeyPath], Any]) -> Any:
        """Dicts and tuples in the form of the env's action, with `value_at` of each part's path."""
        return _zipped(self._space, {part.path: [value_at(part.path)] for part in self.parts}, ())[0]

    def from_env(self, action: Any) -> list[Any]:
        """The number on each head, given the env's own action."""
        if self.is_keyed:
            _check_keys(self._space, action, "action")
        numbers: list[Any] = []
        for part in self.parts:
            given = _member(action, part.path)
            numbers += self._values(part, given) if part.kind == "axes" else self._options(part, given)
        return numbers

    def _options(self, part: Part, action: Any) -> list[int]:
        given = np.asarray(action)
        if given.dtype.kind == "f":  # numpy makes floats of a list of integers that are not all int64.
            given = np.asarray(action, object)
        numbers = given.ravel().tolist()
        sizes = self.sizes[part.heads]
        if len(numbers) == len(sizes) and all(isinstance(number, int) for number in numbers):
            options = [number - start for number, start in zip(numbers, self.starts[part.heads], strict=True)]
            if all(0 <= option < size for option, size in zip(options, sizes, strict=True)):
                return options
        raise ValueError(f"{f'{part.name} = ' if part.path else ''}{action!r} is not in the action space")

    def _values(self, part: Part, action: Any) -> list[float]:
        given = np.asarray(action)
        count = part.heads.stop - part.heads.start
        if given.dtype.kind not in "biuf" or given.size != count:
            raise ValueError(f"{part.name} should be {count} number{'s' * (count > 1)}, not {action!r:.80}")
        if given.squeeze().ndim > 1 and given.squeeze().shape != np.empty(part.shape or ()).squeeze().shape:
            raise ValueError(f"{part.name} should have the shape {part.shape}, not {given.shape}")
        with np.errstate(over="ignore"):  # The bounds have the env's precision, so the values are compared in that.
            rounded = given.astype(part.dtype) if part.dtype.kind == "f" else given
            values = rounded.astype(np.float64).ravel()
        if not _fits_float64(part.dtype):  # Its bounds were rounded inwards, and a value at one may round outwards.
            clipped = values.clip(self._lowest[part.heads], self._highest[part.heads])
            is_rounded = np.isfinite(values) & (np.nextafter(values, clipped) == clipped)
            values = np.where(
                is_rounded & (part.dtype.kind == "f" or abs(values) >= MAX_EXACT_INTEGER), clipped, values
            )
        numbers: list[float] = values.tolist()
        for index, value in enumerate(numbers):
            name = part.name + f"[{index}]" * (count > 1)
            self.check_value(part.heads.start + index, value, name)
            if part.dtype.kind != "f" and not value.is_integer():
                raise ValueError(f"{name} is {value:.9g}, and should be a whole number")
        return numbers

    def check_value(self, head: int, value: float, name: str) -> None:
        """Refuse a value that the analog head numbered `head` cannot have. Messages call the head `name`."""
        axis = head - len(self._heads)
        low = self.axis_map.low[axis]
        high = self.axis_map.high[axis]
        if not math.isfinite(value):
            raise ValueError(f"{name} is {'NaN' if math.isnan(value) else 'infinite'}")
        if not low <= value <= high:
            raise ValueError(f"{name} is {value:.9g}, which is outside its bounds, {low:.7g} to {high:.7g}")

    def legal(self, options: Sequence[Any], mask: Flags) -> bool:
        return all(mask[offset + int(option)] for offset, option in zip(self.offsets[:-1], options, strict=False))

    def replace_illegal(self, options: list[Any], mask: Flags) -> list[Any]:
        """Replace each head's illegal option, in place, by its idle option, or else by its first legal one.

        An option that was legal when it was chosen may be illegal when it lands, or while it is held.
        """
        for index, (head, start) in enumerate(zip(self._heads, self.offsets, strict=False)):
            if not mask[start + int(options[index])]:
                options[index] = head.idle if mask[start + head.idle] else int(mask[start:][: head.size].argmax())
        return options

    def mask_for_script(self, mask: Flags) -> Any:
        """A copy of a flat mask. For a Dict or a Tuple it has that form, with a flat mask or None for each part."""
        if not self.is_keyed:
            return mask.copy()
        return self.nested({part.path: mask[self._span(part)].copy() for part in self._discrete_parts}.get)

    def read_mask(self, given: Any, seat: int, out: Flags) -> None:
        """Fill `out` from an env's mask, which has a flag for each option, flat or by head. None allows them all.

        For MultiBinary the mask may have a value for each switch. Booleans say which may be on. Numbers are as
        Gymnasium samples them: 0 for off, 1 for on, and 2 for either.
        """
        choices = self._choices_by_seat[seat]
        if given is None:
            out[:] = self.all_legal[seat]
        elif self.is_one_discrete and type(given) is np.ndarray and given.shape == out.shape == (choices,):
            out[...] = given  # The commonest case, in a third of the time.
        elif self._part_by_seat:
            parts = range(len(self._space["parts"]))
            self._read_keyed_mask([given if part == self._part_by_seat[seat] else None for part in parts], out)
            out &= self.all_legal[seat]
        elif self.is_keyed:
            self._read_keyed_mask(given, out)
        elif choices:
            out[choices:] = False
            _read_part_mask(self.parts[0], given, out[:choices])

    def _read_keyed_mask(self, given: Any, out: Flags) -> None:
        """The mask has the action's form, and may leave parts out. A flat one will do where its order is certain."""
        parts = self._discrete_parts
        is_flat = not isinstance(given, Mapping) and all(isinstance(flag, int | float | np.generic) for flag in given)
        if not is_flat:
            _check_keys(self._space, given, "action mask", optional=True)
            for part in parts:
                part_mask = _member(given, part.path)
                if part_mask is None:
                    out[self._span(part)] = True
                else:
                    _read_part_mask(part, part_mask, out[self._span(part)])
        elif len(parts) > 1 and any(isinstance(key, str) for part in parts for key in part.path):
            names = " and ".join(part.name for part in parts)
            raise ValueError(f"a flat action mask does not say in which order {names} come; give a dict of masks")
        elif parts:
            _read_part_mask(parts[0] if len(parts) == 1 else parts[0]._replace(kind="choices", path=()), given, out)

    def _span(self, part: Part) -> slice:
        """Where a discrete part's options lie in a mask."""
        return slice(self.offsets[part.heads.start], self.offsets[part.heads.stop])

    def allows_no_action(self, mask: Flags) -> bool:
        """Whether some discrete head has no legal option."""
        if len(self.sizes) == 1:
            return True not in mask.tobytes()  # For a small mask, this is several times as fast as `any`.
        return bool(self.sizes) and not np.logical_or.reduceat(mask, self.offsets[:-1]).all()


def _fits_float64(dtype: np.dtype[Any]) -> bool:
    return dtype.itemsize <= (8 if dtype.kind == "f" else 4)


def _largest(dtype: np.dtype[Any]) -> float:
    """The largest finite value that both `dtype` and a float64 hold. An integer's head has bounds of its own."""
    return float(np.finfo(dtype if dtype.kind == "f" and _fits_float64(dtype) else np.float64).max)


def _rows(part: Part, array: Array) -> list[Any]:
    if part.shape is None:
        return list(array.tolist())
    return list(array) if part.shape else [array[row, ...] for row in range(len(array))]


def _zipped(space: Description, rows_by_path: Mapping[KeyPath, list[Any]], path: KeyPath) -> list[Any]:
    """From each part's rows to rows that are dicts and tuples of the parts."""
    if space["kind"] != "keyed":
        return rows_by_path[path]
    keys = [part["key"] for part in space["parts"]]
    rows = zip(*(_zipped(part, rows_by_path, (*path, part["key"])) for part in space["parts"]), strict=True)
    return [dict(zip(keys, row, strict=False)) for row in rows] if space["dict"] else list(rows)


def _member(holder: Any, path: KeyPath) -> Any:
    for key in path:
        if holder is not None:
            holder = holder.get(key) if isinstance(holder, Mapping) else holder[key]
    return holder


def _check_keys(space: Description, given: Any, name: str, optional: bool = False) -> None:
    """Refuse what does not have the form of a Dict or a Tuple. With `optional`, parts may be missing or None."""
    if space["kind"] != "keyed" or (optional and given is None):
        return
    keys = [part["key"] for part in space["parts"]]
    if not space["dict"]:
        if not isinstance(given, tuple | list) or len(given) != len(keys):
            raise ValueError(f"{name} should be a tuple of {len(keys)} parts, not {given!r:.80}")
    elif not isinstance(given, Mapping) or given.keys() - keys or (keys - given.keys() and not optional):
        wanted = f"{'any of ' if optional else ''}the keys {', '.join(map(repr, keys))}"
        raise ValueError(f"{name} should be a dict with {wanted}, not {given!r:.80}")
    for key, part in zip(keys, space["parts"], strict=True):
        _check_keys(part, _member(given, (key,)), f"{name}[{key!r}]", optional)


def _read_part_mask(part: Part, given: Any, out: Flags) -> None:
    flags = np.asarray(given).ravel() if part.kind == "choice" else _joined(given)
    if part.kind == "switches" and 2 * len(flags) == len(out):
        out[0::2] = flags.dtype == np.bool_ or flags != 1  # Which switches may be off.
        out[1::2] = flags  # Which may be on.
    elif len(flags) == len(out):
        out[:] = flags
    else:
        name = f"the mask of {part.name}" if part.path else "an action mask"
        raise ValueError(f"{name} has {len(flags)} values, and there are {len(out)} options")


def _joined(parts: Any) -> Array:
    if isinstance(parts, tuple | list):
        return np.concatenate([_joined(part) for part in parts])
    return np.ravel(parts)
