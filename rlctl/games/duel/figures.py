"""A fighter's looks: body, wind-up and effects, each a layer drawn about the fighter.

Like the observation, they name no skill before it strikes, so feints work on people too.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from rlctl import theme
from rlctl.games.duel import layout
from rlctl.games.duel.skills import Skill
from rlctl.scene import Circle, Layer, Line, Point, Polygon, Rectangle, Shape, layer
from rlctl.theme import GOLD, WHITE

SCALE = 26  # Pixels a metre.
BODY = layout.BODY_GAP / 2 * SCALE
FACINGS, AIMS = 32, 120  # Directions are rounded to this many, so that layers repeat.
LINGER = 7  # Ticks for which a hit stays on the screen.

SEAT_COLOURS = (theme.BLUE, theme.RED)
ROLE_COLOURS = dict(zip(layout.ROLES, ("#ff9d42", "#d06bff", "#5fe6d0", "#a5e86b", "#ffe066"), strict=True))
ICE, STEEL = "#b5e6ff", "#dfe6f5"
STATUS_NAMES = {bit: name.upper() for name, bit in layout.STATUSES.items()}

# By pose: where the sword hand is, ahead and to the right in pixels, and the blade's angle from straight ahead.
POSES = {"ready": (10, 11, -15), "winding": (-1, 16, 95), "striking": (19, 0, -25), "guarding": (16, 11, -90)}
POSES["helpless"] = (-3, 16, 140)


class Fighter(NamedTuple):
    """What drawing needs of a `FIGHTER` record, in that record's order."""

    x: float
    y: float
    line_x: float
    line_y: float
    aim_x: float
    aim_y: float
    facing_x: float
    facing_y: float
    sp: float
    clock: int
    hp: int
    skill: int
    strikes_at: int
    free_at: int
    status: int
    status_until: int
    slow_until: int
    guard_until: int
    counter: int
    hit_at: int
    hit_for: int
    resisted_at: int
    on_target: bool


class Look(NamedTuple):
    """What drawing needs of a skill."""

    label: str
    colour: str
    range: float
    width: float
    windup: int
    travel: float

    @classmethod
    def of(cls, skill: Skill) -> "Look":
        label = skill.name.replace("_", " ").capitalize()
        return cls(label, ROLE_COLOURS[skill.role], skill.range, skill.width, skill.windup, skill.travel)


def _along(angle: float, ahead: float, right: float = 0) -> Point:
    x, y = math.cos(angle), math.sin(angle)
    return ahead * x - right * y, ahead * y + right * x


def _direction(x: float, y: float, steps: int) -> int:
    return round(math.atan2(y, x) / math.tau * steps) % steps


@layer("zone {0}", glides=True)
def _zone(seat: int, look: Look, left: int, aim: int, own: bool) -> Iterator[Shape]:
    """The ground that a skill threatens, which fills as the wind-up runs, and flashes at the strike."""
    length = SCALE * (look.range + max(look.travel, 0) * max(left - 1, 0) / look.windup)
    angle, half = aim * math.tau / AIMS, look.width * SCALE

    def area(length: float, colour: str, stroke: float = 0) -> Shape:
        corners = ((0, -half), (length, -half), (length, half), (0, half))
        lane = Polygon(tuple(_along(angle, *corner) for corner in corners), colour, stroke)
        return lane if half else Circle((0, 0), length, colour, stroke)

    fill, rim = (("16", "50") if own else ("38", "e0")) if left else (("38", "80") if own else ("68", "ff"))
    yield area(length * (1 - left / (look.windup + 1)), look.colour + fill)
    yield area(length, look.colour + rim, stroke=2)
    if not left and half:
        yield Line((_along(angle, BODY), _along(angle, length)), WHITE + "d0", 3)
    elif not left:
        arc = (_along(angle + step / 7, 0.8 * min(length, 3.5 * SCALE)) for step in range(-6, 7))
        yield Line(tuple(arc), WHITE + "d0", 3)


@layer("body {0}", glides=True)
def _body(seat: int, facing: int, pose: str, hurt: bool) -> Iterator[Shape]:
    angle, (ahead, right, blade) = facing * math.tau / FACINGS, POSES[pose]
    colour = WHITE if hurt else theme.mix(SEAT_COLOURS[seat], theme.DIM, 0.5 * (pose == "helpless"))
    dark = theme.mix(SEAT_COLOURS[seat], theme.BACKGROUND, 0.5)
    x, y = hand = _along(angle, ahead, right)

    def sword(along: float, across: float = 0) -> Point:
        dx, dy = _along(angle + math.radians(blade), along, across)
        return x + dx, y + dy

    cape = ((0, -12), (-19, -13), (-22, 0), (-19, 13), (0, 12))
    yield Circle((2, 4), BODY + 5, "#00000058")
    yield Polygon(tuple(_along(angle, *corner) for corner in cape), dark)
    yield Polygon((sword(3, -2.5), sword(23, -2.5), sword(30), sword(23, 2.5), sword(3, 2.5)), STEEL)
    yield Line((sword(4, -5), sword(4, 5)), GOLD, 2.5)
    yield Line((_along(angle, 10, -13), _along(angle, 0, -11), _along(angle, 0, 11), hand), colour, 8)
    yield Line((_along(angle, -1, -8), _along(angle, -1, 8)), colour, 17)
    yield Circle(_along(angle, 1), 8.5, dark)
    yield Circle(_along(angle, 2), 6.5, theme.mix(SEAT_COLOURS[seat], WHITE, 0.75))


