"""Parsing a game server's description and replies into a spec and arrays. Nothing that it sends is used unchecked."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from rlctl.core.arrays import Array, Flags, Floats
from rlctl.core.errors import RlctlError
from rlctl.core.settings import BadSetting
from rlctl.core.spec import Axis, GameSpec
from rlctl.core.teams import check_seat_count
from rlctl.envs.adapter.action_spaces import MAX_AXES, MAX_CHOICES, MAX_HEADS
from rlctl.envs.adapter.grouping import seats_by_label
from rlctl.envs.adapter.options import AdapterOptions
from rlctl.envs.adapter.spec import MAX_OBSERVATION_SIZE, make_spec
from rlctl.envs.faults import Fault, no_legal_action
from rlctl.wire.client import printable
from rlctl.wire.generated import game_pb2 as pb

PROTOCOL_VERSIONS = (1, 2)
FIRST_VERSION_WITH_AXES = 2
MAX_OBSERVATION_AXES = 8
MAX_PICTURE_SIDE = 4096
MAX_LABEL = 64  # Characters in the name of a seat, a team or a role.
MAX_PICTURE_TEXT = 16_384  # Characters.


def observation_space(name: str, description: pb.Description) -> spaces.Box:
    shape = tuple(description.observation_shape)
    if not 0 < len(shape) <= MAX_OBSERVATION_AXES or not 0 < math.prod(shape) <= MAX_OBSERVATION_SIZE:
        limits = f"1 to {MAX_OBSERVATION_AXES} axes, and 1 to {MAX_OBSERVATION_SIZE:,} values"
        raise RlctlError(
            f"{name} has the observation_shape {list(shape[: MAX_OBSERVATION_AXES + 1])}; it needs {limits}"
        )
    lowest, highest = (0, 255) if description.observation_is_bytes else (-math.inf, math.inf)
    low = description.low if description.HasField("low") else lowest
    high = description.high if description.HasField("high") else highest
    if not (lowest <= low <= high <= highest and low < math.inf and high > -math.inf):
        raise RlctlError(f"{name} has observations from {low:g} to {high:g}, which cannot be")
    return spaces.Box(low, high, shape, np.uint8 if description.observation_is_bytes else np.float32)


def _actions(name: str, description: pb.Description) -> tuple[spaces.Space[Any], Any]:
    """The action space and its idle action. With both discrete heads and axes, each is a pair in that order."""
    sizes = list(description.action_sizes)
    if not sizes and not description.axes:
        raise RlctlError(f"{name} has neither action_sizes nor axes")
    if not (len(sizes) <= MAX_HEADS and all(sizes) and sum(sizes) <= MAX_CHOICES):
        raise RlctlError(f"{name} may have {MAX_HEADS} action_sizes, none of 0, and at most {MAX_CHOICES:,} in all")
    if description.idle_action and not sizes:
        raise RlctlError(f"{name} has an idle_action and no action_sizes; an axis has its own `rest`")
    parts: list[tuple[spaces.Space[Any], Any]] = []
    if sizes:
        discrete = spaces.Discrete(sizes[0]) if len(sizes) == 1 else spaces.MultiDiscrete(sizes)
        parts.append((discrete, list(description.idle_action) or [0] * len(sizes)))
    if description.axes:
        parts.append(_analog_actions(name, description))
    if len(parts) == 1:
        return parts[0]
    return spaces.Tuple([space for space, _ in parts]), [idle for _, idle in parts]


def _analog_actions(name: str, description: pb.Description) -> tuple[spaces.Box, list[float]]:
    """The axes as a Box, and their values at rest."""
    if description.version < FIRST_VERSION_WITH_AXES:
        raise RlctlError(
            f"{name} has axes, so its version must be {FIRST_VERSION_WITH_AXES}: older clients ignore them"
        )
    if len(description.axes) > MAX_AXES:
        raise RlctlError(f"{name} has {len(description.axes):,} axes; the limit is {MAX_AXES}")
    by_axis = [_parse_axis(f"{name}: its axes[{index}]", axis) for index, axis in enumerate(description.axes)]
    low, high, rest = np.array(by_axis, np.float32).T
    return spaces.Box(low, high), rest.tolist()


def _parse_axis(subject: str, axis: pb.Axis) -> tuple[float, float, float]:
    """Its low bound, its high bound and its value at rest."""
    low = axis.low if axis.HasField("low") else -math.inf
    high = axis.high if axis.HasField("high") else math.inf
    if not (low <= high and low < math.inf and high > -math.inf):
        raise RlctlError(f"{subject} goes from {low:g} to {high:g}, which cannot be")
    rest = axis.rest if axis.HasField("rest") else Axis.between(low, high).rest
    if not (low <= rest <= high and math.isfinite(rest)):
        raise RlctlError(f"{subject} rests at {rest:g}, which is not a finite value from {low:g} to {high:g}")
    return low, high, rest


def _labels(name: str, description: pb.Description, field: str) -> list[str]:
    """A field that has a text for each seat, or none."""
    labels = getattr(description, field)
    if len(labels) not in (0, description.seats):
        raise RlctlError(f"{name} has {len(labels):,} {field} for {description.seats} seats; give one for each")
    return [printable(label[:MAX_LABEL]) for label in labels]


def spec_and_options(
    name: str, description: pb.Description, options: AdapterOptions
) -> tuple[GameSpec, AdapterOptions]:
    """The description gives the options that the user has not set, as an env's metadata does."""
    if description.version not in PROTOCOL_VERSIONS:
        known = " and ".join(map(str, PROTOCOL_VERSIONS))
        raise RlctlError(f"{name} speaks version {description.version} of protos/game.proto, and this rlctl {known}")
    seats = description.seats
    check_seat_count(name, seats)
    names, teams, roles = (_labels(name, description, field) for field in ("seat_names", "teams", "roles"))
    if len(set(names)) < len(names):
        raise RlctlError(f"{name} has two seats of the same name")
    action_space, idle_action = _actions(name, description)
    if options.signals:
        raise RlctlError("game.signals names numbers in a step's info, which a served game does not have")
    metadata = {"tick_seconds": description.tick_seconds, "idle_action": idle_action}
    metadata |= {key: seats_by_label(labels) for key, labels in (("teams", teams), ("roles", roles)) if labels}
    try:
        options = options.with_defaults_from(metadata)
        spec = make_spec(name, [observation_space(name, description)] * seats, [action_space] * seats, options, names)
    except BadSetting as error:
        raise RlctlError(f"{name}: {str(error).replace('metadata.', 'its ')}") from None
    return spec, options


