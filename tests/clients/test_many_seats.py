"""The default scene of a game with many seats."""

from itertools import combinations

import numpy as np
import pytest
from table_games import Hunt, name

from rlctl import games
from rlctl.core import default_scene, theme
from rlctl.core.scene import Picture, Rectangle, Scene, Text
from rlctl.core.teams import Group

PICTURE = Scene(300, 200, theme.BACKGROUND, (Picture((0, 0), (300, 200), b""),))


def shapes(scene, layer_name, kind):
    (layer,) = (layer for layer in scene.layers() if layer.name == layer_name)
    return [shape for shape in layer.shapes if isinstance(shape, kind)]


@pytest.mark.parametrize("sizes", [(2,), (1, 1, 1), (3, 1), (2, 2, 2), (16,), (8, 8), (2,) * 8, (1,) * 16])
def test_each_seat_has_a_cell_of_its_own_above_the_picture(sizes):
    seats = sum(sizes)
    blocks = np.split(np.arange(seats), np.cumsum(sizes)[:-1]) if max(sizes) > 1 else []
    teams = [Group(name=f"team {number}", seats=block.tolist()) for number, block in enumerate(blocks)]
    scene = default_scene.framed(np.arange(seats) + 0.0, PICTURE, teams, seat=seats - 1)
    cells = [cell for cell in shapes(scene, "score", Rectangle) if not cell.stroke]
    assert len(cells) == len(scene.nameplates) == seats
    for one, other in combinations(cells, 2):
        assert (abs(np.subtract(one.corner, other.corner)) >= one.size).any()
    _, picture_top = scene.layers()[0].shift
    assert all((np.add(cell.corner, cell.size) <= (scene.width, picture_top)).all() for cell in cells)
    words = [text.text for text in shapes(scene, "score", Text)]
    assert words.count("YOU") == 1
    for team in teams:
        assert words[words.index(team.name.upper()) + 1] == f"{np.mean(team.seats):g}"
    short, long = scene.named(["Ann", "x" * 200] * 8).nameplates[:2]
    assert short.text == "Ann" and long.text.endswith("…")


def test_a_seat_is_shown_only_the_controls_and_the_observation_of_its_own_role():
    game = games.make({"name": name(Hunt)}, 1)
    game.reset(np.array([0]), np.array([0], np.uint64))
    for seat, heads, values in ((0, {0}, 3), (2, {1, 2}, 2)):
        picture = game.picture_for(0, seat)
        assert sum(isinstance(shape, Rectangle) for shape in picture.shapes) == values
        scene = default_scene.with_controls(picture, game.spec, game.mask[0, seat], seat)
        assert {control.head for control in scene.controls} == heads
        assert {slider.head for slider in scene.sliders} == heads - {0}
        assert any(control.key == "left" for control in scene.controls)
