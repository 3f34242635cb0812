"""Games with a clock. They run in rooms: a room is a batch of games against one opponent, sharing each forward pass.

A room's tick is one frame of the game: people act on each, however seldom the opponent decides.

Rooms tick at evenly spaced offsets within the tick period. If they all ticked at once, the last game's frame would wait
for all the others.
"""

import asyncio
import math
import time
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from rlctl.core.arena import Arena
from rlctl.core.arrays import draw_seeds
from rlctl.wire.generated import gateway_pb2 as pb

from .hosted_game import HostedGame
from .live_game import Inputs, LiveGame, Notify, ProxyPlayer, read_tick_state
from .opponents import LoadedOpponent

GAMES_PER_ROOM = 25
MAX_DRIFT = 0.01  # The share by which a tick may be longer or shorter, while its room moves to a new offset.
COUNTDOWN_FROM = 3
SECONDS_PER_COUNT = 0.7
LATE_SECONDS = 0.02  # A tick that ends this long after it was due counts as late in the metrics.

# Indices into a room's players.
PEOPLE = 0
AGENT = 1


class RoomArena(Arena):
    """A room's arena. In each instance, people have some of the seats, and the room's agent has the others."""

    def __init__(self, hosted_game: HostedGame, opponent: LoadedOpponent | None) -> None:
        game = hosted_game.make(GAMES_PER_ROOM)
        slots = GAMES_PER_ROOM * hosted_game.spec.seats
        self.people = ProxyPlayer(game.spec, slots)
        opponents = [opponent.player_maker(game.spec)(game.spec, slots)] if opponent else []
        super().__init__(game, [self.people, *opponents], np.random.default_rng(), by_frame=True)
        # Kernels are loaded, or compiled, by their first call. That must not happen on the clock.
        self.start_instance(0, peoples_seats=[0])
        self.tick()
        read_tick_state(self, instance=0, seat=0)
        self.pause(0)

    def start_instance(self, instance: int, peoples_seats: Collection[int]) -> None:
        seating = [PEOPLE if seat in peoples_seats else AGENT for seat in range(self.game.spec.seats)]
        self.start(np.array([instance]), np.array([seating]))

    def reseat(self, instance: int, seat: int, player: int) -> None:
        """Give a seat to another player in mid-game. That player starts with no memory of the game so far."""
        seating = self._seating[instance] if self.running[instance] else self._paused.get(instance)
        if seating is not None:
            seating[seat] = player
            self.game.delay[instance, seat] = self.players[player].delay
            self.players[player].reset(np.array([instance * self.game.spec.seats + seat]), draw_seeds(self._rng, 1))

    def close(self) -> None:
        super().close()
        self.game.close()


class RealTimeGame(LiveGame):
    """One instance of a room's arena. It stays paused in the READY and COUNTDOWN phases."""

    def __init__(self, room: "Room", inputs: Inputs, notify: Notify) -> None:
        super().__init__(room.arena.game.spec, inputs, notify)
        self.ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._room = room
        self._arena = room.arena
        self._instance = room.add(self)
        self._first_slot = self._instance * self.spec.seats
        self._countdown_ticks = 0
        self._ticks_per_count = self.spec.frames_in(SECONDS_PER_COUNT)
        try:
            self._arena.start_instance(self._instance, inputs)
            self.tick_states = {seat: read_tick_state(self._arena, self._instance, seat) for seat in inputs}
        except BaseException:
            self.close()
            raise
        self.pause()

    async def play(self) -> None:
        await self.ended

    def set_inputs(self, inputs: Inputs) -> None:
        for seat in inputs.keys() ^ self.inputs.keys():
            self._arena.reseat(self._instance, seat, PEOPLE if seat in inputs else AGENT)
        ready_seats = self.inputs.keys() - self.awaited_seats
        self.inputs = inputs
        if self.phase == pb.Table.READY:
            self._wait_until_ready(inputs.keys() - ready_seats)

    def wants_action(self, seat: int) -> bool:
        return self.phase == pb.Table.PLAYING and self.tick_states[seat].acting

    def proceed(self, seat: int) -> None:
        if seat in self.awaited_seats:
            self._wait_until_ready(self.awaited_seats - {seat})
            self.notify(table_changed=True)

    def _wait_until_ready(self, seats: Collection[int]) -> None:
        self._await_seats(seats)
        if not seats:
            # A solo game has no countdown, so the key that starts it is also its first move.
            self.countdown = COUNTDOWN_FROM if self.spec.seats > 1 else 0
            self._countdown_ticks = self.countdown * self._ticks_per_count
            self.phase = pb.Table.COUNTDOWN

    def pause(self) -> None:
        self._arena.pause(self._instance)
        self.phase = pb.Table.READY
        self._await_seats(self.inputs)

    def before_tick(self) -> None:
        if self.phase == pb.Table.COUNTDOWN:
            self._count_down()
        if self.phase == pb.Table.PLAYING:
            for seat, human_input in self.inputs.items():
                state = self.tick_states[seat]
                action = human_input.next_action(state.scene.controls, state.mask)
                self._arena.people.actions[self._first_slot + seat] = action or human_input.idle_action

    def _count_down(self) -> None:
        if self._countdown_ticks:
            for human_input in self.inputs.values():
                human_input.clear_queued()
            self._countdown_ticks -= 1
            countdown = self._countdown_ticks // self._ticks_per_count + 1
            if countdown != self.countdown:
                self.countdown = countdown
                self.notify(table_changed=True)
        else:
            self._arena.resume(self._instance)
            self.phase = pb.Table.PLAYING
            self.begun = True
            self.notify(table_changed=True)

    def after_tick(self, due: float) -> None:
        status_changed = False
        for seat in self.shown_seats:
            state = read_tick_state(self._arena, self._instance, seat, due)
            status_changed |= state.eliminated != self.tick_states[seat].eliminated
            self.tick_states[seat] = state
        if self._arena.running[self._instance]:
            self.notify(table_changed=status_changed)
        else:
            self.ended.set_result(None)

    def close(self) -> None:
        self._arena.pause(self._instance)
        self._room.remove(self._instance)


