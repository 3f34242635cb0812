"""A Game that another program serves over gRPC. If that restarts, the episodes in progress are played back to it."""

import json
import sys
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from rlctl.core import default_scene, spaces
from rlctl.core.arrays import Array, Flags, Indices, Seeds
from rlctl.core.errors import RlctlError
from rlctl.core.scene import Scene
from rlctl.envs.adapter import frames, signals
from rlctl.envs.adapter.base import Adapter
from rlctl.envs.adapter.options import AdapterOptions
from rlctl.envs.adapter.spec import TRUNCATED_STAT
from rlctl.envs.adapter.translator import env_seeds
from rlctl.envs.faults import Fault
from rlctl.envs.grpc import replies
from rlctl.envs.grpc.replies import TimeStep
from rlctl.envs.probes import random_play
from rlctl.wire.game_client import GameClient, StreamLost
from rlctl.wire.generated import game_pb2 as pb

MAX_ATTEMPTS = 3  # A request that loses the stream this many times is taken to be the cause.
FRAME_SECONDS = 0.3
NO_SEED = -1  # The instance has no episode to play back.


class GrpcGame(Adapter):
    def __init__(self, name: str, options: AdapterOptions, env_options: Mapping[str, Any], count: int) -> None:
        as_text = {key: value if isinstance(value, str) else json.dumps(value) for key, value in env_options.items()}
        self._open_message = pb.Open(options=pb.Options(values=as_text), count=count)
        self._client = GameClient(name, self._open_message.options)
        self._batch_is_open = False
        self._description = self._client.description
        try:
            spec, options = replies.spec_and_options(name, self._description, options)
        except RlctlError:
            self.close()
            raise
        super().__init__(spec, count, [], options)
        self._space = replies.observation_space(name, self._description)
        self._head_starts = np.array(spec.head_offsets[:-1], np.int64)
        # The server fills this slice of an observation. With `show_seat`, the one-hot seat follows it.
        self._served_part, _ = spaces.seat_part(spec.observation_space or {}, 0)
        if options.show_seat:
            self.observation[..., -spec.seats :] = np.eye(spec.seats)
        self._steps = np.zeros(count, np.int64)
        # Each instance's seed and actions so far are all that it takes to play its episode back.
        self._seeds = np.full(count, NO_SEED)
        self._action_history = [list[Array]() for _ in range(count)]

    def env_observation_space(self, seat: int) -> Any:
        return self._space

    def _reset(self, instances: Indices, seeds: Seeds) -> None:
        if not len(instances):
            return
        self._seeds[instances] = NO_SEED
        new_seeds = env_seeds(seeds)
        time_step = self._parse(self._request(_reset_request(instances, new_seeds)), instances)
        if not time_step.running.all():
            raise Fault("misfit", f"{self.spec.name} ended a game before its first step")
        self._seeds[instances] = new_seeds
        self._steps[instances] = self.score[instances] = self.stats[instances] = 0
        signals.clear_outcomes(self, instances)
        for i in instances.tolist():
            self._action_history[i].clear()
        self._write_state(instances, time_step)

    def _step(self, actions: Array) -> None:
        running = (~(self.terminated | self.truncated)).nonzero()[0]
        if not len(running):
            return
        legal_actions = self._replace_illegal(running, actions[running])
        time_step = self._parse(self._request(self._step_request(running, legal_actions)), running)
        for i, action in zip(running.tolist(), legal_actions, strict=True):
            self._action_history[i].append(action)
        self._steps[running] += 1
        truncated = time_step.truncated | self._reached_step_limit(self._steps[running])
        time_step = time_step._replace(truncated=truncated & ~time_step.terminated)
        self._write_state(running, time_step)
        self._write_rewards(running, time_step)

    def _replace_illegal(self, instances: Indices, actions: Array) -> Array:
        """`actions` is [rows, seats, heads], and is changed in place."""
        legal = self._are_legal(actions, self.mask[instances], self.acting[instances, :, 0])
        for row, seat in np.argwhere(~legal).tolist():
            mask = self.mask[instances[row], seat]
            actions[row, seat] = self._translator.actions.replace_illegal(actions[row, seat].tolist(), mask)
        return actions

    def _are_legal(self, actions: Array, mask: Flags, acting: Flags) -> Flags:
        """[rows, seats]. Any action is legal for a seat that does not act."""
        allowed = np.take_along_axis(mask, self._options_in(actions) + self._head_starts, axis=2)
        legal: Flags = allowed.all(axis=2) | ~acting
        return legal

    def _options_in(self, actions: Array) -> Indices:
        """The discrete heads' part of [rows, seats, heads]."""
        return actions[..., : len(self._head_starts)].astype(np.int64, copy=False)

    def _step_request(self, instances: Indices, actions: Array) -> pb.Request:
        step = pb.Step(instances=instances.tolist(), actions=self._options_in(actions).ravel().tolist())
        converter = self._translator.actions
        if (last_part := converter.parts[-1]).kind == "axes":
            step.axis_values.extend(converter.axis_values(last_part, actions).ravel().tolist())
        return pb.Request(step=step)

    def _parse(self, reply: pb.Reply, instances: Indices) -> TimeStep:
        return replies.parse_time_step(reply, self.spec, self._space, len(instances))

    def _write_state(self, instances: Indices, time_step: TimeStep) -> None:
        if hook := self._translator.hook:
            for row, seat in np.ndindex(time_step.acting.shape):
                hook(time_step.observation[row, seat], seat)
        self.observation[instances, :, self._served_part] = time_step.observation.reshape(*time_step.acting.shape, -1)
        self.mask[instances] = time_step.mask
        self.acting[instances] = (time_step.acting & time_step.running[:, None])[..., None]
        self.eliminated[instances] = time_step.eliminated
        self.terminated[instances] = time_step.terminated
        self.truncated[instances] = time_step.truncated

    def _write_rewards(self, instances: Indices, time_step: TimeStep) -> None:
        self.reward[:] = 0
        self.reward[instances] = time_step.reward
        self.score += self.reward
        self.stats[..., TRUNCATED_STAT] = self.truncated[:, None]
        signals.write_rewards(self, signals.ALL_INSTANCES, self.reward)
        if self.spec.seats > 1 and len(ended := instances[~time_step.running]):
            signals.write_outcomes(self, ended)

    def _request(self, request: pb.Request) -> pb.Reply:
        """Send a request. If the stream is lost, connect again, restore the episodes, and send it again."""
        failures = 0
        while True:
            try:
                if failures:
                    self._reconnect()
                if not self._batch_is_open:
                    self._client.request(pb.Request(open=self._open_message))
                    self._batch_is_open = True
                    self._play_back(request.draw.instance if request.HasField("draw") else None)
                return self._client.request(request)
            except StreamLost as error:
                self._client.close()
                failures += 1
                if failures == MAX_ATTEMPTS:
                    raise
                print(f"{error}; connecting again", file=sys.stderr)

    def _reconnect(self) -> None:
        self._client = GameClient(self.spec.name, self._open_message.options)
        self._batch_is_open = False
        if self._client.description != self._description:
            raise RlctlError(f"{self.spec.name} has come back as a game with another description")

    def _play_back(self, instance_to_draw: int | None) -> None:
        """Bring a new stream's instances to where ours are: the running ones, and one that is about to be drawn."""
        needed = self.acting.any(axis=(1, 2)) | (np.arange(self.count) == instance_to_draw)
        instances = (needed & (self._seeds != NO_SEED)).nonzero()[0]
        request = _reset_request(instances, self._seeds[instances].tolist())
        step = 0
        while len(instances):
            time_step = self._parse(self._client.request(request), instances)
            caught_up = self._steps[instances] == step
            expected = self.observation[instances[caught_up], :, self._served_part]
            observations_match = np.array_equal(time_step.observation[caught_up].ravel(), expected.ravel())

            instances = instances[~caught_up]
            behind = TimeStep(*(field[~caught_up] for field in time_step))
            recorded = [self._action_history[i][step] for i in instances.tolist()]
            actions = np.array(recorded).reshape(-1, *self.acting.shape[1:])
            can_go_on = behind.running.all() and self._are_legal(actions, behind.mask, behind.acting).all()
            if not (observations_match and can_go_on):
                raise ConnectionError(f"{self.spec.name} was restarted, and its games do not repeat from their seeds")
            request = self._step_request(instances, actions)
            step += 1

    def opening(self, rng: np.random.Generator) -> list[int]:
        return self._random_opening(rng) if self._takes_turns else []

    @cached_property
    def _takes_turns(self) -> bool:
        if self.spec.seats == 1 or self.spec.tick_seconds:
            return False
        with random_play.one_instance(random_play.source_of(self.spec)) as game:
            return random_play.takes_turns(game)

    def picture(self, instance: int, seat: int) -> Scene:
        if not self._description.draws:
            return super().picture(instance, seat)
        reply = self._request(pb.Request(draw=pb.Draw(instance=instance, seat=seat)))
        scene = frames.to_scene(frames.Frame(replies.parse_picture(self.spec.name, reply.picture), FRAME_SECONDS))
        assert scene
        return scene

    def picture_for(self, instance: int, seat: int) -> Scene:
        """A server draws each seat's own picture, with nothing that is hidden from it."""
        if self._options.open_frames is False:
            return default_scene.observed(self.spec, self.observation[instance, seat])
        return self.picture(instance, seat)

    def _render(self, instance: int) -> None:
        return None

    def state(self) -> NoReturn:
        raise TypeError("its state is on its server")

    def close(self) -> None:
        self._client.close()


def _reset_request(instances: Indices, seeds: list[int]) -> pb.Request:
    return pb.Request(reset=pb.Reset(instances=instances.tolist(), seeds=seeds))
