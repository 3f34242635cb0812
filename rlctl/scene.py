"""Scene: one frame of a game as shapes and text, which any client can paint without knowing the game.

Coordinates are pixels from the top left. Colours are `#rrggbb` or `#rrggbbaa`. A `stroke` of 0 fills the shape.
"""

from dataclasses import dataclass
from typing import Literal

Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Rectangle:
    corner: Point
    size: Point
    colour: str
    rounding: float = 0


@dataclass(frozen=True, slots=True)
class Circle:
    centre: Point
    radius: float
    colour: str
    stroke: float = 0


@dataclass(frozen=True, slots=True)
class Polygon:
    """With a stroke and two points, a line."""

    points: tuple[Point, ...]
    colour: str
    stroke: float = 0


@dataclass(frozen=True, slots=True)
class Text:
    at: Point  # Halfway up the line, at the end or middle that `align` names.
    text: str
    height: float
    colour: str
    align: Literal["left", "center", "right"] = "center"


Shape = Rectangle | Circle | Polygon | Text


@dataclass(frozen=True, slots=True)
class Control:
    """Pressing `key` (as pygame names it) picks `option` on the action head numbered `head`."""

    key: str
    label: str
    head: int
    option: int


@dataclass(frozen=True, slots=True)
class Scene:
    width: int
    height: int
    background: str
    shapes: tuple[Shape, ...]  # Back to front.
    controls: tuple[Control, ...] = ()
