"""A shared table through the real clients, at a gateway that wants an invite."""

import json
from contextlib import closing

import pytest
import table_games
from harness import until
from screens import Page, Window, chromium, virtual_screen
from table_games import Squads, name, stored_games
from tables import served

from rlctl.gateway.ui import waiting_room
from rlctl.wire.generated import gateway_pb2 as pb


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    return tmp_path_factory.mktemp("state")


@pytest.fixture(scope="module")
def squads(state):
    flags = ("--game", name(Squads), "--vs", name(table_games.steady))
    with served(state, *flags, RLCTL_INVITE="an-invite-for-the-tests") as gateway:
        yield gateway


def test_two_browsers_and_two_agents_finish_a_game_of_two_against_two(squads, state):
    with chromium() as browser, closing(Page(browser, squads.url)) as host:
        host.page.fill("#person", "Ann")
        host.page.click("#invite")
        host.page.wait_for_selector("#link")
        with closing(Page(browser, host.page.input_value("#link"))) as guest:
            guest.page.fill("#guest", "<b>Bo</b>")
            guest.page.click("#sit-down")
            guest.page.wait_for_selector("#screen[data-phase=WAITING][data-seat='1']")
            guest.scene_width = waiting_room.WIDTH
            guest.click(0.75 * waiting_room.WIDTH, waiting_room.HEADER + waiting_room.HEADING_HEIGHT + 20)
            guest.page.wait_for_selector("#screen[data-seat='2']")
            guest.page.reload()
            guest.page.wait_for_selector("#screen[data-seat='2']")
            host.page.keyboard.press("Enter")
            for client, key in ((guest, "0"), (host, "1")):
                client.page.wait_for_selector("#screen[data-phase=READY]")
                client.key(key, True)
            host.page.wait_for_selector("#screen[data-phase=OVER][data-outcomes=WIN]")
            guest.page.wait_for_selector("#screen[data-phase=OVER][data-outcomes=LOSS]")
            guest.page.keyboard.press("Escape")
            for person in ("Ann", "<b>Bo</b>"):
                guest.page.locator("#leaders td", has_text=person).wait_for()
            assert not host.errors and not guest.errors
    games = [(game["person"], game["seat"], game["outcome"], game["score"]) for game in stored_games(state / "rlctl")]
    assert games == [("<b>Bo</b>", 2, -1, 0.125), ("Ann", 0, 1, 0.625)]


def test_a_window_joins_by_the_link_and_takes_the_size_of_the_game(squads):
    host = squads.start("", person="Host", shared=True, speed=0.75)
    flags = ("--gateway", host.phase("WAITING").link, "--seat", "red", "--name", "Guest", "--json")
    with virtual_screen() as display, closing(Window(display, "play", *flags)) as window:
        assert window.has_width(waiting_room.WIDTH)
        host.send(proceed={})
        width = host.phase("READY").canvas.width
        until(lambda: window.has_width(width))
        window.focus()
        window.key("0", True)
        host.send(key={"name": "1", "down": True})
        assert host.phase("OVER").table.results[0].outcome == pb.Result.WIN
        window.focus()
        window.key("esc", True)
        out, err = window.process.communicate(timeout=60)
    (series,) = json.loads(out)["series"]
    assert [(result["seat"], result["outcome"]) for result in series["results"]] == [(1, "WIN")], err
    assert "table=" not in err
