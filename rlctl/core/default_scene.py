"""Scenes for a game that has none of its own: a picture of it, the scores above, and its actions beside."""

import io
import string
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from rlctl.core import grid, spaces, theme
from rlctl.core.actions import Actions
from rlctl.core.arrays import Array, Flags
from rlctl.core.axis_panel import AxisPanel, stick_keys
from rlctl.core.scene import (
    GAMEPAD_KEYS,
    Circle,
    Control,
    Layer,
    Picture,
    Rectangle,
    Scene,
    Shape,
    Slider,
    Target,
    Text,
)
from rlctl.core.scoreboard import MARGIN, scoreboard
from rlctl.core.seat_controls import own_heads, own_spec
from rlctl.core.spec import GameSpec
from rlctl.core.teams import Group

# An image is scaled so that its longer side has between these numbers of pixels.
LEAST_SIDE = 480
MOST_SIDE = 720
HEADER = 44  # The space above the panel of actions.
SIDE = 264  # The width of a panel of actions.
ROW = 34  # The height of a row of numbers or buttons.
ACTION_KEYS = string.digits + string.ascii_lowercase
ARROWS = {2: ("left", "right"), 3: ("left", "down", "right"), 4: ("left", "down", "right", "up")}
STICK = (("left", "", "right"), ("down", "", "up"))  # For two heads of three options, whose middle ones are idle.
COLOURS = tuple(theme.PALETTE.values())
MOST_PARTS = 8  # An observation with more parts is shown as one list, with no heading for each.
MOST_CELLS = 1024  # A larger grid is shown as an image, and not as a board.
MOST_NUMBERS = 96
MOST_BUTTONS = 114  # In one panel.
PER_ROW = 6
MOST_PANELS = 4
TURN_SECONDS = 0.5


def image_scene(pixels: Array, seconds: float | None) -> Scene:
    pixels = np.ascontiguousarray(pixels, np.uint8)
    return _image_scene(pixels.tobytes(), pixels.shape, seconds)


@lru_cache(1)  # The people at a table often see the same image, and encoding it is most of a frame's cost.
def _image_scene(pixels: bytes, shape: tuple[int, ...], seconds: float | None) -> Scene:
    from PIL import Image

    image = Image.fromarray(np.frombuffer(pixels, np.uint8).reshape(shape))
    scale = min(max(*image.size, LEAST_SIDE), MOST_SIDE) / max(image.size)
    size = round(scale * image.width), round(scale * image.height)
    if scale > 2:  # Clients would blur it.
        image = image.resize(size, Image.Resampling.NEAREST)
    png = io.BytesIO()
    image.save(png, "png", compress_level=1)
    return Scene(*size, theme.BACKGROUND, (Picture((0, 0), size, png.getvalue()),), seconds=seconds)


def observed(spec: GameSpec, observation: Array) -> Scene:
    """What the seat observes, as a board, an image or numbers."""
    flat = observation.ravel()
    seconds = TURN_SECONDS if spec.seats > 1 else 0.1
    found = grid.find(spec)
    if not found:
        return _numbers(spec, flat, seconds)
    planes = found.planes_of(flat[None])[0].astype(np.float32)
    if found.rows * found.columns > MOST_CELLS or (found.largest == 255 and found.planes == 3):
        pixels = abs(planes[:3] if found.planes >= 3 else planes[[0, 0, 0]])
        return image_scene(pixels.transpose(1, 2, 0) * (255 / (found.largest or pixels.max() or 1)), seconds)
    step = LEAST_SIDE // max(found.rows, found.columns)
    shapes = tuple(_board(planes, step))
    controls = tuple(_cell_controls(spec, found, step))
    return Scene(found.columns * step, found.rows * step, theme.BACKGROUND, shapes, controls, seconds=seconds)


def _board(planes: Array, step: int) -> Iterator[Shape]:
    """A cell has the colour of its first plane that is set, or of its value if there is one plane."""
    marks = planes if len(planes) == 1 else planes * (planes != planes[:, :1, :1]).any(axis=(1, 2), keepdims=True)
    for row, column in np.ndindex(planes.shape[1:]):
        yield Rectangle((column * step + 1, row * step + 1), (step - 2, step - 2), theme.RAISED, rounding=step / 10)
        set_planes = marks[:, row, column].nonzero()[0]
        if len(set_planes):
            value = float(marks[set_planes[0], row, column])
            centre = ((column + 0.5) * step, (row + 0.5) * step)
            by_value = 1 if value < 0 else round(value) - 1
            number = set_planes[0] if len(planes) > 1 else by_value
            yield Circle(centre, 0.38 * step, COLOURS[number % len(COLOURS)])
            if value not in (-1, 1):
                yield Text(centre, f"{value:.4g}", 0.3 * step, theme.BACKGROUND, max_width=0.7 * step)


