"""The pool of opponent workers. In games with no clock, opponents run there, so that no search delays a tick."""

import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, cast

import grpc

from rlctl.core.errors import RlctlError
from rlctl.core.game import Game
from rlctl.core.spec import GameSpec
from rlctl.system.process import cores
from rlctl.wire.client import CHANNEL_OPTIONS
from rlctl.wire.generated import opponent_worker_pb2 as pb
from rlctl.wire.generated.opponent_worker_pb2_grpc import OpponentWorkerStub

from .opponents import LoadedOpponent

if TYPE_CHECKING:  # The asynchronous stub exists only for the type checker.
    from rlctl.wire.generated.opponent_worker_pb2_grpc import OpponentWorkerAsyncStub

MAX_WORKERS = min(max(cores() - 1, 1), 4)
MAX_DEATHS_PER_MOVE = 3  # If this many workers die over one move, the opponent is taken to be the cause.
SHUTDOWN_SECONDS = 3
FAST_RECONNECT = [("grpc.initial_reconnect_backoff_ms", 100), ("grpc.max_reconnect_backoff_ms", 100)]


class _Worker:
    """One worker process. It ends when its standard input closes, so it never outlives the gateway."""

    def __init__(self, max_games: int, low_priority: bool) -> None:
        self.opponents: set[RemoteOpponent] = set()
        self.disconnected = False  # A dying worker's socket breaks some time before its process is seen to end.
        self._folder = tempfile.mkdtemp(prefix="rlctl-")
        address = f"unix:{self._folder}/worker"
        arguments = [address, str(max_games), str(int(low_priority))]
        command = [sys.executable, "-P", "-m", f"{__package__}.opponent_worker", *arguments]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr, process_group=0)
        self._channel = grpc.aio.insecure_channel(address, [*CHANNEL_OPTIONS, *FAST_RECONNECT])
        self.stub = cast("OpponentWorkerAsyncStub", OpponentWorkerStub(self._channel))

    @property
    def alive(self) -> bool:
        return not self.disconnected and self._process.poll() is None

    async def close(self) -> None:
        await self._channel.close()
        try:
            await asyncio.to_thread(self._process.communicate, timeout=SHUTDOWN_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
        shutil.rmtree(self._folder, ignore_errors=True)


class WorkerPool:
    def __init__(self, max_games: int, low_priority: bool) -> None:
        self._max_games = max_games
        self._low_priority = low_priority
        self._workers: list[_Worker] = []

    def least_busy(self) -> _Worker:
        """A new worker starts only when every live one has a game."""
        alive = [worker for worker in self._workers if worker.alive]
        if len(alive) < MAX_WORKERS and all(worker.opponents for worker in alive):
            new_worker = _Worker(self._max_games, self._low_priority)
            self._workers.append(new_worker)
            return new_worker
        return min(alive, key=lambda worker: len(worker.opponents))

    async def remove_dead(self) -> None:
        """Closing a dead worker's channel wakes the games that still wait to connect to it."""
        for worker in [worker for worker in self._workers if not worker.alive]:
            self._workers.remove(worker)
            await worker.close()

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._workers))


class RemoteOpponent:
    """The agent of one game, in a worker. If that worker dies, another is given the last views and asked again."""

    def __init__(self, pool: WorkerPool, opponent: LoadedOpponent, spec: GameSpec) -> None:
        agent = opponent.entrant.agent
        self._pool = pool
        self._setup = pb.Setup(
            player=opponent.entrant.absolute_name,
            agent=agent.to_bytes() if agent else None,
            spec_json=spec.model_dump_json(),
            search_seconds=opponent.budget.seconds,
            simulations=opponent.budget.simulations,
            game_config_json=json.dumps(spec.source and spec.source.config),
            network_module=agent.module if agent else None,
        )
        self._last_views = pb.PlayRequest()
        self._connect()

    def _connect(self) -> None:
        self._worker = self._pool.least_busy()
        self._requests: asyncio.Queue[pb.PlayRequest | None] = asyncio.Queue()
        self._requests.put_nowait(pb.PlayRequest(setup=self._setup))
        self._call = self._worker.stub.Play(_until_none(self._requests), wait_for_ready=True)
        self._worker.opponents.add(self)

    def send_views(self, game: Game, seats: list[int]) -> bool:
        """Send what those seats see of a game with one instance. Returns whether actions will come back."""
        if not seats:
            return False
        acting = game.acting[0, seats]
        observation = game.observation[0, seats].tobytes()
        views = pb.Views(
            seats=seats, observation=observation, mask=game.mask[0, seats].tobytes(), acting=acting.tobytes()
        )
        self._last_views = pb.PlayRequest(views=views)
        self._requests.put_nowait(self._last_views)
        return bool(acting.any())

    async def receive_actions(self) -> dict[int, list[float]]:
        """The action of each seat that is acting in the last views."""
        deaths = 0
        while True:
            actions = await self._read()
            if actions:
                return {seat: [*action.options, *action.values] for seat, action in actions.by_seat.items()}
            self._worker.disconnected = True
            deaths += 1
            if deaths == MAX_DEATHS_PER_MOVE:
                raise RlctlError(f"the opponent's process died {MAX_DEATHS_PER_MOVE} times over one move")
            self.close()
            self._connect()
            self._requests.put_nowait(self._last_views)

    async def _read(self) -> pb.Actions | None:
        """None if the worker has died. gRPC has many ways to say that, but only a player's own failure is ABORTED."""
        try:
            reply = await self._call.read()
            return reply if isinstance(reply, pb.Actions) else None
        except grpc.aio.AioRpcError as error:
            if error.code() == grpc.StatusCode.ABORTED:
                raise RlctlError(f"the opponent failed: {error.details()}") from None
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if task and task.cancelling():  # Otherwise only the call was cancelled, by its channel's closing.
                raise
        return None

    def close(self) -> None:
        self._requests.put_nowait(None)
        self._call.cancel()
        self._worker.opponents.discard(self)


async def _until_none(requests: asyncio.Queue[pb.PlayRequest | None]) -> AsyncIterator[pb.PlayRequest]:
    while True:
        request = await requests.get()
        if request is None:
            return
        yield request
