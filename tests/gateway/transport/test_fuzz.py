"""Malformed and oversized messages over command of a gateway's protocols. RLCTL_FUZZ_MESSAGES says how many."""

import asyncio
import json
import math
import os
import random
import ssl
from collections import Counter
from contextlib import suppress
from pathlib import Path

import aiohttp
import grpc
import psutil
from google.protobuf.json_format import MessageToDict
from tables import SPEED, PlayStream, served

from rlctl.gateway import limits
from rlctl.wire import security
from rlctl.wire.client import CHANNEL_OPTIONS
from rlctl.wire.generated import gateway_pb2 as pb

MESSAGES = int(os.environ.get("RLCTL_FUZZ_MESSAGES", "1000"))
INVITE = "an-invite-for-the-tests"
WORDS = (
    "",
    "enter",
    "n",
    "w",
    "j",
    "shift",
    "up",
    "w+d",
    "blind",
    "run:newest",
    "../x",
    "{0}%s",
    "\0",
    "é" * 30,
    "x" * 900,
)
NUMBERS = (0, 1, 2, 9, 44, 45, 180, 361, 2**31, 2**32 - 1)
FLOATS = (0.0, -1.0, 0.5, 1e-40, 3e38, math.inf, math.nan)
JSON_VALUES = (None, True, -1, 1.5, 10**400, "1e999", "\ud800", [], [[]], [None], {}, {"a": {}})
METHODS = (
    "/rlctl.play.Gateway/GetLobby",
    "/rlctl.play.Gateway/Nothing",
    "/grpc.health.v1.Health/Check",
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
)
UPGRADE = (
    "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: "
    + "A" * 22
    + "==\r\n"
)
LEAVE = pb.Command(leave={}).SerializeToString()
CALL_SECONDS = 1 / (limits.CALLS_PER_SECOND * limits.LOOPBACK_FACTOR)


