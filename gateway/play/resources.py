"""What all tables share: rooms for games with a clock, and a thread and opponent workers for games with none."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from rlctl.launch.gateway import GatewayConfig
from rlctl.wire.invites import Link

from .hosted_game import HostedGame
from .live_game import Inputs, LiveGame, Notify
from .opponents import LoadedOpponent
from .real_time import RealTimeGame, Rooms
from .turn_based import TurnBasedGame
from .worker_pool import WorkerPool

STANDARD_SPEEDS = (1, 0.75, 0.5)


class Resources:
    def __init__(self, games: Iterable[HostedGame], config: GatewayConfig, link: Link) -> None:
        self.link = link  # The gateway's own. Its ports are set once its servers have started.
        self.wait_seconds = config.wait_seconds
        self.speeds = list(dict.fromkeys((config.speed, *STANDARD_SPEEDS)))  # The first is the default.
        self.rooms = Rooms()
        self.workers = WorkerPool(config.max_tables, low_priority=any(game.has_clock for game in games))
        self._turn_based_thread = ThreadPoolExecutor(1)

    async def start_game(
        self,
        game: HostedGame,
        opponent: LoadedOpponent | None,
        speed: float,
        inputs: Inputs,
        notify: Notify,
    ) -> LiveGame:
        if game.has_clock:
            room = await self.rooms.find_or_open(game, opponent, speed)
            return RealTimeGame(room, inputs, notify)
        live_game = TurnBasedGame(self._turn_based_thread, game.spec, inputs, notify)
        try:
            await live_game.start(game, opponent, self.workers)
        except BaseException:
            live_game.close()
            raise
        return live_game

    async def close(self) -> None:
        await self.workers.close()
        self._turn_based_thread.shutdown(wait=False)
