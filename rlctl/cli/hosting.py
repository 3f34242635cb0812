"""The flags with which `play` and `serve` start a gateway, and running one in the foreground."""

import json
import math
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rlctl.core.errors import RlctlError

if TYPE_CHECKING:
    from rlctl.launch.gateway import GatewayConfig
    from rlctl.wire.registry import Target

GATEWAY_VARIABLE = "RLCTL_GATEWAY"

Host = Annotated[str | None, Option(help="Where a gateway listens. Beyond 127.0.0.1, people need its invite link.")]
Public = Annotated[str | None, Option(metavar="HOST", help="The name by which people reach it, if not --host.")]
Certificate = Annotated[Path | None, Option(help="A PEM file with the page's key and chain. Default: self-signed.")]
NoTls = Annotated[bool, Option("--no-tls", help="Encrypt nothing, as behind a TLS proxy or on a VPN.")]
Port = Annotated[int | None, Option(min=0, max=65535, help="Its page's. Default: 8470, or any if that is taken.")]
GrpcPort = Annotated[int | None, Option(min=0, max=65535, help="For windows and programs. Default: 8471, likewise.")]
MaxTables = Annotated[int | None, Option(min=1, max=4096, help="The most games at once. Default: 256.")]
Speed = Annotated[float | None, Option(min=0.1, max=20, help="Of games with a clock. Only those at 1 go on record.")]


def refuse_flags(why: str, **flags: object) -> None:
    """Raise RlctlError if any of `flags` was given. `why` follows the flag's name in the message."""
    for name, value in flags.items():
        if value is not None and value is not False:
            raise RlctlError(f"--{name.replace('_', '-')} {why}")


def find_run(run: Path | None, learner: str | None, look: bool) -> "Target | None":
    """The run that the flags name, or with `look`, the live one. None if there is none: a gateway needs no run."""
    from rlctl.wire.registry import NotLive, Target

    with suppress(NotLive):
        if run or learner or look:
            return Target.choose(run, learner)
    return None


def gateway_config(**flags: Any) -> "GatewayConfig":
    """Check the flags, and make a gateway's config of them. Flags that are None keep their defaults."""
    from rlctl.launch.gateway import GatewayConfig

    if flags.get("host") == "":
        raise RlctlError("--host is empty; 0.0.0.0 means every interface")
    if flags.get("certificate") and flags.get("no_tls"):
        raise RlctlError("give --certificate or --no-tls, not both")
    if math.isnan(flags.get("speed") or 0):
        raise RlctlError("--speed must be a number, not nan")
    return GatewayConfig(**{name: value for name, value in flags.items() if value is not None})


def write_private_file(name: str, text: str) -> Path:
    """Write `text` to a file in the state folder that only this user can read."""
    from rlctl.storage.atomic import replacing
    from rlctl.wire.registry import state_folder

    state_folder().mkdir(parents=True, exist_ok=True)
    path = state_folder() / name
    with replacing(path, mode=0o600) as partial:
        partial.write_text(text)
    return path


def _connection_help(addresses: dict[str, str]) -> str:
    """How to connect, for the host to read. The invite is printed only to a terminal."""
    link = addresses["link"]
    if "invite=" in link and not sys.stdout.isatty():
        grpc_port = addresses["grpc"].rpartition(":")[2]
        path = write_private_file(f"gateway-{grpc_port}.link", link + "\n")
        return f"the link has the invite, so it stays out of this log; it is in {path}"
    if "invite=" in link or "pin=" in link:
        return f"in a browser  {link}\nin a window   {GATEWAY_VARIABLE}='{link}' rlctl play GAME"
    return f"in a browser  {link}\nin a window   rlctl play GAME --gateway {addresses['grpc']}"


def tell_table_link(link: str) -> None:
    """Like the invite, a shared table's link is printed only to a terminal."""
    from rlctl.wire.client import printable

    if sys.stderr.isatty():
        print(f"others join this table in a browser, or with {GATEWAY_VARIABLE}='LINK' rlctl play", file=sys.stderr)
        print(printable(link), file=sys.stderr)
    else:
        path = write_private_file("table.link", link + "\n")
        print(f"the link by which others join this table is in {path}", file=sys.stderr)


def run_gateway(
    target: "Target | None", config: "GatewayConfig", as_json: bool, on_open: Callable[[str], None] | None = None
) -> None:
    """Run a gateway until Ctrl-C. `on_open` is given its link once people can connect."""
    from rlctl.system.process import Interrupt, service_module

    def announce(addresses: dict[str, str]) -> None:
        link = addresses["link"]
        print(json.dumps(addresses) if as_json else _connection_help(addresses), flush=True)
        print("the gateway is open; Ctrl-C closes it", file=sys.stderr)
        if on_open:
            on_open(link)

    service_module("gateway").serve(target, Interrupt(), config, announce)