def _cell_controls(spec: GameSpec, found: grid.Grid, step: int) -> Iterator[Control]:
    """Where there is an action for each cell, or with several seats for each column, those can be clicked."""
    by_cell = spec.choices == found.rows * found.columns
    if len(spec.heads) == 1 and (by_cell or (spec.seats > 1 and spec.choices == found.columns)):
        for option in range(spec.choices):
            row, column = divmod(option, found.columns)
            target = Target((column * step, row * step), (step, step if by_cell else step * found.rows))
            yield Control("", f"Action {option + spec.action_start}", 0, option, target=target)


def _decoded(leaf: spaces.Description, values: Array) -> Array:
    return values.nonzero()[0] + leaf["start"] if leaf["kind"] == "one-hot" else values


def _own_leaves(spec: GameSpec, flat: Array) -> list[tuple[int, spaces.Description]]:
    """The leaves of the observation space, without the parts for other seats' spaces."""
    space = spec.observation_space
    if space and spec.shows_seat and spec.seats > 2:
        span, part = spaces.seat_part(space, seat=int(flat[-spec.seats :].argmax()))
        return list(spaces.leaves(part, span.start))
    return list(spaces.leaves(space)) if space else []


def _numbers(spec: GameSpec, flat: Array, seconds: float) -> Scene:
    leaves = _own_leaves(spec, flat)
    parts = [(leaf.get("key"), _decoded(leaf, flat[at:][: leaf["size"]])) for at, leaf in leaves]
    if not (0 < len(parts) <= MOST_PARTS and all(isinstance(key, str) for key, _ in parts)):
        parts = [("Observation", np.concatenate([values for _, values in parts], dtype=object) if parts else flat)]
    parts = [part for part in parts if part[0] != "action_mask"] or parts
    shapes: list[Shape] = []
    width = LEAST_SIDE / PER_ROW
    top = 0
    for name, values in parts:
        shapes.append(theme.heading((0, top + 10), str(name)))
        shown = values[: MOST_NUMBERS // len(parts)].tolist()
        for place, value in enumerate(shown):
            x, y = place % PER_ROW * width, top + 24 + place // PER_ROW * ROW
            colour = theme.WHITE if value else theme.DIM
            shapes.append(Rectangle((x, y), (width - 4, ROW - 4), theme.RAISED, rounding=5))
            written = str(value) if isinstance(value, int) else f"{value:.3g}"
            shapes.append(Text((x + width / 2 - 2, y + ROW / 2 - 2), written, 15, colour))
        top += 24 + -(-len(shown) // PER_ROW) * ROW
    return Scene(LEAST_SIDE, top, theme.BACKGROUND, tuple(shapes), seconds=seconds)


def framed(
    score_by_seat: Array,
    picture: Scene,
    teams: Sequence[Group] = (),
    seat_names: Sequence[str] = (),
    seat: int | None = None,
) -> Scene:
    """The picture within a margin, below the scores. `seat` is that of the person who sees it, if they play."""
    scores = score_by_seat.tolist()
    width = max(picture.width, LEAST_SIDE if len(scores) > 2 else LEAST_SIDE * 3 // 4) + 2 * MARGIN
    left = (width - picture.width) / 2
    board = scoreboard(scores, teams, seat_names, seat, width)
    controls = tuple(_shifted(control, left, board.height) for control in picture.controls)
    shapes = (*(layer.at((left, board.height)) for layer in picture.layers()), Layer("score", board.shapes))
    height = picture.height + board.height + MARGIN
    return replace(picture, width=width, height=height, shapes=shapes, controls=controls, nameplates=board.nameplates)


def _shifted(control: Control, right: float, down: float) -> Control:
    if not control.target:
        return control
    x, y = control.target.corner
    return control._replace(target=control.target._replace(corner=(x + right, y + down)))


def _arrow_keys(spec: GameSpec, head: int) -> tuple[str, ...]:
    """The arrow key of each of the head's options, if it has any."""
    if spec.heads[-1].axis:  # The axes have the arrows.
        return ()
    if len(spec.heads) == 1:
        return ARROWS.get(spec.heads[0].size, ())
    is_stick = all((axis.size, axis.idle) == (3, 1) for axis in spec.heads[:2])
    return STICK[head] if is_stick and head < 2 else ()


def with_controls(scene: Scene, spec: GameSpec, mask: Flags, seat: int | None = None) -> Scene:
    """Add the panel of actions. If seats' action spaces differ, it has only those of `seat`."""
    own = spec if seat is None else own_spec(spec, seat)
    if seat is None or own is spec:
        return _with_panel(scene, spec, mask)
    # The panel is drawn as for a game with the seat's heads alone, which are then given their real numbers again.
    heads = own_heads(spec, seat)
    offsets = spec.head_offsets
    own_masks = [mask[offsets[number] :][: head.size] for number, head in zip(heads, own.discrete_heads, strict=False)]
    places = [control for control in scene.controls if control.head in heads]
    controls = tuple(control._replace(head=heads.index(control.head)) for control in places)
    scene = _with_panel(replace(scene, controls=controls), own, np.concatenate([mask[:0], *own_masks]))
    return replace(
        scene,
        controls=tuple(control._replace(head=heads[control.head]) for control in scene.controls),
        sliders=tuple(slider._replace(head=heads[slider.head]) for slider in scene.sliders),
    )


def _with_panel(scene: Scene, spec: GameSpec, mask: Flags) -> Scene:
    """Add a panel in which each action has a key or a button, by its number. Some also get the arrow keys.

    Analog heads follow, as sliders. In a game that has those, options that are not idle also get a gamepad's buttons.
    """
    actions = Actions(spec)
    has_axes = bool(spec.axes)
    free_keys = _option_keys(spec) if has_axes else ACTION_KEYS
    has_keys = spec.choices <= len(free_keys)
    keys = iter(free_keys if has_keys else "")
    gamepad_keys = iter(GAMEPAD_KEYS if has_axes and has_keys else ())
    left = scene.width + 14
    top = float(HEADER + 22)
    controls = [
        c for c in scene.controls if not c.target or spec.heads[c.head].axis or mask[actions.offsets[c.head] + c.option]
    ]
    shapes: list[Shape] = []
    if 2 * len(controls) < len(scene.controls):  # Few places can be clicked, so they are marked.
        targets = [control.target for control in controls if control.target]
        shapes += [Rectangle(target.corner, target.size, theme.GOLD, 8, stroke=2) for target in targets]
    # Unless the board itself can be clicked, the panel widens to have a button for each legal action.
    panels = 1 if controls or len(spec.heads) > 1 else min(max(-(-int(mask.sum()) // MOST_BUTTONS), 1), MOST_PANELS)
    side = SIDE * panels
    for number, head in enumerate(spec.discrete_heads):
        legal = mask[actions.offsets[number] :][: head.size]
        shown = range(head.size) if has_keys else legal.nonzero()[0][: MOST_BUTTONS * panels].tolist()
        arrows = _arrow_keys(spec, number)
        per_row = PER_ROW * panels if len(spec.heads) == 1 else PER_ROW // 2
        columns = 1 if arrows else per_row
        width = (side - 28) / columns
        shapes.append(theme.heading((left, top), "Actions" if len(spec.heads) == 1 else head.name))
        for place, option in enumerate(shown):
            x, y = left + place % columns * width, top + 16 + place // columns * ROW
            value = option + actions.starts[number]
            label = f"{head.name.capitalize()} {value}"
            colour = theme.WHITE if legal[option] else theme.DIM
            key = next(keys, "")
            bound_keys = [*key, *filter(None, arrows[option : option + 1])]
            for offset, cap in enumerate(bound_keys or [str(value)]):
                shapes += theme.keycap((x + 28 * offset, y + ROW / 2), cap, colour)
            if key and columns < PER_ROW:
                shapes.append(
                    theme.remark((x + 28 * len(bound_keys) + 4, y + ROW / 2), label if arrows else str(value))
                )
            gamepad_key = "" if option == head.idle else next(gamepad_keys, "")
            if gamepad_key:
                shapes += theme.gamepad_button((x + width - 17, y + ROW / 2), gamepad_key)
                bound_keys.append(gamepad_key)
            # With several seats and no clock, a key that is still down must not make the next move.
            holds = (False, True) if spec.seats == 1 or spec.tick_seconds else (False,)
            controls += [Control(bound, label, number, option, held) for bound in bound_keys for held in holds]
            controls.append(Control("", label, number, option, target=Target((x, y), (width, ROW))))
        top += 30 + -(-len(shown) // columns) * ROW
    sliders: tuple[Slider, ...] = ()
    if has_axes:
        axes = AxisPanel(spec, actions, (left, top - 10), {control.key for control in controls}, MOST_PANELS)
        shapes += axes.shapes
        controls += axes.controls
        sliders = tuple(axes.sliders)
        side = SIDE * axes.columns
        top = axes.bottom + 10
    notice = (scene.width + side / 2, top + 6)
    panel = theme.panel((scene.width, HEADER), (side, top - HEADER - 6))
    return replace(
        scene,
        width=scene.width + side + MARGIN,
        height=max(scene.height, round(notice[1]) + 170),
        shapes=(*scene.shapes, Layer("actions", (*panel, *shapes))),
        controls=tuple(controls),
        sliders=sliders,
        notice=notice,
        help=_axes_help(spec) if has_axes else _help(spec, on_board=any(control.target for control in scene.controls)),
    )


def _option_keys(spec: GameSpec) -> str:
    reserved = stick_keys(spec)
    return "".join(key for key in ACTION_KEYS if key not in reserved)


def _axes_help(spec: GameSpec) -> str:
    if spec.tick_seconds:
        return "Hold the keys, drag a knob, or use a gamepad."
    if spec.seats > 1:
        return "Set the knobs, then " + ("pick an option." if spec.choices else "press Enter.")
    return (
        "Each key or click takes a step. Hold it to go on."
        if len(spec.heads) == 1
        else "Hold keys, or set the knobs and press Enter."
    )


def _help(spec: GameSpec, on_board: bool) -> str:
    if spec.tick_seconds:
        return "Press or hold an action's key, or click it."
    if on_board:
        return "Click on the board, or pick an action."
    return "Press an action's key, or click it." if spec.seats > 1 else "Each key takes one step. Hold it to go on."