class TimeStep(NamedTuple):
    """A reply to a reset or a step, with a row for each instance in the request."""

    observation: Array  # [rows, seats, *observation_shape]
    mask: Flags  # [rows, seats, choices]
    acting: Flags  # [rows, seats]
    eliminated: Flags  # [rows, seats]
    reward: Floats  # [rows, seats]
    terminated: Flags  # [rows]
    truncated: Flags  # [rows]

    @property
    def running(self) -> Flags:
        return ~(self.terminated | self.truncated)


def parse_time_step(reply: pb.Reply, spec: GameSpec, space: spaces.Box, rows: int) -> TimeStep:
    def read(field: str, dtype: Any, shape: tuple[int, ...], default: int | None = None) -> Array:
        values = getattr(reply, field)
        if not values and default is not None:
            return np.full(shape, default, dtype)
        packed = isinstance(values, bytes)
        expected = math.prod(shape) * (np.dtype(dtype).itemsize if packed else 1)
        if len(values) != expected:
            unit = f"bytes of {field}" if packed else field
            raise Fault("misfit", f"{spec.name} sent {len(values):,} {unit} for {rows:,} instances, not {expected:,}")
        return (np.frombuffer(values, dtype) if packed else np.fromiter(values, dtype)).reshape(shape)

    by_seat = (rows, spec.seats)
    endings = read("endings", np.int64, (rows,), default=pb.Reply.RUNNING)
    if not set(endings.tolist()) <= set(pb.Reply.Ending.values()):
        raise Fault("misfit", f"{spec.name} sent an ending that protos/game.proto does not have")
    time_step = TimeStep(
        observation=read("observations", np.dtype(space.dtype).newbyteorder("<"), (*by_seat, *space.shape)),
        mask=read("masks", np.uint8, (*by_seat, spec.choices), default=1) != 0,
        acting=read("acting", np.bool_, by_seat, default=True) & (endings == pb.Reply.RUNNING)[:, None],
        eliminated=read("eliminated", np.bool_, by_seat, default=False),
        reward=read("rewards", np.float32, by_seat, default=0),
        terminated=endings == pb.Reply.TERMINATED,
        truncated=endings == pb.Reply.TRUNCATED,
    )
    _refuse_unplayable(time_step, spec)
    return time_step


def _refuse_unplayable(time_step: TimeStep, spec: GameSpec) -> None:
    for field in ("observation", "reward"):
        if not np.isfinite(getattr(time_step, field)).all():
            raise Fault("nan", f"{spec.name} gave NaN or infinity in its {field}")
    if (time_step.running & ~time_step.acting.any(axis=1)).any():
        raise Fault("misfit", f"{spec.name} has no acting seat, in a game that goes on")
    masks = time_step.mask[time_step.acting]
    if spec.choices and not np.logical_or.reduceat(masks, spec.head_offsets[:-1], axis=1).all():
        raise no_legal_action(spec.name)


def parse_picture(name: str, picture: pb.Picture) -> Array | str:
    """An image, [height, width, 3], or text that is safe to print."""
    if not picture.rgb:
        return "\n".join(map(printable, picture.text[:MAX_PICTURE_TEXT].splitlines()))
    height, width = picture.height, picture.width
    if max(height, width) > MAX_PICTURE_SIDE or len(picture.rgb) != 3 * height * width:
        raise Fault("misfit", f"{name} sent {len(picture.rgb):,} bytes for a picture of {width} by {height}")
    return np.frombuffer(picture.rgb, np.uint8).reshape(height, width, 3)
