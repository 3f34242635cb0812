"""Games with no clock, in which each tick waits for every seat that has a choice."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import numpy as np

from rlctl.core.arena import Arena
from rlctl.core.spec import GameSpec

from ..ui.state import TickState
from .hosted_game import HostedGame
from .human_input import HumanInput
from .live_game import Inputs, LiveGame, Notify, ProxyPlayer, read_tick_state
from .opponents import LoadedOpponent
from .worker_pool import RemoteOpponent, WorkerPool

# A key that is held down repeats: first after a delay, and then at the scene's own pace.
KEY_REPEAT_DELAY_SECONDS = 0.25
MIN_KEY_REPEAT_SECONDS = 0.04


class TurnBasedGame(LiveGame):
    """The game is made, stepped, drawn and closed on `thread`, since a game in Python may be slow at any of those."""

    def __init__(self, thread: ThreadPoolExecutor, spec: GameSpec, inputs: Inputs, notify: Notify) -> None:
        super().__init__(spec, inputs, notify)
        self._thread = thread
        self._cleanup = ExitStack()
        self._opponent: RemoteOpponent | None = None
        self._actions: dict[int, list[float]] = {}  # By seat, for this tick.
        self._seats_on_turn: frozenset[int] = frozenset()  # The people who are shown that it is their turn.
        self._key_repeat_seconds = dict.fromkeys(inputs, KEY_REPEAT_DELAY_SECONDS)

    async def start(self, hosted_game: HostedGame, opponent: LoadedOpponent | None, workers: WorkerPool) -> None:
        if opponent:
            self._opponent = RemoteOpponent(workers, opponent, hosted_game.spec)
        self._begin_tick(await asyncio.wrap_future(self._thread.submit(self._make_arena, hosted_game)))

    def _make_arena(self, hosted_game: HostedGame) -> dict[int, TickState]:
        game = self._cleanup.enter_context(closing(hosted_game.make(1)))
        seats = self.spec.seats
        self.begun = seats > 1 and hosted_game.starts_at_random  # Otherwise, leaving would be a way out of a bad deal.
        self._proxy = ProxyPlayer(game.spec, seats)
        self._arena = Arena(game, [self._proxy], np.random.default_rng())
        self._arena.start(np.zeros(1, np.int64))
        return self._read_tick_states()

    def _read_tick_states(self) -> dict[int, TickState]:
        return {seat: read_tick_state(self._arena, 0, seat) for seat in self.shown_seats}

    def _tick(self) -> dict[int, TickState]:
        for seat, action in self._actions.items():
            self._proxy.actions[seat] = action
        self._arena.tick()
        return self._read_tick_states()

    def _begin_tick(self, tick_states: dict[int, TickState]) -> None:
        self.tick_states = tick_states
        self._actions = {}
        self._await_seats([seat for seat in self.inputs if tick_states[seat].acting])
        self._seats_on_turn = self.awaited_seats
        for seat in self.inputs.keys() - self.awaited_seats:
            self.inputs[seat].clear_queued()

    async def play(self) -> None:
        while self._arena.running[0]:
            await self._collect_actions()
            self.begun = True
            self._begin_tick(await asyncio.wrap_future(self._thread.submit(self._tick)))
            if self._arena.running[0]:
                self.notify(table_changed=True)

    def set_inputs(self, inputs: Inputs) -> None:
        """A person who comes back has their seat again from the next tick."""
        for seat in self.inputs.keys() - inputs.keys():
            self.inputs[seat].arrived.set()  # This ends the wait for their move.
        self.inputs = inputs
        self._seats_on_turn = self._seats_on_turn.intersection(inputs)
        self._await_seats(self.awaited_seats & inputs.keys())

    def wants_action(self, seat: int) -> bool:
        return seat in self._seats_on_turn

    async def _collect_actions(self) -> None:
        """The agent gets its views first, so that in a simultaneous move it thinks while the people do."""
        game = self._arena.game
        agents_seats = [seat for seat in range(self.spec.seats) if seat not in self.inputs]
        agent_acts = self._opponent and self._opponent.send_views(game, agents_seats)
        await asyncio.gather(*(self._collect_move(seat, self.inputs[seat]) for seat in self.awaited_seats))
        if self._opponent and agent_acts:
            self._actions |= await self._opponent.receive_actions()
        left_seats = [seat for seat in self.peoples_seats if game.acting[0, seat].any() and seat not in self._actions]
        if self._opponent and self._opponent.send_views(game, left_seats):
            self._actions |= await self._opponent.receive_actions()

    async def _collect_move(self, seat: int, human_input: HumanInput) -> None:
        action = await self._wait_for_person(seat, human_input)
        if action:
            self._actions[seat] = action
            self.begun = True  # A person has moved, even if others have yet to.
            self._await_seats(self.awaited_seats - {seat})
            # The last to move stays on turn until the tick is played, so that their quick next press counts.
            if self.awaited_seats:
                self._seats_on_turn -= {seat}
                human_input.clear_queued()
                self.notify(table_changed=True)

    async def _wait_for_person(self, seat: int, human_input: HumanInput) -> list[float] | None:
        """None if the agent takes the seat first.

        A new press acts at once. A held key or stick acts only after its repeat time, with no other input.
        """
        scene = self.tick_states[seat].scene
        mask = self.tick_states[seat].mask
        while seat in self.awaited_seats:
            human_input.arrived.clear()
            action = human_input.next_action(scene.controls, mask, use_held_keys=False)
            if action:
                self._key_repeat_seconds[seat] = KEY_REPEAT_DELAY_SECONDS
                return action
            with suppress(TimeoutError):
                async with asyncio.timeout(self._key_repeat_seconds[seat] if human_input.is_held else None):
                    await human_input.arrived.wait()
            if not human_input.arrived.is_set():
                action = human_input.next_action(scene.controls, mask)
                if action:
                    self._key_repeat_seconds[seat] = max(scene.seconds or 0, MIN_KEY_REPEAT_SECONDS)
                    return action
        return None

    def close(self) -> None:
        if self._opponent:
            self._opponent.close()
        self._thread.submit(self._cleanup.close)
