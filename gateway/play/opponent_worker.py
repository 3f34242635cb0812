"""An opponent worker: a process that computes opponents' actions. `worker_pool` starts it, and is its client.

Each game has a thread, so that a quick reply need not wait for a slow search.
"""

import json
import os
import shutil
import sys
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import grpc
import numpy as np

from rlctl import games
from rlctl.agents.entrant import Entrant
from rlctl.agents.file import AgentFile
from rlctl.core.arrays import Array, draw_seeds
from rlctl.core.errors import RlctlError
from rlctl.core.player import Player, SearchBudget, View
from rlctl.core.spec import GameSpec
from rlctl.wire.client import SIZE_OPTIONS
from rlctl.wire.generated import opponent_worker_pb2 as pb
from rlctl.wire.generated.opponent_worker_pb2_grpc import OpponentWorkerServicer, add_OpponentWorkerServicer_to_server

NICENESS = 10
SHUTDOWN_SECONDS = 2  # How long players have to stop their outside engines.


class Servicer(OpponentWorkerServicer):
    def __init__(self) -> None:
        # Making a player imports modules, and two threads that import the same ones can see them half initialized.
        self._import_lock = threading.Lock()

    def Play(self, requests: Iterator[pb.PlayRequest], context: grpc.ServicerContext) -> Iterator[pb.Actions]:
        try:
            first = next(requests, None)
            if first:
                yield from self._play(first.setup, (request.views for request in requests))
        except RlctlError as error:
            context.abort(grpc.StatusCode.ABORTED, str(error))
        except Exception as error:
            if context.is_active():  # Otherwise the error says only that the person has left the game.
                traceback.print_exc()
            context.abort(grpc.StatusCode.ABORTED, repr(error))

    def _play(self, setup: pb.Setup, messages: Iterator[pb.Views]) -> Iterator[pb.Actions]:
        spec = GameSpec.model_validate_json(setup.spec_json)
        if game_config := json.loads(setup.game_config_json):
            spec = spec.with_source(games.source(game_config))
        with self._import_lock:
            player = _make_player(setup, spec)
        rng = np.random.default_rng()
        known_seats: set[int] = set()
        with closing(player):
            for message in messages:
                if new_seats := sorted(set(message.seats) - known_seats):
                    player.reset(np.array(new_seats), draw_seeds(rng, len(new_seats)))
                    known_seats.update(new_seats)
                view = _decode_view(message, spec)
                if not player.acts_every_tick:
                    view = view.only(np.asarray(view.acting.any(axis=1)))
                if len(view.slots):
                    choice = player.act(view)
                    if view.acting.any():
                        yield _encode_actions(view, choice.action, spec)


def _make_player(setup: pb.Setup, spec: GameSpec) -> Player:
    agent = AgentFile.from_bytes(setup.agent).with_module(setup.network_module) if setup.agent else None
    budget = SearchBudget(setup.search_seconds or None, setup.simulations or None)
    latency_ms = 0  # The game has no clock.
    make = Entrant(setup.player, agent).maker(spec.name, latency_ms, budget)
    return make(spec, spec.seats)


def _decode_view(message: pb.Views, spec: GameSpec) -> View:
    """A view with a row for each seat. The arrays are copied, since `frombuffer` gives read-only ones."""
    rows = len(message.seats)
    observation = np.frombuffer(message.observation, spec.observation_dtype).reshape(rows, *spec.observation_shape)
    mask = np.frombuffer(message.mask, np.bool_).reshape(rows, spec.choices)
    acting = np.frombuffer(message.acting, np.bool_).reshape(rows, len(spec.heads))
    return View(np.array(message.seats), observation.copy(), mask.copy(), acting.copy())


def _encode_actions(view: View, actions: Array, spec: GameSpec) -> pb.Actions:
    discrete_heads = len(spec.discrete_heads)
    is_acting = view.acting.any(axis=1)
    by_seat = {
        seat: pb.Action(options=map(int, action[:discrete_heads]), values=action[discrete_heads:])
        for seat, action in zip(view.slots[is_acting].tolist(), actions[is_acting].tolist(), strict=True)
    }
    return pb.Actions(by_seat=by_seat)


def _lower_priority() -> None:
    os.nice(NICENESS)
    if sys.platform == "linux":
        # Linux counts a core that runs a SCHED_IDLE process as free for the gateway's tick. Niceness alone does not.
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def main(address: str, max_games: int, low_priority: bool) -> None:
    """Serve until standard input closes, which it does when the gateway ends for any reason."""
    threads = ThreadPoolExecutor(2 * max_games)  # A game that the person has left may still be finishing a search.
    sys.path.append("")  # A user's modules are found in the working directory, as the `rlctl` command finds them.
    if low_priority:
        _lower_priority()
    server = grpc.server(threads, options=SIZE_OPTIONS)
    add_OpponentWorkerServicer_to_server(Servicer(), server)
    server.add_insecure_port(address)
    server.start()
    sys.stdin.buffer.read()

    server.stop(None)
    shutdown = threading.Thread(target=threads.shutdown)  # `shutdown` itself has no timeout.
    shutdown.start()
    shutdown.join(SHUTDOWN_SECONDS)
    shutil.rmtree(Path(address.removeprefix("unix:")).parent, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(address=sys.argv[1], max_games=int(sys.argv[2]), low_priority=bool(int(sys.argv[3])))
