"""Describing Gymnasium's action spaces as a GameSpec's heads, and as the plain data that `rlctl.core.actions` reads."""

import math
from collections.abc import Sequence
from typing import Any

from gymnasium import Space, spaces

from rlctl.core.actions import KeyPath
from rlctl.core.errors import RlctlError
from rlctl.core.spaces import Description, distinct
from rlctl.core.spec import Axis, Head
from rlctl.envs.adapter.gymnasium_spaces import children, dotted

MAX_HEADS = 64  # Discrete ones.
MAX_CHOICES = 2**15
MAX_AXES = 256
MAX_WHOLE_OPTIONS = 32  # A Box of integers with no more values than this for each element is a MultiDiscrete.


def describe_actions(name: str, by_seat: Sequence[Space[Any]]) -> dict[str, Any]:
    """The fields of a GameSpec that stand for the seats' action spaces."""
    discrete = [space for space in by_seat if isinstance(space, spaces.Discrete)]
    if len(discrete) == len(by_seat) and len({int(space.start) for space in discrete}) == 1:
        heads, fields = _describe_discrete(discrete)
    else:
        described, part_by_seat = distinct([_describe(name, space, ()) for space in by_seat])
        heads, description = described[0]
        if len(described) > 1:
            parts = [by_seat[part_by_seat.index(part)] for part in range(len(described))]
            heads, description = _describe(name, spaces.Tuple(parts), ())
            description["part_by_seat"] = part_by_seat
        fields = {"action_space": description}
    sizes = [head.size for head in heads if not head.axis]
    if len(sizes) > MAX_HEADS or sum(sizes) > MAX_CHOICES:
        raise RlctlError(
            f"an action of {name} has {len(sizes):,} parts with {sum(sizes):,} options in all; "
            f"the limits are {MAX_HEADS} and {MAX_CHOICES:,}"
        )
    if len(heads) - len(sizes) > MAX_AXES:
        raise _too_many_axes(name, len(heads) - len(sizes))
    return fields | {"heads": tuple(sorted(heads, key=lambda head: head.axis is not None))}


def _too_many_axes(name: str, count: int) -> RlctlError:
    return RlctlError(f"an action of {name} has {count:,} values in Boxes; the limit is {MAX_AXES}")


def _describe_discrete(by_seat: Sequence[Any]) -> tuple[list[Head], dict[str, Any]]:
    """The heads, and the spec's other fields. There is one head, as large as the largest seat's space."""
    sizes = [int(space.n) for space in by_seat]
    fields: dict[str, Any] = {"action_start": int(by_seat[0].start)}
    if min(sizes) < max(sizes):
        fields["action_space"] = {"kind": "by seat", "sizes": sizes}
    return [Head(size=max(sizes))], fields


def _describe(name: str, space: Space[Any], path: KeyPath) -> tuple[list[Head], Description]:
    """The space's heads, in the order of its parts, and its description."""
    where = "action" + "".join(f"[{key!r}]" for key in path)
    stem = dotted(path) if path and isinstance(path[0], str) else where
    if isinstance(space, spaces.Dict | spaces.Tuple):
        heads, description = _describe_keyed(name, space, path)
    elif isinstance(space, spaces.Discrete):
        heads = [Head(name=stem, size=int(space.n))]
        description = {"kind": "choice", "starts": [int(space.start)], "dtype": str(space.dtype)}
    elif isinstance(space, spaces.Box | spaces.MultiDiscrete | spaces.MultiBinary):
        if isinstance(space, spaces.Box) and math.prod(space.shape) > MAX_AXES:
            raise _too_many_axes(name, math.prod(space.shape))
        fields, description = _describe_array(space, f"{name}: its {where}")
        names = [stem] if len(fields) == 1 else [f"{stem}[{index}]" for index in range(len(fields))]
        heads = [Head(name=head_name, **head) for head_name, head in zip(names, fields, strict=True)]
    else:
        raise RlctlError(
            f"{name}: its {where} is a {type(space).__name__}, and rlctl needs a Box, Discrete, MultiDiscrete or "
            "MultiBinary, or a Dict or a Tuple of those; map one of them to it in a wrapper, "
            "such as gymnasium.wrappers.TransformAction"
        )
    if not heads:
        raise RlctlError(f"{name}: its {where} is empty")
    return heads, description


def _describe_keyed(
    name: str, space: "spaces.Dict | spaces.Tuple[Any]", path: KeyPath
) -> tuple[list[Head], Description]:
    is_dict = isinstance(space, spaces.Dict)
    members = list(children(space))
    if not all(type(key) is int or isinstance(key, str) for key, _ in members):
        raise RlctlError(f"{name}: the keys of its actions should be text, not {[key for key, _ in members]!r:.80}")
    heads = []
    parts = []
    for key, member in sorted(members, key=lambda item: str(item[0])) if is_dict else members:
        member_heads, part = _describe(name, member, (*path, key))
        heads += member_heads
        parts.append(part | {"key": key})
    return heads, {"kind": "keyed", "dict": is_dict, "parts": parts}


def _describe_array(space: Any, subject: str) -> tuple[list[dict[str, Any]], Description]:
    """Each element's head, as fields without a name, and the description. Errors begin with `subject`."""
    layout = {"shape": list(space.shape), "dtype": str(space.dtype)}
    if isinstance(space, spaces.MultiBinary):
        count = math.prod(space.shape)
        return [{"size": 2}] * count, {"kind": "switches", **layout, "starts": [0] * count}
    if isinstance(space, spaces.MultiDiscrete):
        heads = [{"size": size} for size in space.nvec.ravel().tolist()]
        return heads, {"kind": "choices", **layout, "starts": space.start.ravel().tolist()}
    bounds = list(zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True))
    if space.dtype.kind != "f" and all(high - low < MAX_WHOLE_OPTIONS for low, high in bounds):
        heads = [{"size": high - low + 1, "idle": min(max(0, low), high) - low} for low, high in bounds]
        return heads, {"kind": "choices", **layout, "starts": [int(low) for low, _ in bounds]}
    return [{"axis": _axis(low, high, subject)} for low, high in bounds], {"kind": "axes", **layout}


def _axis(low: Any, high: Any, subject: str) -> Axis:
    """A bound that a float64 cannot hold, such as the largest int64, is rounded inwards."""
    inner_low = math.nextafter(float(low), math.inf) if float(low) < low else float(low)
    inner_high = math.nextafter(float(high), -math.inf) if float(high) > high else float(high)
    if not inner_low <= inner_high or inner_low == math.inf or inner_high == -math.inf:
        raise RlctlError(f"{subject} has the bounds {low} and {high}, with no finite float64 between them")
    return Axis.between(inner_low, inner_high)
