"""Several people at one table, and games with more than two seats, played over gRPC."""

import table_games
from harness import until
from table_games import Hunt, Rounds, Squads, name, stored_games
from tables import SPEED, served_privately

from rlctl.wire.generated import gateway_pb2 as pb
from rlctl.wire.invites import Link
from rlctl.wire.registry import state_folder


def hosting(game, wait_seconds=120, **options):
    settings = {f"game.{key}": value for key, value in options.items()}
    return served_privately(game=name(game), vs=name(table_games.steady), settings=settings, wait_seconds=wait_seconds)


def seated(gateway, game="", opponent="", speed=0, **place_by_person):
    """A stream for each person, once all are in the first one's waiting room."""
    (host, place), *guests = place_by_person.items()
    streams = [gateway.start(game, opponent, person=host, place=place, shared=True, speed=speed)]
    link = streams[0].phase("WAITING").link
    for person, place in guests:
        streams.append(gateway.join(link, person, place))
        streams[-1].phase("WAITING")
    return streams


def start_clock(*streams):
    streams[0].send(proceed={})
    for stream in streams:
        stream.phase("READY")
        stream.send(proceed={})


def move(stream, tick):
    assert stream.turn(tick).tick == tick
    stream.act(1)


def result(stream):
    (only,) = stream.phase("OVER").table.results
    return pb.Result.Outcome.Name(only.outcome), only.score


def stored(*columns):
    return [tuple(game[column] for column in ("person", *columns)) for game in stored_games(state_folder())]


def texts(frame):
    return {shape.text for layer in frame.layers for shape in layer.shapes}


def test_people_choose_seats_by_a_link_and_each_is_sent_only_their_own_view():
    with hosting(Squads, mortal=True) as gateway:
        ann, bo = seated(gateway, Ann="", Bo="blue")
        link = ann.frame.link
        table_id = ann.frame.table.id
        assert Link.parse(link).table.encode() not in gateway.lobby().SerializeToString()
        for first_command, status, message in [
            ({"join": {"token": table_id}}, "NOT_FOUND", "never was"),
            ({"join": {}}, "NOT_FOUND", "never was"),
            ({"join": {"token": Link.parse(link).table, "place": "red_0"}}, "INVALID_ARGUMENT", "no free seat"),
            ({"join": {"token": Link.parse(link).table, "place": "blu"}}, "INVALID_ARGUMENT", "did you mean blue?"),
            ({"spectate": table_id}, "PERMISSION_DENIED", "no spectators"),
        ]:
            code, details = gateway.connect(**first_command).refused()
            assert code == status and message in details
        for command, refusal in [({"sit": 0}, "Ann has that seat"), ({"sit": 4}, "0 to 3"), ({"proceed": {}}, "Ann")]:
            bo.send(**command)
            assert refusal in bo.ignored()
        bo.send(sit=3)
        ann.until(lambda frame: [person.seat for person in frame.table.people] == [0, 3])
        assert {"Ann", "Bo", "RED", "BLUE", "blue_1"} <= set(ann.words())

        sent = {ann: set(), bo: set()}

        def read_until(stream, condition):
            return stream.until(lambda frame: sent[stream].update(texts(frame)) or condition(frame))

        ann.send(proceed={})
        for stream in sent:
            read_until(stream, lambda frame: frame.table.phase == pb.Table.READY)
            stream.send(proceed={})
        assert gateway.join(link, "Late").refused()[0] == "FAILED_PRECONDITION"
        read_until(bo, lambda frame: "You are out" in bo.words() and frame.tick > 2)
        ann.send(key={"name": "1", "down": True})
        for stream, hundred in ((ann, "1"), (bo, "4")):
            read_until(stream, lambda frame: frame.table.phase == pb.Table.OVER)
            assert [text[0] for text in sent[stream] if len(text) == 3 and text.isdigit()] == [hundred]
            assert "@" not in sent[stream]
        assert ann.frame.ticket != bo.frame.ticket
        assert "YOU WIN" in ann.words() and "YOU LOSE" in bo.words()

        ann.send(key={"name": "r", "down": True})
        assert bo.phase("WAITING").link == link
        twin = gateway.join(link, "Ann").phase("WAITING").table
        assert (twin.person, twin.seat) == ("Ann 2", 1)
    assert stored("outcome", "score", "other_people") == [("Ann", 1, 0.625, 1), ("Bo", -1, 0.125, 1)]


def test_with_a_clock_the_agent_stands_in_for_whoever_drops_and_takes_over_from_whoever_leaves():
    with hosting(Squads) as gateway:
        ann, bo, cy = seated(gateway, Ann="red", Bo="red", Cy="blue")
        start_clock(ann, bo, cy)
        ticket = cy.phase("PLAYING").ticket
        cy.drop()
        tick = ann.until(lambda frame: frame.table.people[2].replaced).tick
        ann.until(lambda frame: frame.tick > tick + 1)
        cy = gateway.connect(rejoin=ticket)
        assert not cy.phase("PLAYING").table.people[2].replaced
        bo.leave()
        assert bo.frame.table.phase == pb.Table.OVER and bo.frame.table.results[0].resigned
        assert gateway.connect(rejoin=bo.frame.ticket).refused()[0] == "NOT_FOUND"
        tick = ann.until(lambda frame: len(frame.table.people) == 2).tick
        assert "Bo has left; the agent has taken over" in ann.words()
        ann.until(lambda frame: frame.tick > tick + 10)  # The agent's first action has landed.
        ann.send(key={"name": "1", "down": True})
        assert [result(ann), result(cy)] == [("WIN", (1 + 0.25) / 2), ("LOSS", (0 + 0.25) / 2)]
        ann.leave()
        assert cy.until(lambda frame: len(frame.table.people) == 1).table.people[0].host
    assert stored("outcome") == [("Ann", 1), ("Bo", -1), ("Cy", -1)]


