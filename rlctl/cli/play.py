"""The command with which a person plays."""

import getpass
import os
import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rlctl.cli import hosting, options, player_options
from rlctl.core.errors import RlctlError
from rlctl.launch.gateway import MAX_NAME_LENGTH, MAX_SERIES_GAMES, REJOIN_SECONDS

if TYPE_CHECKING:
    from rlctl.clients.gateway_client import GatewayClient
    from rlctl.wire.generated.gateway_pb2 import Command


def play(
    game: Annotated[str | None, Argument(help="A built-in game, a registered id or FILE.py:FUNCTION.")] = None,
    vs: Annotated[str | None, Option(metavar="PLAYER", help="A level, a player, or `newest`. See --list.")] = None,
    blind: Annotated[bool, Option("--blind", help="Play a style that is revealed only after the series.")] = False,
    seat: Annotated[
        str | None, Option(help="Your seat: first, second, its name or number, or a team. Default: the first free one.")
    ] = None,
    share: Annotated[bool, Option("--share", help="Get a link by which others join your table at --gateway.")] = False,
    games: Annotated[
        int | None, Option(min=1, max=MAX_SERIES_GAMES, help="Best of this many. Default: 1, or 3 if blind.")
    ] = None,
    name: Annotated[str | None, Option(help="Your name on the leaderboard. Default: your login name.")] = None,
    speed: hosting.Speed = None,
    web: Annotated[bool, Option("--web", help="Play in a browser, with a lobby and a leaderboard.")] = False,
    gateway: Annotated[
        str | None,
        Option(metavar="HOST:PORT", envvar=hosting.GATEWAY_VARIABLE, help="Play at this gateway. A link works too."),
    ] = None,
    show_lobby: Annotated[bool, Option("--list", help="Show the opponents, the tables and the leaderboard.")] = False,
    spectate: Annotated[str | None, Option(metavar="TABLE", help="Watch a table of --gateway.")] = None,
    rejoin: Annotated[str | None, Option(metavar="TICKET", help="Go back to your table at --gateway.")] = None,
    run: Annotated[Path | None, Option(help="Offer this run's agents, and give it the results.")] = None,
    game_flag: Annotated[str | None, Option("--game", help="GAME, as other commands take it.")] = None,
    latency_ms: Annotated[
        float | None, Option(help="The opponent's reaction time. Default: an agent's from training.")
    ] = None,
    seconds: player_options.Seconds = None,
    simulations: player_options.Simulations = None,
    sets: options.Sets = None,
    host: hosting.Host = None,
    port: hosting.Port = None,
    as_json: options.Json = False,
) -> None:
    """Play with or against agents and people, in a window or a browser."""
    if blind and vs:
        raise RlctlError("give --blind or --vs, not both")
    if game and game_flag:
        raise RlctlError("give GAME or --game, not both")
    if spectate and rejoin:
        raise RlctlError("give --spectate or --rejoin, not both")
    game = game or game_flag
    vs = "blind" if blind else vs
    host_flags = {"latency_ms": latency_ms, "seconds": seconds, "simulations": simulations, "host": host, "port": port}
    if gateway:
        _hide_invite(gateway)
        hosting.refuse_flags("is for a gateway of your own, not for --gateway", run=run, set=sets, **host_flags)
    else:
        hosting.refuse_flags("needs --gateway", spectate=spectate, rejoin=rejoin)
    if spectate or rejoin:
        hosting.refuse_flags("is for a new table", share=share)
    if web:
        lobby_flags = {"seat": seat, "games": games, "name": name, "share": share, "list": show_lobby}
        hosting.refuse_flags("is chosen in the lobby, with --web", **lobby_flags)
    elif share and not gateway:
        raise RlctlError("--share needs --gateway; `rlctl play --web --host 0.0.0.0` starts one that others can reach")
    else:
        hosting.refuse_flags("needs --web", host=host, port=port)
    if not (game or vs or run or web or gateway):
        raise RlctlError("name a game, as in `rlctl play GAME`; `rlctl list` shows them")
    if seconds or simulations:
        player_options.search_budget(seconds, simulations)  # Refuses a bad budget before anything is started.

    from rlctl.launch.gateway import PrivateGateway
    from rlctl.wire.registry import Target

    target = Target.choose(run) if run else None
    flags = {"game": game, "vs": vs, "settings": options.settings(sets) if sets else None, "speed": speed, **host_flags}
    if web and not gateway:
        hosting.run_gateway(target, hosting.gateway_config(**flags), as_json, _browse)
        return
    with ExitStack() as stack:
        start: dict[str, Any] = {"place": _encodable(seat), "best_of": games, "person": _person_name(name)}
        if gateway:
            start |= {"game": game, "opponent": vs, "speed": speed, "shared": share}
        else:
            private = PrivateGateway(target, hosting.gateway_config(**flags, grpc_port=0, private=True))
            stack.callback(private.close)
        if not web and not show_lobby:
            from rlctl.clients.window import require_display

            require_display("add --web to play in a browser")

        from rlctl.clients.gateway_client import GatewayClient

        client = stack.enter_context(closing(GatewayClient(gateway or private.address())))
        if web:
            _open_page(client, as_json)
        elif show_lobby:
            _show_lobby(client, game if gateway else None, as_json)
        else:
            if client.link.table:
                hosts_flags = {"blind": blind, "vs": vs, "games": games, "speed": speed, "share": share}
                hosting.refuse_flags("is the host's choice, and this link joins a table", **hosts_flags)
            first_command = _first_command(start, client.link.table, spectate, rejoin)
            _play_in_window(client, first_command, f"rlctl {game or ''}".strip(), bool(gateway), as_json)


