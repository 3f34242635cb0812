"""A config together with its game's spec: all that a service needs to do its part of a run."""

import json
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rlctl import algorithms, games
from rlctl.agents.run_config import relocated
from rlctl.algorithms.base import Algorithm
from rlctl.algorithms.kickstarting import ADVICE
from rlctl.algorithms.size import check_size
from rlctl.config.schema import Config
from rlctl.core import grid
from rlctl.core.arrays import Floats
from rlctl.core.columns import Layout
from rlctl.core.errors import RlctlError, suggest
from rlctl.core.game import Game
from rlctl.core.latency import delay_frames
from rlctl.core.settings import BadSetting
from rlctl.core.spec import GameSpec
from rlctl.envs import user_code
from rlctl.envs.names import is_served
from rlctl.envs.probes import speed
from rlctl.storage.agent_info import AgentInfo
from rlctl.system.process import memory_bytes
from rlctl.version import __version__
from rlctl.wire import MAX_MESSAGE_BYTES

DEFAULT_CAPACITY = 500_000
DEFAULT_REPLAY_BYTES = 2**30
MAX_REPLAY_MEMORY_SHARE = 0.75


@dataclass(frozen=True)
class Plan:
    config: Config
    spec: GameSpec
    code: dict[str, user_code.Digests] = field(default_factory=dict)  # By each file or module that the config names.
    release: str = __version__  # Of the rlctl that began the run, which says what a shipped agent's name means.

    def __post_init__(self) -> None:
        if not games.built_in(self.spec.name):
            object.__setattr__(self, "spec", self.spec.with_source(games.source(self.config.game)))

    @classmethod
    def parse(cls, data: Mapping[str, Any]) -> "Plan":
        return cls(Config.parse(data["config"]), GameSpec.parse(data["spec"]), data.get("code", {}), data["release"])

    @classmethod
    def from_json(cls, text: str) -> "Plan":
        return cls.parse(json.loads(text))

    def as_data(self) -> dict[str, Any]:
        parts = {"config": self.config.model_dump(mode="json"), "spec": self.spec.model_dump(mode="json")}
        return parts | {"code": self.code, "release": self.release}

    def relocated(self) -> "Plan":
        """For a command that only reads a run: the user's files that have moved are named where they are now."""
        spec = self.spec.model_copy(update={"name": user_code.relocated(self.spec.name, self.code)})
        return replace(self, config=relocated(self.config, self.code), spec=spec)

    def on_device(self, name: str | None) -> "Plan":
        """The plan with its learner on that device. A search that ran on a card follows it to `cpu` or `auto`."""
        if name is None:
            return self
        config = self.config.model_dump()
        config["device"] = name
        if config["actor"]["device"] != "cpu" and not name.startswith("cuda"):
            config["actor"]["device"] = name
        return replace(self, config=Config.parse(config))

    def agent_info(self, policy: str, steps: int, seconds: float) -> AgentInfo:
        """What an agent file says of weights that this run has trained."""
        shared = {name: getattr(self.config, name) for name in ("game", "algo", "network", "latency_ms")}
        return AgentInfo(spec=self.spec, policy=policy, steps=steps, seconds=seconds, **shared)

    def check_code(self) -> None:
        """Check, once in each process, that the user's code is what the run began with. Call it before that runs."""
        _ = self._code_checked

    @cached_property
    def _code_checked(self) -> bool:
        for source, digests in self.code.items():
            user_code.check(source, digests)
        return True

    @cached_property
    def algorithm(self) -> Algorithm:
        if self.config.network.module:
            self.check_code()
        return algorithms.make(self.config.algo, self.config.network, self.spec, games.support(self.spec))

    @cached_property
    def layout(self) -> Layout:
        return self.algorithm.layout()

    @property
    def windows_per_message(self) -> int:
        return self.config.learner.batch_size * self.config.learner.burst

    @property
    def latency_ms(self) -> float:
        return self.spec.latency_or_default(self.config.latency_ms)

    @property
    def slots(self) -> int:
        """The number of seats in one actor's batch of games."""
        return self.config.actor.games * self.spec.seats

    @property
    def max_unroll_rows(self) -> int:
        """The tick that fills an unroll can add a decision and a closing row for every seat."""
        return self.config.actor.unroll_rows + 2 * self.slots

    def make_game(self, count: int) -> Game:
        self.check_code()
        if is_served(self.spec.name):
            from rlctl.wire import game_client

            game_client.known_servers.add(self.spec.name)
        game = games.make(self.config.game, count)
        if not game.spec.same_game_as(self.spec):
            raise RlctlError(
                f"{self.spec.name} has other spaces or rules than when this run began; start a new run with --from"
            )
        game.spec = game.spec.grouped_as(self.spec)  # A run keeps the teams and roles that it began with.
        return game

    def measure_speed(self) -> speed.Speed:
        return speed.COMPILED if games.built_in(self.spec.name) else speed.measure(self.make_game)

    def _check_network(self) -> None:
        network = self.config.network
        if network.module and network.convolutions:
            raise RlctlError("network.module takes the place of the convolutions: set network.convolutions to 0")
        if self.config.actor.device != "cpu" and not self.algorithm.acts_on_device:
            raise BadSetting("actor.device", f"actor.device is for a search, and {self.config.algo['name']} has none")
        if network.convolutions:
            grid.needed(self.spec)
        check_size(self.algorithm.network, None if network.module else self.algorithm.estimated_weights())
        if network.module:
            from rlctl.networks.encoders import UserEncoder

            if not any(isinstance(part, UserEncoder) for part in self.algorithm.network().modules()):
                raise RlctlError(f"{self.config.algo['name']} has no place for a network.module in {self.spec.name}")

    def _check_curriculum(self) -> None:
        for option, schedule in self.config.curriculum.items():
            key = f"curriculum.{option}"
            schedule.check(key)
            if option == "name":
                raise BadSetting(key, f"{key} would change the game itself; a curriculum changes its options")
            for value in schedule.stages:
                try:
                    _, spec = games.inspect({**self.config.game, option: value})
                except RlctlError as error:
                    raise BadSetting(key, f"{key}: {error}") from None
                if difference := self.spec.space_difference(spec):
                    cause = f"with {option}={value}, {spec.name} has other observations or actions ({difference})"
                    raise BadSetting(key, f"{key}: {cause}, so one agent cannot play it too")

    def style(self, policy: str) -> Floats | None:
        """The policy's weight on each of the game's signals; None if it learns the game's own reward."""
        weights = self.config.styles.get(policy)
        for signal in weights or ():
            if signal not in self.spec.signals:
                hint = suggest(signal, self.spec.signals, f"it has {', '.join(self.spec.signals) or 'none'}")
                raise RlctlError(f"styles.{policy}.{signal} is not a signal of {self.spec.name}{hint}")
        return np.array([weights.get(signal, 0) for signal in self.spec.signals], np.float32) if weights else None

    def tick_seconds(self) -> float:
        if self.spec.tick_seconds is None:
            raise RlctlError(f"{self.spec.name} has no clock, so it cannot run in real time")
        return self.spec.tick_seconds

    def sized_and_checked(self) -> "Plan":
        """Give a replay table its capacity if it has none, and refuse what cannot work on this machine."""
        self.algorithm.check_actions()
        self.algorithm.check_game()
        self.algorithm.check_learner(self.config.learner)
        self._check_network()
        self._check_curriculum()
        self._check_play()
        if self.layout.queue:
            self._check_message_sizes()
            self._check_queue()
            return self
        capacity = self._replay_capacity()
        self._check_message_sizes()
        replay = self.config.replay.model_copy(update={"capacity": capacity})
        return replace(self, config=self.config.model_copy(update={"replay": replay}))

    def _check_play(self) -> None:
        """Refuse settings for the actors' games that this game or algorithm cannot follow."""
        config = self.config
        if config.actor.branch_share:
            with closing(self.make_game(1)) as game:
                game.branch(np.arange(0), np.arange(0))
        if config.teacher and all(column.name != ADVICE for column in self.layout.columns):
            raise RlctlError(f"{config.algo['name']} cannot learn from a teacher")
        for policy in config.policies:
            self.style(policy)
        alone = f"{self.spec.name} has one {'seat' if self.spec.seats == 1 else 'team'}"
        if config.league.exploiters and not self.spec.has_rivals:
            raise BadSetting("league.exploiters", f"{alone}, so league.exploiters must be 0")
        if len(config.policies) > 1 and not self.spec.has_rivals:
            raise RlctlError(f"{alone}, so a run of it trains one policy, not several styles")
        delay_frames(self.spec, config.latency_ms or 0)
        if config.realtime:
            self.tick_seconds()

    def _replay_capacity(self) -> int:
        """The config's capacity or else the default, checked against the memory and the other settings."""
        replay = self.config.replay
        default_bytes = min(DEFAULT_REPLAY_BYTES, memory_bytes() // 4)
        capacity = replay.capacity or min(DEFAULT_CAPACITY, default_bytes // self._row_bytes)
        self._check_memory(capacity, f"replay.capacity of {capacity:,}")
        if capacity < replay.warmup:
            raise RlctlError(f"replay.capacity ({capacity:,}) must be at least replay.warmup ({replay.warmup:,})")
        least = self._rows_in_assembly
        if capacity < least:
            raise RlctlError(f"replay.capacity must be at least {least:,}, or else lower actor.games or actor.unroll")
        return capacity

    def _check_queue(self) -> None:
        """A queue has no capacity and no warm-up: back-pressure keeps it to about two messages."""
        if self.windows_per_message < 2:
            raise BadSetting(
                "learner.batch_size",
                f"learner.batch_size times learner.burst must be at least 2, since {self.config.algo['name']} "
                "trains on a step together with the row that follows it",
            )
        rows = 2 * self.windows_per_message + self._rows_in_assembly
        self._check_memory(rows, f"a queue of {rows:,} rows, for this actor.games and algo.sequence,")

    @property
    def _rows_in_assembly(self) -> int:
        """The most rows of one actor that have arrived, and wait for their windows to be complete."""
        return self.max_unroll_rows + self.slots * self.layout.window

    @property
    def _row_bytes(self) -> int:
        """The memory that one more row for every policy takes."""
        return self.layout.stored_row_bytes * len(self.config.policies)

    def _check_memory(self, rows: int, what: str) -> None:
        needed_bytes = rows * self._row_bytes
        memory = memory_bytes()
        if needed_bytes > memory * MAX_REPLAY_MEMORY_SHARE:
            raise RlctlError(
                f"{what} needs {needed_bytes / 2**30:.1f} GiB, "
                f"and may take at most three quarters of the {memory / 2**30:.1f} GiB of this machine or container"
            )

    def _check_message_sizes(self) -> None:
        for size, keys in (
            (self.layout.unroll(self.max_unroll_rows).size, "actor.games or actor.unroll"),
            (self.layout.batch(self.windows_per_message).size, "learner.batch_size or learner.burst"),
        ):
            if size > MAX_MESSAGE_BYTES:
                raise RlctlError(f"a message would take {size >> 20:,} MiB, and the limit is 256: lower {keys}")
