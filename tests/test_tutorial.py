import re
import shlex
import shutil
from pathlib import Path

import onnxruntime
from PIL import Image

from rlctl.cli import app

EXAMPLES = Path(__file__).parents[1] / "examples"
SHORT = {
    "eval": "--games 20",
    "train": "--steps 1500 --actors 1 --set league.games=8 --set evaluator.games=8 --set algo.play_simulations=32",
    "play": "--list",
}


def test_the_tutorial_runs_as_it_is_written_in_short_form(tmp_path, capfd, monkeypatch):
    shutil.copy(EXAMPLES / "knights.py", ".")
    monkeypatch.syspath_prepend(tmp_path)
    said = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (EXAMPLES / "README.md").read_text(), re.DOTALL):
        if language == "python":
            exec(block, {})
            said["python"] = capfd.readouterr().out
        for _, *words in map(shlex.split, block.splitlines() if language == "sh" else []):
            assert not app([*words, *SHORT.get(words[0], "").split()], standalone_mode=False)
            said[words[0]] = "".join(capfd.readouterr())
    assert "with search" in said["train"]
    assert said["tournament"].index("runs/knights") < said["tournament"].index("random")
    assert "run:best" in said["play"]
    assert int(said["python"]) in (9, 12, 14)
    assert Image.open("knights.gif").n_frames > 5
    assert "without the search" in said["export"]
    assert onnxruntime.InferenceSession("knights.onnx").get_outputs()
