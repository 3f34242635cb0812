"""Graphs that wrap an algorithm's own, to fit it to the game's frame rate and to the form of its actions."""

import numpy as np
import torch
from torch import Tensor

from rlctl.algorithms.export import Feed, Graph, InputSpec, gives_heads
from rlctl.core.actions import Actions
from rlctl.core.errors import RlctlError
from rlctl.core.spec import GameSpec


def wrapped(graph: Graph, spec: GameSpec) -> Graph:
    if spec.frames_per_tick > 1:
        graph = ActionRepeatGraph(graph, spec)
    if spec.choices and Actions(spec).differ_by_seat:
        graph = OwnOptionsGraph(graph, spec)
    return ActionPartsGraph(graph, spec) if gives_heads(spec) else graph


class OwnOptionsGraph(Graph):
    """Masks the options that belong to other seats' action spaces, as they were masked in training."""

    def __init__(self, graph: Graph, spec: GameSpec) -> None:
        super().__init__(graph.inputs, graph.outputs)
        self.notes = graph.notes
        self.policy = graph
        self._own = torch.from_numpy(np.array(Actions(spec).all_legal))

    def forward(self, feed: Feed) -> tuple[Tensor, ...]:
        return tuple(self.policy({**feed, "mask": feed["mask"] & self._own[feed["seat"]]}))


class ActionPartsGraph(Graph):
    """Turns the heads' numbers into an output for each array of the env's action.

    If the graph takes pending actions, the numbers are an output too, since that input is made of them.
    """

    def __init__(self, graph: Graph, spec: GameSpec) -> None:
        self._actions = Actions(spec)
        names = [".".join(map(str, ("action", *part.path))) for part in self._actions.parts]
        if len(set(names)) < len(names):
            raise RlctlError(f"two parts of {spec.name}'s action would get one name; take the dots out of its keys")
        super().__init__(graph.inputs, [*names, *["heads"] * ("pending" in graph.inputs), *graph.outputs[1:]])
        self.notes = graph.notes
        self.policy = graph
        self._discrete = len(spec.discrete_heads)
        self._axes = self._actions.axis_map.for_library(torch, torch.tensor)
        self._starts = torch.tensor(self._actions.starts)

    def forward(self, feed: Feed) -> tuple[Tensor, ...]:
        heads, *others = self.policy(feed)
        arrays = []
        for part in self._actions.parts:
            dtype = getattr(torch, part.dtype.name)
            values = heads[:, part.heads] + self._starts[part.heads]
            if part.kind == "axes":  # A value that was held in the float32 state may have been rounded past a bound.
                axes = slice(part.heads.start - self._discrete, part.heads.stop - self._discrete)
                values = values.maximum(self._axes.low[axes]).minimum(self._axes.high[axes])
                values = values if dtype.is_floating_point else values.round()
            arrays.append(values.reshape(-1, *part.shape or ()).to(dtype))
        if "pending" in self.inputs:
            arrays.append(heads.to(self.inputs["pending"].dtype))
        return *arrays, *others


class ActionRepeatGraph(Graph):
    """Wraps the graph of an agent that decides once in several frames, so that it can be called on every frame.

    Its `state` is that of the wrapped graph, if any, followed by the frames since the last decision and the action
    chosen then. So a game still starts with a state of zeros.
    """

    def __init__(self, graph: Graph, spec: GameSpec) -> None:
        inner_size = graph.inputs["state"].shape[0] if "state" in graph.inputs else 0
        self._state_sizes = [inner_size, 1, len(spec.heads)]
        state = InputSpec((sum(self._state_sizes),), torch.float32)
        super().__init__(graph.inputs | {"state": state}, list(dict.fromkeys([*graph.outputs, "next_state"])))
        self.notes = graph.notes
        self.policy = graph
        self._spec = spec
        self._starts = torch.tensor(Actions(spec).starts) * (not gives_heads(spec))

    def forward(self, feed: Feed) -> tuple[Tensor, ...]:
        inner_state, phase, held = feed["state"].split(self._state_sizes, dim=1)
        results = dict(zip(self.policy.outputs, self.policy({**feed, "state": inner_state}), strict=True))
        action = results["action"]
        due = phase == 0
        dtype = torch.float64 if self._spec.axes else torch.int64
        held = torch.where(due, action.reshape(-1, len(self._starts)).to(dtype) - self._starts, held.to(dtype))
        legal = self._legal(held, feed["mask"]) if self._spec.choices else held
        results["action"] = (legal + self._starts).reshape(action.shape).to(action.dtype)
        next_state = [(phase + 1) % self._spec.frames_per_tick, held.float()]
        if "next_state" in results:
            next_state.insert(0, torch.where(due, results["next_state"], inner_state))
        results["next_state"] = torch.cat(next_state, dim=1)
        if "random" in feed:
            results["next_random"] = torch.where(due[:, 0], results["next_random"], feed["random"])
        return tuple(results[name] for name in self.outputs)

    def _legal(self, options: Tensor, mask: Tensor) -> Tensor:
        """`Actions.replace_illegal` for tensors. `options` and the result are [batch, heads]."""
        heads = self._spec.discrete_heads
        legal = []
        for index, flags in enumerate(mask.float().split([head.size for head in heads], dim=1)):
            option = options[:, index, None].long()
            idle = heads[index].idle
            fallback = torch.where(flags[:, idle, None] > 0, idle, flags.argmax(1, keepdim=True))
            legal.append(torch.where(flags.gather(1, option) > 0, option, fallback).to(options.dtype))
        return torch.cat([*legal, options[:, len(heads) :]] if self._spec.axes else legal, dim=1)
