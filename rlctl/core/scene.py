"""Scene: one frame of a game as shapes and text, which any client can paint without knowing the game.

Coordinates are pixels from the top left. Colours are `#rrggbb` or `#rrggbbaa`. A `stroke` of 0 fills the shape.
"""

import functools
import importlib.util
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple, ParamSpec, cast

Point = tuple[float, float]
Arguments = ParamSpec("Arguments")

LAYERS_REMEMBERED = 2048  # The size of the cache of each function that has the `layer` decorator.
LEAST_CHARACTER_WIDTH = 0.4  # In text heights.
GAMEPAD_KEYS = ("pad_a", "pad_b", "pad_x", "pad_y", "pad_lb", "pad_rb")  # A gamepad's buttons, by their Xbox names.


@dataclass(frozen=True, slots=True)
class Rectangle:
    corner: Point
    size: Point
    colour: str
    rounding: float = 0
    stroke: float = 0


@dataclass(frozen=True, slots=True)
class Circle:
    centre: Point
    radius: float
    colour: str
    stroke: float = 0


@dataclass(frozen=True, slots=True)
class Polygon:
    points: tuple[Point, ...]
    colour: str
    stroke: float = 0


@dataclass(frozen=True, slots=True)
class Line:
    """An open polyline, with round ends."""

    points: tuple[Point, ...]
    colour: str
    stroke: float = 1


@dataclass(frozen=True, slots=True)
class Text:
    at: Point  # The text's vertical middle, at its left end, centre or right end, as `align` says.
    text: str
    height: float
    colour: str
    align: Literal["left", "center", "right"] = "center"
    bold: bool = True
    max_width: float = 0  # Wider text is squeezed; 0 for no limit.


@dataclass(frozen=True, slots=True)
class Picture:
    corner: Point
    size: Point
    png: bytes


Shape = Rectangle | Circle | Polygon | Line | Text | Picture


@dataclass(slots=True)
class Layer:
    """Shapes that keep a name from frame to frame, so that they are sent only when they change, and can glide."""

    name: str
    shapes: tuple[Shape, ...]
    glides: bool = False  # Whether clients interpolate the layer's shift and shapes from the frame before.
    shift: Point = (0, 0)
    encoded: list[bytes] = field(default_factory=list, compare=False, repr=False)  # A cache, shared by shifted copies.

    def at(self, shift: Point) -> "Layer":
        return Layer(self.name, self.shapes, self.glides, shift, self.encoded)


class Collage(NamedTuple):
    """Many layers with their shifts in one list, which saves making a shifted copy of each. `Layer.shift` is unused."""

    layers: tuple[Layer, ...]
    shifts: Sequence[float]  # x, y, x, y, ...


def layer(
    name: str, glides: bool = False
) -> Callable[[Callable[Arguments, Iterable[Shape]]], Callable[Arguments, Layer]]:
    """Make a pure function's shapes a layer, drawn once for each set of arguments. `name` is formatted with them."""

    def decorate(draw: Callable[Arguments, Iterable[Shape]]) -> Callable[Arguments, Layer]:
        def drawn(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Layer:
            return Layer(name.format(*arguments), tuple(draw(*arguments, **keywords)), glides)

        return cast(Callable[Arguments, Layer], functools.lru_cache(LAYERS_REMEMBERED)(drawn))

    return decorate


class Target(NamedTuple):
    """A place to click. Under the pointer it shows `preview`, drawn about its centre, or else it lights up."""

    corner: Point
    size: Point
    preview: tuple[Shape, ...] = ()

    def holds(self, point: Point) -> bool:
        return 0 <= point[0] - self.corner[0] < self.size[0] and 0 <= point[1] - self.corner[1] < self.size[1]


class Control(NamedTuple):
    """Pressing `key`, or clicking `target`, picks `option` on the action head numbered `head`.

    A key is a lower-case letter, a digit, `up`, `down`, `left`, `right`, `space`, `enter` or `shift`; or empty.
    In a game with analog heads it may also be one of `GAMEPAD_KEYS`.

    On an analog head, `option` is a direction: -1 for its low end and 1 for its high end. 0 leaves the values as they
    are set, which in a game with no clock takes the step.
    """

    key: str
    label: str
    head: int
    option: int
    held: bool = False  # It acts on every tick while its key is down. Only then may `key` be a chord, as in `w+d`.
    target: Target | None = None


class Slider(NamedTuple):
    """Pressing in `target`, and dragging, sets the analog head numbered `head`. Two with one target make a pad.

    The scene draws the track. The gateway draws the knob and the value, since it knows what the person holds.
    """

    head: int
    target: Target
    vertical: bool = False  # Whether the high end is at the top, and not at the right.
    readout: Point | None = None  # The right end of the written value.


@dataclass(frozen=True, slots=True)
class Scene:
    width: int
    height: int
    background: str
    shapes: tuple[Shape | Layer | Collage, ...]  # Back to front.
    controls: tuple[Control, ...] = ()  # What keys and clicks do in this frame.
    nameplates: tuple[Text, ...] = ()  # A label for each seat, which shows the player's name if that is known.
    notice: Point | None = None  # The top centre of the room for announcements.
    help: str = ""  # How to play, in one line.
    seconds: float | None = None  # How long a viewer should show this frame, in a game with no clock.
    sliders: tuple[Slider, ...] = ()

    def collage(self, nameplates: bool = True) -> Collage:
        """All that there is to paint. Each run of loose shapes of one kind becomes a layer."""
        layers: list[Layer] = []
        shifts: list[float] = []
        for kind, group in groupby(self.shapes + self.nameplates if nameplates else self.shapes, type):
            parts: Any = tuple(group)
            if kind not in (Layer, Collage):
                parts = [Layer(f"#{len(layers)}", parts)]
            for part in parts:
                layers += part.layers if kind is Collage else [part]
                shifts += part.shifts if kind is Collage else part.shift
        return Collage(tuple(layers), shifts)

    def layers(self) -> list[Layer]:
        layers, shifts = self.collage()
        points = zip(shifts[::2], shifts[1::2], strict=True)
        return [unshifted.at(point) for unshifted, point in zip(layers, points, strict=True)]

    def named(self, names: Sequence[str]) -> "Scene":
        """With these names, by seat, on its nameplates."""
        return replace(self, nameplates=tuple(map(_with_name, self.nameplates, names)))


def _with_name(plate: Text, name: str) -> Text:
    """A name that would be squeezed past reading is cut short."""
    most = max(int(plate.max_width / (LEAST_CHARACTER_WIDTH * plate.height)), 2) if plate.max_width else len(name)
    return replace(plate, text=name if len(name) <= most else name[: most - 1] + "…")


@cache
def font_file(bold: bool) -> Path:
    """The typeface that text is laid out for: DejaVu Sans, which comes with matplotlib."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec and spec.origin
    return Path(spec.origin).parent / "mpl-data/fonts/ttf" / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")
