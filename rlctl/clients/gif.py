"""Recording scenes as a looping GIF."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from PIL import GifImagePlugin, Image, ImageChops

from rlctl.clients.painter import rgb_bytes
from rlctl.errors import RlctlError
from rlctl.scene import Scene
from rlctl.storage.files import replacing

TRAILER = b";"
SHORTEST_FRAME_MS = 20  # Browsers show any shorter frame for 100 ms.


def _write_frames(scenes: Iterable[Scene], file: BinaryIO, frame_ms: int) -> int:
    """Frame by frame, since Pillow's own `save` keeps them all in memory. Each holds only the area that changed."""
    frames, previous = 0, None
    for scene in scenes:
        image = Image.frombytes("RGB", (scene.width, scene.height), rgb_bytes(scene))
        if previous is None:
            file.writelines(GifImagePlugin.getheader(image.quantize(2), info={"loop": 0})[0])
            changed = (0, 0, *image.size)
        elif previous.size == image.size:
            changed = ImageChops.difference(previous, image).getbbox() or (0, 0, 1, 1)
        else:
            raise RlctlError(f"a GIF's frames must have one size, not {previous.size} and then {image.size}")
        patch = image.crop(changed).quantize(method=Image.Quantize.MAXCOVERAGE)
        file.writelines(GifImagePlugin.getdata(patch, changed[:2], duration=frame_ms, include_color_table=True))
        frames, previous = frames + 1, image
    if not frames:
        raise RlctlError("there are no frames to record")
    file.write(TRAILER)
    return frames


def write_gif(scenes: Iterable[Scene], path: Path, frame_seconds: float) -> int:
    """Returns the number of frames. `path` changes only once the whole GIF is written."""
    with replacing(path) as partial, partial.open("wb") as file:
        return _write_frames(scenes, file, max(round(1000 * frame_seconds), SHORTEST_FRAME_MS))