class Fuzzer:
    def __init__(self, gateway, session, trust, spectated):
        self.sent = Counter()
        self.endings = Counter()
        self.rng = random.Random(6)
        self.link = gateway.link
        self.web = gateway.addresses["web"]
        self.session = session
        self.trust = trust
        self.spectated = spectated
        credentials = grpc.ssl_channel_credentials(Path("state/rlctl/gateway.pem").read_bytes())
        self.channel = grpc.aio.secure_channel(self.link.grpc, credentials, [*CHANNEL_OPTIONS, *security.TLS_OPTIONS])
        self.metadata = gateway.metadata

    def corrupt(self, data):
        rng = self.rng
        data = bytearray(data)
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(data))
            size = rng.choice((0, 1, 1, 1, 1, 2, 8, 2000, 70_000))
            data[at : at + rng.choice((0, 1, 1, 4, len(data)))] = rng.choice((rng.randbytes(size), b"\xff" * size))
        return bytes(data)

    def command(self):
        """A command that is well formed, but has odd values."""
        pick = self.rng.choice
        kinds = {
            "start": {"game": pick(("", "snake", *WORDS)), "opponent": pick(WORDS), "seat": pick(NUMBERS)},
            "join": {"token": pick(WORDS), "person": pick(WORDS), "place": pick(WORDS)},
            "sit": pick(NUMBERS),
            "rejoin": pick(WORDS),
            "spectate": pick(WORDS),
            "action": {"options": [pick(NUMBERS) for _ in range(pick((0, 1, 1, 2, 2, 100)))]},
            "key": {"name": pick(WORDS), "down": pick((True, False))},
            "click": {axis: pick((*FLOATS, *(self.rng.uniform(0, 800) for _ in range(9)))) for axis in "xy"},
            "proceed": {},
            "resign": {},
        }
        kind = pick((*kinds, "action", "key", "click"))
        return pb.Command(**{kind: kinds[kind]})

    def malformed(self, as_json):
        if not as_json:
            return self.corrupt(self.command().SerializeToString())
        fields = MessageToDict(self.command())
        rng = self.rng
        if rng.random() < 0.3:
            return self.corrupt(json.dumps(fields).encode()).decode("latin-1")
        ((kind, inner),) = fields.items()
        target = inner if isinstance(inner, dict) and inner and rng.random() < 0.8 else fields
        target[rng.choice(list(target))] = rng.choice(JSON_VALUES)
        return json.dumps(rng.choice((fields, fields, fields, fields[kind], fields | {"proceed": {}})))

    def script(self, as_json):
        """A stream's messages: a bad first one, or a good one and then odd ones."""
        rng = self.rng
        if rng.random() < 0.75:
            return [self.malformed(as_json)]
        game, opponent = rng.choice((("duel", "spam"), ("connect6", "random"), ("snake", "")))
        start = {"game": game, "opponent": opponent, "best_of": rng.randint(0, 3), "person": rng.choice(("", "{0}%s"))}
        start["shared"] = rng.random() < 0.2
        first = pb.Command(start=start) if rng.random() < 0.9 else pb.Command(spectate=self.spectated)
        odd = [self.command() for _ in range(rng.randint(0, 20))]
        return [*(command.SerializeToString() for command in (first, *odd)), self.malformed(as_json)]

    async def run_stream(self, route, messages, send, receive):
        """Send the messages, pausing so that games move on. Returns the ticket of any table that they opened."""
        ticket = ""
        with suppress(ConnectionError, grpc.RpcError, asyncio.InvalidStateError):
            for number, message in enumerate([*messages, LEAVE]):
                await send(message)
                self.sent[route] += number < len(messages)
                if not number and (frame := await receive()):
                    ticket = pb.Frame.FromString(frame).ticket
                await asyncio.sleep(0.002)
        with suppress(grpc.RpcError):
            while await receive():
                pass
        return ticket

    async def grpc_stream(self, messages=None):
        call = self.channel.stream_stream("/rlctl.play.Gateway/Play")(metadata=self.metadata)
        route = "clean-up" if messages else "gRPC stream"
        ticket = await self.run_stream(route, messages or self.script(False), call.write, call.read)
        overtaken = await call.details() == "Internal error from Core"  # The client's error for a late write.
        self.endings[f"gRPC stream {'closed' if overtaken else (await call.code()).name}"] += 1
        if await call.code() != grpc.StatusCode.OK:
            await self.close_table(ticket)

    async def close_table(self, ticket):
        if ticket:
            await self.grpc_stream([pb.Command(rejoin=ticket).SerializeToString()])

    async def grpc_call(self):
        metadata = self.rng.choice((self.metadata, self.metadata, [], [("authorization", "x" * 20_000)]))
        call = self.channel.unary_unary(self.rng.choice(METHODS))(self.malformed(False), metadata=metadata)
        with suppress(grpc.RpcError):
            await call
        self.sent["gRPC call"] += 1

    async def websocket(self):
        async def send(message):
            await (socket.send_str if isinstance(message, str) else socket.send_bytes)(message)

        async def receive():
            return message.data if (message := await socket.receive()).type == aiohttp.WSMsgType.BINARY else None

        async with self.session.ws_connect(f"wss://{self.web}/play?invite={INVITE}", ssl=self.trust) as socket:
            ticket = await self.run_stream("WebSocket", self.script(self.rng.random() < 0.7), send, receive)
        self.endings[f"WebSocket {socket.close_code}"] += 1
        if socket.close_code != aiohttp.WSCloseCode.OK:
            await self.close_table(ticket)

    async def write(self, route, address, data, trust):
        """Returns the start of the answer, if one comes soon."""
        answer = b""
        with suppress(OSError):
            reader, writer = await asyncio.open_connection(*address.rsplit(":", 1), ssl=trust)
            writer.write(data)
            self.sent[route] += 1
            with suppress(OSError):
                answer = await asyncio.wait_for(reader.read(12), 0.1)
            writer.transport.abort()
        return answer

    def request(self, path, more=""):
        return f"GET /{path}?invite={INVITE}&game=duel HTTP/1.1\r\nHost: {self.web}\r\n{more}\r\n".encode()

    async def http(self):
        path = self.rng.choice(("", "lobby", "preview", "schema", "play", "main.js", "%00", "..%2f", "%ff"))
        more = self.rng.choice(
            (UPGRADE, f"Origin: https://{self.web}\r\n", "Range: bytes=1-2\r\n", "Content-Length: 9\r\n")
        )
        answer = await self.write("HTTP", self.web, self.corrupt(self.request(path, more)), self.trust)
        self.endings[f"HTTP {answer[9:].decode()}"] += 1

    async def frames(self):
        """Corrupt the WebSocket's and HTTP/2's own frames, below the level of commands."""
        masked_text = b"\x81\x82\0\0\0\0{}"
        await self.write("raw bytes", self.web, self.request("play", UPGRADE) + self.corrupt(masked_text), self.trust)
        settings = b"\0\0\0\x04\0\0\0\0\0"
        data = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + settings + self.corrupt(b"\0\0\x03\x01\x04\0\0\0\x01\x83\x87\x84")
        await self.write("raw bytes", self.link.grpc, data, trusting("state/rlctl/gateway.pem", "h2"))

    async def not_tls(self):
        data = self.corrupt(self.rng.choice((b"\x16\x03\x01\x00\x20\x01", self.request("lobby"))))
        await self.write("raw bytes", self.rng.choice((self.web, self.link.grpc)), data, None)

    async def run(self):
        """Stay under the rate limit, which would otherwise turn most messages away unread."""
        routes = (self.grpc_stream, self.grpc_call, self.websocket, self.http, self.frames, self.not_tls)
        concurrency = asyncio.Semaphore(12)
        async with self.channel, asyncio.TaskGroup() as tasks:
            while self.sent.total() - self.sent["clean-up"] < MESSAGES:
                await concurrency.acquire()
                route = self.rng.choices(routes, (4, 2, 4, 3, 1, 1))[0]
                tasks.create_task(asyncio.wait_for(route(), 150)).add_done_callback(lambda _: concurrency.release())
                await asyncio.sleep(CALL_SECONDS)