def test_in_turns_nobody_who_idles_or_is_gone_holds_the_table_up():
    with hosting(Rounds, wait_seconds=3, seats=4) as gateway:
        ann, bo, cy = seated(gateway, Ann="0", Bo="1", Cy="3")
        ann.send(proceed={})
        move(ann, 0)
        bo.turn(1)
        cy.drop()
        ann.act(1)
        assert ann.ignored() == "it is not your turn"
        ann.until(lambda frame: any("Bo to move" in word and "s left" in word for word in ann.words()))
        move(ann, 4)
        assert [result(ann), result(bo)] == [("WIN", 2), ("LOSS", 0)]
        assert "Place 1 of 4  ·  Score 2" in ann.words()
    assert stored("outcome", "opponent_elo") == [("Ann", 1, None), ("Bo", -1, None), ("Cy", -1, None)]


def test_sixteen_allies_move_at_once_and_are_ranked_by_their_return():
    with hosting(Rounds, seats=16, in_turns=False, cooperative=True) as gateway:
        alone = gateway.start("", person="Alone", seat=15)
        move(alone, 0)
        move(alone, 1)
        assert result(alone) == ("SOLO", 2 * (1 + 15 * 0.25) / 16)

        ann, bo = seated(gateway, Ann="", Bo="")
        ann.send(proceed={})
        move(ann, 0)
        ann.until(lambda frame: not frame.your_turn and "Bo to move" in ann.words())
        move(bo, 0)
        move(ann, 1)
        bo.turn(1)
        bo.leave()
        assert result(ann) == ("SOLO", (3 + 29 * 0.25) / 16)
        leaders = until(lambda: len(leaders := gateway.lobby().games[0].leaderboard) == 2 and leaders)
        assert [leader.person for leader in leaders] == ["Ann", "Alone"]
    assert stored("opponent", "abandoned") == [("Alone", "", 0), ("Ann", "", 0), ("Bo", "", 1)]


def test_a_person_plays_a_role_with_its_own_action_space():
    with served_privately(game=name(Hunt), speed=SPEED) as gateway:
        assert [list(head.seats) for head in gateway.lobby().games[0].heads] == [[0, 1], [2], [2]]
        hunter, prey = seated(gateway, Hunter="hunter", Prey="prey")
        hunter.send(key={"name": "2", "down": True})
        prey.send(analog={"sticks": [-0.5, 0, 0, 0]})
        start_clock(hunter, prey)
        assert result(prey) == ("LOSS", -0.5)
        assert result(hunter)[1] >= 1


def test_two_people_play_a_series_of_connect6_that_moves_no_rating(gateway):
    ann = gateway.start("connect6", "skilled", person="Black", shared=True, best_of=3)
    link = ann.phase("WAITING").link
    bo = gateway.join(link, "White")
    bo.phase("WAITING")
    assert "every seat" in gateway.join(link, "Third").refused()[1]
    ann.send(proceed={})
    for tick, (stream, cell) in enumerate([(ann, 0), (bo, 1), (bo, 2)]):
        stream.turn(tick)
        stream.act(cell)
    assert ann.turn(3).mask[:4] == bytes([0, 0, 0, 1])
    bo.send(resign={})
    assert ann.phase("BETWEEN").table.results[0].outcome == pb.Result.WIN
    ann.send(proceed={})
    bo.phase("BETWEEN")
    assert bo.turn().table.seat == 0
    bo.send(resign={})
    ann.phase("OVER")
    assert {"YOU WIN", "Against White"} <= set(ann.words())

    def leaders():
        return {leader.person: leader for leader in gateway.game("connect6").leaderboard}

    until(lambda: "Black" in leaders() and leaders()["Black"].wins == 2)
    assert leaders()["White"].losses == 2 and not leaders()["Black"].HasField("elo")


def test_a_duel_pauses_only_when_both_people_have_dropped(gateway):
    ann, bo = seated(gateway, "duel", "flee", speed=1, Left="", Right="")
    start_clock(ann, bo)
    ann.phase("PLAYING")
    bo.phase("PLAYING")
    assert "sp 0" in ann.frame.stack and "sp 0" not in bo.frame.stack
    ann.drop()
    bo.until(lambda frame: frame.table.people[0].replaced)
    bo.drop()
    until(lambda: (table := gateway.table_of("Left")) and table.phase == pb.Table.READY)
    back = gateway.connect(rejoin=ann.frame.ticket)
    tick = back.phase("READY").tick
    back.send(proceed={})
    assert back.until(lambda frame: frame.tick > tick).table.people[1].replaced
    gateway.connect(rejoin=bo.frame.ticket).phase("PLAYING")