@layer("aura {0}", glides=True)
def _aura(seat: int, colour: str, radius: float) -> Iterator[Shape]:
    yield Circle((0, 0), radius, colour + "40")
    yield Circle((0, 0), radius, colour, stroke=2.5)


@layer("stars {0}", glides=True)
def _stars(seat: int, turn: int) -> Iterator[Shape]:
    for star in range(3):
        x, y = _along((turn / 9 + star / 3) * math.tau, BODY + 5)
        tips = (_along(tip * math.tau / 10, 2.5 if tip % 2 else 6) for tip in range(10))
        yield Polygon(tuple((x + dx, y + dy) for dx, dy in tips), GOLD)


@layer("sparks {0}", glides=True)
def _sparks(seat: int, age: int, heavy: bool) -> Iterator[Shape]:
    reach = (14 if heavy else 8) * age + 8
    for ray in range(8):
        angle = (ray + 0.3) * math.tau / 8
        ends = (_along(angle, reach), _along(angle, reach + (14 if ray % 2 else 8)))
        yield Line(ends, GOLD + ("ff" if age == 1 else "90"), 3 if heavy else 2)


@layer("word {0}", glides=True)
def _word(seat: int, words: str, colour: str, ticks_left: int = 0) -> Iterator[Shape]:
    yield from theme.shadowed((0, 0), words, 13, colour)
    if ticks_left:
        yield Rectangle((-1.5 * ticks_left, 9), (3 * ticks_left, 3), colour)


@layer("damage {0}", glides=True)
def _damage(seat: int, amount: int, fading: bool) -> Iterator[Shape]:
    colour = (GOLD if amount >= 50 else WHITE) + ("80" if fading else "")
    return theme.shadowed((0, 0), f"-{amount}", 16 + min(amount, 99) // 7, colour)


def ground(me: Fighter, seat: int, look: Look | None, at: Point, own: bool) -> Iterator[Layer]:
    now = me.clock
    if look and look.range and (left := me.strikes_at + 1 - now) >= 0:
        aim = _direction(me.aim_x, me.aim_y, AIMS) if look.width or not left else 0
        aim -= 0 if look.width else aim % 10  # The slash of a circle needs no precision.
        yield _zone(seat, look, left, aim, own).at(at)
    if now < me.guard_until:
        yield _aura(seat, GOLD if me.counter else ROLE_COLOURS["resistance"], BODY + 15).at(at)
    elif now < me.slow_until:
        yield _aura(seat, ICE, BODY + 7).at(at)


def figure(me: Fighter, seat: int, look: Look | None, at: Point) -> Iterator[Layer]:
    now, pose = me.clock, "ready"
    if now < me.status_until or not me.hp:
        pose = "helpless"
    elif look and look.range and now <= me.strikes_at + 2:
        pose = "winding" if now <= me.strikes_at else "striking"
    elif now < me.guard_until:
        pose = "guarding"
    age = now - me.hit_at if me.hit_for else LINGER
    yield _body(seat, _direction(me.facing_x, me.facing_y, FACINGS), pose, age == 1).at(at)
    if pose == "helpless":
        yield _stars(seat, now % 9).at(at)
    if age <= 2:
        yield _sparks(seat, age, me.hit_for >= 50).at(at)


def callouts(me: Fighter, seat: int, look: Look | None, at: Point) -> Iterator[Layer]:
    """Words go on the side away from the opponent, so that the two fighters' do not overlap."""
    now, (x, y) = me.clock, at
    outward = -1 if (me.line_y, me.line_x) > (0, 0) else 1
    beside = (x, y + 38 * outward)
    if now < me.status_until:
        yield _word(seat, STATUS_NAMES[me.status], GOLD, me.status_until - now).at(beside)
    elif me.resisted_at and now - me.resisted_at <= LINGER:
        yield _word(seat, "RESISTED", ROLE_COLOURS["resistance"]).at(beside)
    elif look and now <= me.free_at + 1 and (now > me.strikes_at or not look.range):
        yield _word(seat, look.label, look.colour).at(beside)
    if me.hit_for and (age := now - me.hit_at) <= LINGER:
        yield _damage(seat, me.hit_for, age > LINGER - 2).at((x, y + (58 + 2.5 * age) * outward))
