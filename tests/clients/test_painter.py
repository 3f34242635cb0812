import os
import subprocess
import sys

import numpy as np
import pytest

from rlctl.clients.painter import paint, rgb_bytes
from rlctl.games import duel, snake, snake_scene
from rlctl.scene import Circle, Polygon, Rectangle, Scene, Text


def test_translucent_shapes_blend_with_what_is_behind():
    shapes = (Rectangle((0, 0), (10, 20), "#ff0000"), Circle((10, 10), 6, "#0000ff80"))
    surface = paint(Scene(20, 20, "#000000", shapes))
    assert np.allclose(surface.get_at((7, 10))[:3], (127, 0, 128), atol=2)
    assert np.allclose(surface.get_at((13, 10))[:3], (0, 0, 128), atol=2)


def test_a_stroke_leaves_the_inside_empty():
    surface = paint(Scene(20, 20, "#000000", (Polygon(((2, 2), (18, 2), (18, 18), (2, 18)), "#ffffff", stroke=1),)))
    assert (surface.get_at((2, 10)).r, surface.get_at((10, 10)).r) == (255, 0)


@pytest.mark.parametrize(("align", "halves"), [("left", [False, True]), ("right", [True, False])])
def test_text_is_aligned_on_its_anchor(align, halves):
    pixels = rgb_bytes(Scene(100, 20, "#000000", (Text((50, 10), "HP", 14, "#ffffff", align),)))
    assert np.frombuffer(pixels, np.uint8).reshape(20, 2, -1).any(axis=(0, 2)).tolist() == halves


def test_importing_the_painter_prints_nothing():
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYGAME")}
    command = [sys.executable, "-c", "import rlctl.clients.painter"]
    assert subprocess.run(command, env=environment, capture_output=True, check=True).stdout == b""


@pytest.mark.parametrize(("module", "draw"), [(duel, duel.Duel.scene), (snake, snake_scene.draw)])
def test_a_games_scene_follows_its_play_and_lists_valid_controls(module, draw):
    game = module.make(1, module.Options())
    game.reset(np.arange(1), np.ones(1, np.uint64))
    scene = draw(game, 0)
    game.step(np.ones(game.acting.shape, np.int64))
    assert rgb_bytes(scene) != rgb_bytes(draw(game, 0))
    assert len({control.key for control in scene.controls}) == len(scene.controls) > 0
    assert all(control.option < game.spec.heads[control.head].size for control in scene.controls)
