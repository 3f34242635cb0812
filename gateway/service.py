"""The gateway's start-up, main loop and shutdown. One event loop runs both servers and every table."""

import asyncio
import gc
import os
import socket
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress

import grpc
import uvloop

from rlctl.core.errors import RlctlError
from rlctl.core.scene import Scene
from rlctl.launch.gateway import GRPC_PORT, WEB_PORT, GatewayConfig
from rlctl.system.process import Chore, Interrupt
from rlctl.wire.addresses import is_loopback, join
from rlctl.wire.registry import Target

from .limits import StatusError
from .lobby.catalog import Catalog, build_catalog
from .lobby.lobby import Lobby
from .play.warm_up import preview_scene, warm_up_rooms
from .transport.authenticator import Authenticator
from .transport.endpoint import Endpoint
from .transport.grpc_server import grpc_server
from .transport.stream import StreamHandler

LOOP_SECONDS = 0.25
EXPIRY_SECONDS = 1  # Between checks for absent people and idle addresses.
HEARTBEAT_SECONDS = 1.0
GIL_SWITCH_SECONDS = 0.0005  # The longest that a tick waits for the interpreter while a thread loads or draws.
GC_THRESHOLDS = (4000, 5, 20)

Announce = Callable[[dict[str, str]], None]


def serve(target: Target | None, interrupt: Interrupt, config: GatewayConfig, announce: Announce) -> None:
    """Run until interrupted. `announce` is given the gateway's addresses once clients can connect."""
    os.environ |= {"OMP_NUM_THREADS": "1", "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    endpoint = Endpoint.from_config(config)
    catalog = build_catalog(target, config)
    previews = {}
    if not config.private:
        for name, game in catalog.games.items():
            warm_up_rooms(game)
            previews[name] = preview_scene(game)
    sys.setswitchinterval(GIL_SWITCH_SECONDS)
    if endpoint.local and not endpoint.invite and not is_loopback(config.host):
        print(f"anyone who can reach {config.host} may play: publish its ports on loopback only", file=sys.stderr)
    uvloop.run(GatewayService(config, endpoint, catalog, previews).run(interrupt, announce))


class GatewayService:
    def __init__(self, config: GatewayConfig, endpoint: Endpoint, catalog: Catalog, previews: dict[str, Scene]) -> None:
        self._config = config
        self._endpoint = endpoint
        self._catalog = catalog
        self._previews = previews
        self._lobby = Lobby(catalog, config, endpoint.link(web_port=0, grpc_port=0))
        self._authenticator = Authenticator(endpoint.invite, endpoint.local)
        self._streams = StreamHandler(self._lobby, self._authenticator, config.max_tables)

    async def run(self, interrupt: Interrupt, announce: Announce) -> None:
        async with AsyncExitStack() as stack:
            if self._catalog.run:
                stack.callback(self._catalog.run.close)
            stack.push_async_callback(self._lobby.close)
            grpc_port = await self._start_grpc_server(stack)
            addresses = {"grpc": join(self._endpoint.host, grpc_port)}
            web_port = 0
            if not self._config.private:
                web_port, metrics_address = await self._start_http_servers(stack)
                addresses |= {"web": join(self._endpoint.host, web_port), "metrics": metrics_address}
            link = self._endpoint.link(web_port, grpc_port)
            self._lobby.resources.link = link
            gc.freeze()  # A full collection stops every game, so it must be short and rare.
            gc.set_threshold(*GC_THRESHOLDS)
            announce(addresses | {"link": link.url})
            stack.callback(asyncio.create_task(self._follow_run(addresses)).cancel)

            expiry = Chore(EXPIRY_SECONDS, self._expire)
            while not interrupt.received:
                await asyncio.sleep(LOOP_SECONDS)
                expiry.run_if_due()
                await self._lobby.resources.workers.remove_dead()
                await self._lobby.results.flush()
            self._close_tables()

    async def _start_grpc_server(self, stack: AsyncExitStack) -> int:
        """Returns its port."""
        config = self._config
        server = grpc_server(self._lobby, self._authenticator, self._streams)
        with _listen(config.host, config.grpc_port, GRPC_PORT) as probe:  # gRPC would not say why a port is refused.
            port = probe.getsockname()[1] if config.grpc_port != 0 else 0
        if pem := self._endpoint.grpc_pem:
            port = server.add_secure_port(join(config.host, port), grpc.ssl_server_credentials([(pem, pem)]))
        else:
            port = server.add_insecure_port(join(config.host, port))
        await server.start()
        stack.push_async_callback(server.stop, 1)
        return port

    async def _start_http_servers(self, stack: AsyncExitStack) -> tuple[int, str]:
        """Serve the web page and the metrics. Returns the page's port and the metrics' address."""
        # A private gateway serves neither, so it starts sooner without these imports.
        from aiohttp.web import SockSite

        from rlctl.wire.metrics import serve_metrics

        from .transport.web_server import web_runner

        listener = _listen(self._config.host, self._config.port, WEB_PORT)
        runner = web_runner(self._lobby, self._authenticator, self._streams, self._previews)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await SockSite(runner, listener, ssl_context=self._endpoint.web_tls).start()
        return listener.getsockname()[1], serve_metrics(self._metrics, self._config.metrics)

    def _metrics(self) -> dict[str, float]:
        return self._lobby.metrics() | self._streams.metrics()

    async def _follow_run(self, addresses: dict[str, str]) -> None:
        while self._catalog.run:
            await asyncio.to_thread(self._catalog.run.heartbeat, addresses)
            await asyncio.to_thread(self._catalog.refresh)
            await asyncio.sleep(HEARTBEAT_SECONDS)

    def _expire(self) -> None:
        self._authenticator.forget_idle_addresses()
        self._lobby.check_timers()

    def _close_tables(self) -> None:
        for table in list(self._lobby.tables):
            # A private gateway stops because its window has closed, which counts as leaving.
            have_left = [person for person in table.people if self._config.private or not person.connection]
            error = StatusError(grpc.StatusCode.ABORTED, "the gateway is stopping")
            self._lobby.close_table(table, error, losers=have_left)


def _listen(host: str, port: int | None, default_port: int) -> socket.socket:
    """With `port` None, take `default_port` if it is free, and otherwise any port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, default_port), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise RlctlError(f"cannot listen on {join(host, port or default_port)}: {cause}") from None
