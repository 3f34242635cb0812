import numpy as np
import pytest
from PIL import Image

from rlctl.clients.gif import write_gif
from rlctl.errors import RlctlError
from rlctl.scene import Rectangle, Scene


def square_at(x):
    return Scene(40, 20, "#000080", (Rectangle((x, 5), (10, 10), "#ff0000"),))


def test_a_gif_shows_every_scene_for_its_time(tmp_path):
    path, places = tmp_path / "out.gif", (0, 15, 15, 30)
    assert write_gif(map(square_at, places), path, frame_seconds=0.1) == 4
    with Image.open(path) as gif:
        assert (gif.n_frames, gif.info["loop"]) == (4, 0)
        for frame, x in enumerate(places):
            gif.seek(frame)
            expected = np.full((20, 40, 3), (0, 0, 128))
            expected[5:15, x : x + 10] = (255, 0, 0)
            assert (np.array(gif.convert("RGB")) == expected).all()
            assert gif.info["duration"] == 100


@pytest.mark.parametrize(
    ("scenes", "cause"), [([], "no frames"), ([square_at(0), Scene(5, 5, "#000000", ())], "must have one size")]
)
def test_a_failed_recording_leaves_the_old_file_alone(tmp_path, scenes, cause):
    path = tmp_path / "out.gif"
    path.write_bytes(b"old")
    with pytest.raises(RlctlError, match=cause):
        write_gif(scenes, path, 0.1)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(RlctlError, match=r"cannot write .*absent"):
        write_gif([square_at(0)], tmp_path / "absent" / "out.gif", 0.1)
