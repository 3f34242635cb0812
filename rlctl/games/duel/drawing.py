"""A duel as a scene. Like the observation, it names no skill before it strikes, so feints work on people too."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from rlctl.arrays import Array
from rlctl.games.duel import layout
from rlctl.games.duel.skills import Skill
from rlctl.scene import Circle, Control, Point, Polygon, Rectangle, Scene, Shape, Text

WIDTH, HEIGHT = 520, 580
CENTRE = (260, 324)
SCALE = 25  # Pixels a metre.
BODY = layout.BODY_GAP / 2 * SCALE
MARGIN, BAR = 14, 205
LINGER = 7  # Ticks for which a hit stays on the screen.

NAMES = ("BLUE", "RED")
SEAT_COLOURS = ("#4da3ff", "#ff5d5d")
ROLE_COLOURS = dict(zip(layout.ROLES, ("#ff9d42", "#d06bff", "#5fe6d0", "#a5e86b", "#ffe066"), strict=True))
BACKGROUND, FLOOR, MARKING, WALL = "#10131c", "#202637", "#2a3248", "#596585"
WHITE, GOLD, ICE, SP_COLOUR = "#f2f4fa", "#ffd84d", "#b5e6ff", "#e6c75f"
STATUS_NAMES = {bit: name.upper() for name, bit in layout.STATUSES.items()}

SKILL_KEYS = "1234567890qwertyuiopasdfghjklzxcvbnm-=[];',."
MOVE_CONTROLS = (
    Control("up", "toward", layout.MOVE_HEAD, layout.TOWARD),
    Control("down", "away", layout.MOVE_HEAD, layout.AWAY),
    Control("left", "circle left", layout.MOVE_HEAD, layout.LEFT),
    Control("right", "circle right", layout.MOVE_HEAD, layout.RIGHT),
    Control("space", "run away", layout.MOVE_HEAD, layout.RUN_AWAY),
)


def _label(skill: Skill) -> str:
    return skill.name.replace("_", " ")


def _point(me: np.void, direction: str = "line", ahead: float = 0, right: float = 0) -> Point:
    """The pixel that lies some metres from a fighter, along one of its directions."""
    x, y = me[f"{direction}_x"], me[f"{direction}_y"]
    return (
        float(CENTRE[0] + SCALE * (me["x"] + ahead * x - right * y)),
        float(CENTRE[1] + SCALE * (me["y"] + ahead * y + right * x)),
    )


def _arena() -> Iterator[Shape]:
    radius = layout.ARENA_RADIUS * SCALE + BODY
    yield Circle(CENTRE, radius + 5, WALL)
    yield Circle(CENTRE, radius, FLOOR)
    for share in (1 / 3, 2 / 3):
        yield Circle(CENTRE, radius * share, MARKING, stroke=2)


def _zone(me: np.void, skill: Skill, length: float, colour: str, stroke: float = 0) -> Shape:
    if not skill.width:
        return Circle(_point(me), length * SCALE, colour, stroke)
    corners = ((0, -skill.width), (length, -skill.width), (length, skill.width), (0, skill.width))
    return Polygon(tuple(_point(me, "aim", *corner) for corner in corners), colour, stroke)


def _windup(me: np.void, skill: Skill) -> Iterator[Shape]:
    """The ground that a skill threatens, which fills as the wind-up runs, and flashes at the strike."""
    left = int(me["strikes_at"] + 1 - me["clock"])
    if left < 0 or not skill.range:
        return
    colour = ROLE_COLOURS[skill.role]
    length = skill.range + max(skill.travel, 0) * max(left - 1, 0) / skill.windup
    yield _zone(me, skill, length * (1 - left / (skill.windup + 1)), colour + ("30" if left else "68"))
    yield _zone(me, skill, length, colour, stroke=2)


def _body(me: np.void, colour: str) -> Iterator[Shape]:
    now, at = me["clock"], _point(me)
    if now < me["guard_until"]:
        yield Circle(at, BODY + 9, ROLE_COLOURS["resistance"] + "50")
        yield Circle(at, BODY + 9, GOLD if me["counter"] else ROLE_COLOURS["resistance"], stroke=3)
    yield Polygon(tuple(_point(me, "facing", *corner) for corner in ((1.0, 0), (0.2, -0.3), (0.2, 0.3))), WHITE)
    yield Circle(at, BODY, colour)
    if me["hit_for"] and me["hit_at"] == now - 1:
        yield Circle(at, BODY * 0.65, WHITE)
    if now < me["status_until"]:
        for star in range(3):
            angle = now * 0.7 + star * math.tau / 3
            yield Circle(_point(me, "line", 0.6 * math.cos(angle), 0.6 * math.sin(angle)), 3.5, GOLD)
    elif now < me["slow_until"]:
        yield Circle(at, BODY, ICE, stroke=3)


def _callouts(me: np.void, skill: Skill | None) -> Iterator[Shape]:
    """Words go on the side away from the opponent, so that the two fighters' do not overlap."""
    now, (x, y) = int(me["clock"]), _point(me)
    outward = -1 if (me["line_y"], me["line_x"]) > (0, 0) else 1
    x = min(max(x, 4 * MARGIN), WIDTH - 4 * MARGIN)
    if now < me["status_until"]:
        yield Text((x, y + 28 * outward), STATUS_NAMES[int(me["status"])], 15, GOLD)
    elif me["resisted_at"] and now - me["resisted_at"] <= LINGER:
        yield Text((x, y + 30 * outward), "RESISTED", 15, ROLE_COLOURS["resistance"])
    elif skill and now <= me["free_at"] + 1 and (now > me["strikes_at"] or not skill.range):
        yield Text((x, y + 30 * outward), _label(skill), 15, ROLE_COLOURS[skill.role])
    if me["hit_for"] and (age := now - int(me["hit_at"])) <= LINGER:
        yield Text((x, y + (48 + 2 * age) * outward), f"-{me['hit_for']}", 16 + min(int(me["hit_for"]), 99) // 8, WHITE)


def _bar(seat: int, top: float, height: float, share: float, colour: str) -> Shape:
    length = BAR * float(share)
    return Rectangle((WIDTH - MARGIN - length if seat else MARGIN, top), (length, height), colour, rounding=3)


def _panel(me: np.void, seat: int) -> Iterator[Shape]:
    edge = WIDTH - MARGIN if seat else MARGIN
    yield Text((edge, 16), f"{NAMES[seat]}  {me['hp']}", 16, SEAT_COLOURS[seat], "right" if seat else "left")
    yield _bar(seat, 28, 16, 1, MARKING)
    if me["clock"] - me["hit_at"] <= LINGER:
        yield _bar(seat, 28, 16, min((me["hp"] + me["hit_for"]) / layout.MAX_HP, 1), WHITE)
    yield _bar(seat, 28, 16, me["hp"] / layout.MAX_HP, SEAT_COLOURS[seat])
    yield _bar(seat, 48, 7, 1, MARKING)
    yield _bar(seat, 48, 7, me["sp"] / layout.MAX_SP, SP_COLOUR)


def _verdict(fighters: Array) -> Iterator[Shape]:
    hp = fighters["hp"]
    winner = int(hp.argmax())
    words, colour = ("DRAW", WHITE) if hp[0] == hp[1] else (f"{NAMES[winner]} WINS", SEAT_COLOURS[winner])
    yield Rectangle((0, 70), (WIDTH, 60), BACKGROUND + "d0")
    yield Text((CENTRE[0], 100), f"{'TIME' if hp.all() else 'K.O.'}  {words}", 36, colour)


def draw(fighters: Array, skills: Sequence[Skill], ended: bool) -> Scene:
    """`fighters` is one instance's two `FIGHTER` records."""
    in_use = [skills[me["skill"] - 1] if me["skill"] else None for me in fighters]
    shapes = list(_arena())
    for me, skill in zip(fighters, in_use, strict=True):
        shapes += _windup(me, skill) if skill else ()
    for me, colour in zip(fighters, SEAT_COLOURS, strict=True):
        shapes += _body(me, colour)
    for seat, me in enumerate(fighters):
        shapes += [*_panel(me, seat), *_callouts(me, in_use[seat])]
    seconds = math.ceil(round((layout.TIME_LIMIT - int(fighters[0]["clock"])) * layout.TICK_SECONDS, 6))
    shapes.append(Text((CENTRE[0], 38), f"{seconds // 60}:{seconds % 60:02}", 26, WHITE))
    if ended:
        shapes += _verdict(fighters)
    skill_controls = (
        Control(key, _label(skill), layout.SKILL_HEAD, option)
        for option, (key, skill) in enumerate(zip(SKILL_KEYS, skills, strict=True), 1)
    )
    return Scene(WIDTH, HEIGHT, BACKGROUND, tuple(shapes), (*MOVE_CONTROLS, *skill_controls))
