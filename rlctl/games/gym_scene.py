"""A Gymnasium game's own frames as scenes."""

import io
import string
from dataclasses import replace
from typing import Any

import numpy as np

from rlctl import theme
from rlctl.arrays import Flags
from rlctl.errors import RlctlError
from rlctl.games.base import GameSpec
from rlctl.scene import Control, Layer, Picture, Scene, Shape, Target, Text

Frame = tuple[Any, float]  # The image, and how many seconds it lasts.

LEAST_SIDE, MOST_SIDE = 480, 960  # An image is scaled to have its longer side between these.
MARGIN, HEADER, SIDE, ROW = 16, 44, 264, 34
ACTION_KEYS = string.digits + string.ascii_lowercase
ARROWS = {2: ("left", "right"), 3: ("left", "down", "right"), 4: ("left", "down", "right", "up")}


def render(env: Any, name: str) -> Frame:
    """An environment is told to render only now, since some are much slower when they are made to."""
    if "rgb_array" not in env.metadata.get("render_modes", ()):
        raise RlctlError(f"{name} cannot be drawn: its render_modes lack rgb_array")
    env.unwrapped.render_mode = "rgb_array"
    return env.render(), 1 / (env.metadata.get("render_fps") or 10)


def draw(frame: Frame, score: float) -> Scene:
    from PIL import Image

    image, png = Image.fromarray(np.ascontiguousarray(frame[0], np.uint8)), io.BytesIO()
    image.save(png, "png", compress_level=1)
    scale = min(max(*image.size, LEAST_SIDE), MOST_SIDE) / max(image.size)
    width, height = round(scale * image.width), round(scale * image.height)
    shapes = (
        Picture((MARGIN, HEADER), (width, height), png.getvalue()),
        Text((MARGIN, HEADER / 2), f"Score {score:.6g}", 18, theme.WHITE, "left"),
    )
    return Scene(width + 2 * MARGIN, height + HEADER + MARGIN, theme.BACKGROUND, shapes, seconds=frame[1])


def with_controls(scene: Scene, spec: GameSpec, mask: Flags) -> Scene:
    """Gymnasium does not name actions, so each has a key by its number. A few also get the arrows."""
    keys, arrows = ACTION_KEYS[: len(mask)], ARROWS.get(len(mask))
    columns = 1 if arrows else 6
    rows, width = -(-len(keys) // columns), (SIDE - 28) / columns
    shapes: list[Shape] = [*theme.panel((scene.width, HEADER), (SIDE, 46 + rows * ROW))]
    shapes.append(theme.heading((scene.width + 14, HEADER + 22), "Actions"))
    controls = []
    for option, key in enumerate(keys):
        left, top = scene.width + 14 + option % columns * width, HEADER + 38 + option // columns * ROW
        label, own = f"Action {option + spec.action_start}", (key, arrows[option]) if arrows else (key,)
        for place, each in enumerate(own):
            shapes += theme.keycap(
                (left + 6 + 28 * place, top + ROW / 2), each, theme.WHITE if mask[option] else theme.DIM
            )
            controls += [Control(each, label, 0, option, held) for held in (False, True)]
        shapes += [theme.remark((left + 70, top + ROW / 2), label)] if arrows else []
        controls.append(Control("", label, 0, option, target=Target((left, top), (width, ROW))))
    notice = (scene.width + SIDE / 2, HEADER + 58 + rows * ROW)
    return replace(
        scene,
        width=scene.width + SIDE + MARGIN,
        height=max(scene.height, round(notice[1]) + 170),
        shapes=(*scene.shapes, Layer("actions", tuple(shapes))),
        controls=tuple(controls),
        notice=notice,
        help="Each key takes one step. Hold it to go on.",
    )
