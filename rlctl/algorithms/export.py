"""What every algorithm's export shares: reading the game's own observations, and giving its own actions."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from rlctl.core.actions import Actions
from rlctl.core.errors import RlctlError
from rlctl.core.spaces import Description, part_index
from rlctl.core.spec import GameSpec

Feed = Mapping[str, Tensor]  # A graph's inputs by name, each with a leading batch axis.

OBSERVATION = "observation"
DEFAULT_DTYPES = {"numbers": "float32", "bytes": "uint8", "flags": "int8"}  # By kind of space. The others are int64.


class InputSpec(NamedTuple):
    shape: tuple[int, ...]  # Without the batch axis.
    dtype: torch.dtype


class Graph(nn.Module):
    """A module to write as ONNX. `forward` takes a Feed of `inputs`, and returns a tensor for each of `outputs`."""

    def __init__(self, inputs: dict[str, InputSpec], outputs: list[str]) -> None:
        super().__init__()
        self.inputs = inputs
        self.outputs = outputs
        self.notes: list[str] = []  # For the user: how the file differs from the agent.


def gives_heads(spec: GameSpec) -> bool:
    """Whether an algorithm's graph gives the heads' numbers, and leaves the env's action to `ActionPartsGraph`."""
    return bool(spec.axes) or Actions(spec).is_keyed


class PolicyGraph(Graph):
    """A graph with an input for each array of an observation, and one for the mask. Its first output is the action."""

    def __init__(self, spec: GameSpec, *extra_outputs: str) -> None:
        plain = {"shape": spec.observation_shape, "dtype": spec.observation_dtype, "size": spec.observation_size}
        space = spec.observation_space or {"kind": "numbers", **plain}
        arrays_by_seat = [list(_arrays(seat_space, name)) for name, seat_space in _seat_spaces(space).items()]
        inputs = {name: _input_spec(array) for arrays in arrays_by_seat for name, array in arrays}
        if len(inputs) < sum(map(len, arrays_by_seat)):
            raise RlctlError(
                f"two parts of {spec.name}'s observation would get one name; take the dots out of its keys"
            )
        if spec.shows_seat:
            inputs["seat"] = InputSpec((), torch.int64)
        if spec.choices:
            inputs["mask"] = InputSpec((spec.choices,), torch.bool)
        super().__init__(inputs, ["action", *extra_outputs])
        self.spec = spec
        self._arrays_by_seat = arrays_by_seat
        self._actions = Actions(spec)
        if len(arrays_by_seat) > 1:
            self._part_by_seat = torch.tensor([part_index(space, seat) for seat in range(spec.seats)])

    def observation(self, feed: Feed) -> Tensor:
        """The observation as the network saw it in training, [batch, *observation_shape]."""
        dtype = torch.float64 if self.spec.observation_dtype == "float64" else torch.float32
        parts = [
            torch.cat([_encode(array, feed[name], dtype) for name, array in arrays], dim=1)
            for arrays in self._arrays_by_seat
        ]
        if "seat" in feed:
            is_seat = feed["seat"][:, None] == torch.arange(self.spec.seats)
            if len(parts) > 1:
                own_part = self._part_by_seat[feed["seat"], None]
                parts = [torch.where(own_part == n, part, torch.zeros_like(part)) for n, part in enumerate(parts)]
            parts.append(is_seat.to(dtype))
        return torch.cat(parts, dim=1).reshape(-1, *self.spec.observation_shape)

    def action(self, options: Tensor) -> Tensor:
        """From each head's option, [batch, heads], to actions of the game's own space, unless it `gives_heads`."""
        if gives_heads(self.spec):
            return options
        example = torch.as_tensor(self._actions.to_env([0] * len(self.spec.heads)))
        return (options + torch.tensor(self._actions.starts)).reshape(-1, *example.shape).to(example.dtype)

    def greedy_action(self, scores: Tensor, feed: Feed) -> Tensor:
        """The legal action with the highest of `scores`, [batch, choices]. Ties go to the first."""
        return self.action(scores.masked_fill(~feed["mask"], -torch.inf).argmax(1, keepdim=True))


def _seat_spaces(space: Description) -> dict[str, Description]:
    """By input name: the one observation space, or each distinct one if the seats' differ."""
    spaces = space["parts"][:-1] if space["kind"] == "by seat" else [space]  # The last part is the seat's number.
    if len(spaces) == 1:
        return {OBSERVATION: spaces[0]}
    return {f"{OBSERVATION}.{seat}": seat_space for seat, seat_space in enumerate(spaces)}


def _arrays(space: Description, name: str) -> Iterator[tuple[str, Description]]:
    """The arrays of a nested space, with dotted names."""
    if space["kind"] == "keyed":
        for part in space["parts"]:
            yield from _arrays(part, f"{name}.{part['key']}")
    else:
        yield name, space


def _input_spec(array: Description) -> InputSpec:
    if "shape" in array:
        shape = tuple(array["shape"])
    elif array["kind"] == "one-hot":
        shape = ()
    else:
        shape = (len(array["parts"]) if "parts" in array else array["size"],)
    dtype = array.get("dtype", DEFAULT_DTYPES.get(array["kind"], "int64"))
    return InputSpec(shape, getattr(torch, dtype))


def _encode(array: Description, values: Tensor, dtype: torch.dtype) -> Tensor:
    """`spaces.encode` for tensors: from one input to [batch, size], with discrete values made one-hot."""
    if array["kind"] not in ("one-hot", "array"):
        return values.reshape(-1, array["size"]).to(dtype)
    parts = array.get("parts", [array])
    pairs = [(column, part["start"] + n) for column, part in enumerate(parts) for n in range(part["size"])]
    columns, categories = torch.tensor(pairs).unbind(1)
    return (values.reshape(-1, len(parts)).long().index_select(1, columns) == categories).to(dtype)