def trusting(file, protocol):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.load_verify_locations(file)
    context.set_alpn_protocols([protocol])
    return context


def test_nothing_that_a_client_sends_breaks_the_gateway_or_reaches_its_log():
    async def fuzz():
        async with aiohttp.ClientSession() as session:
            fuzzer = Fuzzer(gateway, session, trusting("site.pem", "http/1.1"), bystander.frame.table.id)
            await fuzzer.run()
        return fuzzer

    Path("site.pem").write_bytes(security.self_signed())
    flags = ("--certificate", "site.pem", "--speed", SPEED)
    with Path("log").open("w") as log, served(Path.cwd() / "state", *flags, log=log, RLCTL_INVITE=INVITE) as gateway:
        bystander = PlayStream(gateway, pb.Command(start={"game": "connect6", "opponent": "random"}), None)
        bystander.turn()
        process = psutil.Process(gateway.process.pid)
        before = process.memory_info().rss
        fuzzer = asyncio.run(fuzz())
        growth = (process.memory_info().rss - before) / 2**20
        print(dict(fuzzer.sent), dict(fuzzer.endings), f"{growth:.0f} MiB more", sep="\n")
        bystander.act(0)
        assert bystander.turn(3).tick == 3
        assert gateway.start("connect6", "heuristic").play_out().table.results
    assert Path("log").read_text() == "the gateway is open; Ctrl-C closes it\n"
    assert {"gRPC stream INVALID_ARGUMENT", "WebSocket 4003", "HTTP 400"} <= fuzzer.endings.keys()
    assert not {"gRPC stream INTERNAL", "gRPC stream UNKNOWN", "WebSocket 4013", "HTTP 500"} & fuzzer.endings.keys()
    assert growth < 150  # Buffers and caches of pictures fill up.