def _first_command(start: dict[str, Any], table_token: str, spectate: str | None, rejoin: str | None) -> "Command":
    from rlctl.wire.generated.gateway_pb2 import Command

    fields: dict[str, Any] = {"start": start}
    if spectate or rejoin:
        fields = {"spectate": spectate, "rejoin": rejoin}
    elif table_token:
        fields = {"join": {"token": table_token, "person": start["person"], "place": start["place"]}}
    return Command(**fields)


def _holds_token(link: str) -> bool:
    return "invite=" in link or "table=" in link


def _hide_invite(link: str) -> None:
    """Restart with the link in the environment, because every user of a machine can read a command line."""
    words = [part for word in sys.orig_argv for part in (word.split("=", 1) if word == f"--gateway={link}" else [word])]
    if _holds_token(link) and link in words:
        at = words.index(link)
        del words[at - 1 : at + 1]  # The flag and its value.
        os.execve(sys.executable, [sys.executable, *words[1:]], os.environ | {hosting.GATEWAY_VARIABLE: link})


def _person_name(name: str | None) -> str:
    if name is None:
        with suppress(OSError, KeyError):
            name = getpass.getuser()[:MAX_NAME_LENGTH]
    return _encodable(name)


def _encodable(text: str | None) -> str:
    """A command line may hold bytes that are not UTF-8, which protobuf refuses."""
    return (text or "").encode(errors="replace").decode()


def _browse(link: str) -> None:
    """Open the link, but only for a person at a desktop: a text-mode browser would take the terminal over."""
    if sys.stdout.isatty() and (sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}):
        import html
        import threading
        import webbrowser

        if _holds_token(link):  # A token must stay off the browser's command line.
            page = f'<meta http-equiv="refresh" content="0; url={html.escape(link)}">'
            link = hosting.write_private_file("invite.html", page).as_uri()
        threading.Thread(target=webbrowser.open, args=(link,)).start()


def _open_page(gateway: "GatewayClient", as_json: bool) -> None:
    link = replace(gateway.link, web_port=gateway.lobby().web_port).url
    options.report({"link": link}, as_json, link)
    _browse(link)


def _show_lobby(gateway: "GatewayClient", game: str | None, as_json: bool) -> None:
    from rlctl.clients.listing import as_dict, lobby_lines

    lobby = gateway.lobby()
    options.report(as_dict(lobby), as_json, "\n".join(lobby_lines(lobby, game)))


def _play_in_window(
    gateway: "GatewayClient", first_command: "Command", title: str, remote: bool, as_json: bool
) -> None:
    from rlctl.clients import play
    from rlctl.clients.gateway_client import TableStream
    from rlctl.clients.listing import as_dict, series_line

    gateway.lobby()  # This reports a wrong address or invite before a window opens.
    stream = TableStream(gateway, first_command, REJOIN_SECONDS if remote else 0)
    series = play.play(stream, title, tell_ticket=remote, tell_link=hosting.tell_table_link)
    text = "\n".join(map(series_line, series)) or "no game was finished"
    options.report({"series": [as_dict(table) for table in series]}, as_json, text)