class RoomKey(NamedTuple):
    """Games can share a room if their keys are equal."""

    game: str
    opponent_identity: str | None
    speed: float


class Room:
    """Ticks its arena on a timer, and closes when its last game is removed."""

    def __init__(self, rooms: "Rooms", key: RoomKey, arena: RoomArena, period: float) -> None:
        self.key = key
        self.arena = arena
        self.games: dict[int, RealTimeGame] = {}  # By instance.
        self._rooms = rooms
        self._period = period
        rooms.open.append(self)
        self._due = (math.floor(time.monotonic() / period) + self._offset()) * period  # On the monotonic clock.
        self._schedule_tick()

    def add(self, game: RealTimeGame) -> int:
        """Returns the free instance that the game now has."""
        instance = next(instance for instance in range(GAMES_PER_ROOM) if instance not in self.games)
        self.games[instance] = game
        return instance

    def remove(self, instance: int) -> None:
        del self.games[instance]
        if not self.games:
            self._timer.cancel()
            self._rooms.open.remove(self)
            self.arena.close()

    def _offset(self) -> float:
        """When this room should tick, as a share of the period. It changes as other rooms open and close."""
        return self._rooms.open.index(self) / len(self._rooms.open)

    def _schedule_tick(self) -> None:
        """A very late room skips periods. Under overload, games then slow down, and their frames still get out."""
        lateness = time.monotonic() - self._due
        periods = max(math.ceil(2 * lateness / self._period), 1)
        offset_error = math.remainder(self._offset() - self._due / self._period, 1)
        drift = min(max(offset_error, -MAX_DRIFT), MAX_DRIFT)
        self._due += self._period * (periods + drift)
        self._timer = asyncio.get_running_loop().call_later(self._due - time.monotonic(), self._on_timer)

    def _on_timer(self) -> None:
        games = [game for game in self.games.values() if not game.ended.done()]
        try:
            self._tick(games)
        except Exception as error:  # The games share one arena, so they all fail.
            for game in games:
                if not game.ended.done():
                    game.ended.set_exception(error)
        self._schedule_tick()

    def _tick(self, games: list[RealTimeGame]) -> None:
        for game in games:
            game.before_tick()
        playing = [game for game in games if game.phase == pb.Table.PLAYING]
        if not playing:
            return
        due_unix = time.time() + self._due - time.monotonic()
        self.arena.tick()
        for game in playing:
            game.after_tick(due_unix)
        self._rooms.metrics["gateway_ticks_total"] += len(playing)
        if time.time() > due_unix + LATE_SECONDS:
            self._rooms.metrics["gateway_late_ticks_total"] += len(playing)


class Rooms:
    def __init__(self) -> None:
        self.open: list[Room] = []
        self.metrics = {"gateway_ticks_total": 0.0, "gateway_late_ticks_total": 0.0}
        self._build_lock = asyncio.Lock()

    async def find_or_open(self, game: HostedGame, opponent: LoadedOpponent | None, speed: float) -> Room:
        """A room with a free instance, which the caller must take before it next awaits."""
        key = RoomKey(game.name, opponent.identity if opponent else None, speed)
        if room := self._find_vacant(key):
            return room
        async with self._build_lock:
            if room := self._find_vacant(key):  # The lock's last holder may have opened one.
                return room
            build = asyncio.create_task(asyncio.to_thread(RoomArena, game, opponent))
            try:
                arena = await asyncio.shield(build)
            except asyncio.CancelledError:  # The person has left, but a thread cannot be cancelled.
                build.add_done_callback(_close_unused_arena)
                raise
            return Room(self, key, arena, period=(game.spec.frame_seconds or 0) / speed)

    def _find_vacant(self, key: RoomKey) -> Room | None:
        return next((room for room in self.open if room.key == key and len(room.games) < GAMES_PER_ROOM), None)


def _close_unused_arena(build: "asyncio.Task[RoomArena]") -> None:
    if not build.cancelled() and not build.exception():
        build.result().close()
