import re
import runpy
import shlex
import shutil
from pathlib import Path

from PIL import Image

from rlctl.cli import app

EXAMPLES = Path(__file__).parents[1] / "examples"
BRIEF_RUN = "--steps 500 --set actor.games=8 --set evaluator.games=4"
SHORT = {
    "check": "--seconds 0.1",
    "eval": "--games 2",
    "train": f"{BRIEF_RUN} --actors 1 --set league.games=4 --set game.max_episode_steps=120",
    "watch": "--max-ticks 30",
    "play": "--list",
    "exploit": f"{BRIEF_RUN} --games 4",
}


def follow(example, capfd, monkeypatch):
    """Run an example's page in short form. Returns the last output of each command."""
    shutil.copy(EXAMPLES / f"{example}.py", ".")
    monkeypatch.syspath_prepend(Path.cwd())
    output = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (EXAMPLES / f"{example}.md").read_text(), re.DOTALL):
        if language == "text":
            assert block in [*output.values()][-1]
        if language == "python":
            exec(block, {})
            output["python"] = capfd.readouterr().out
        for _, *arguments in map(shlex.split, block.splitlines() if language == "sh" else []):
            assert not app([*arguments, *SHORT[arguments[0]].split()], standalone_mode=False)
            output[arguments[0]] = "".join(capfd.readouterr())
    assert "no problem found" in output["check"]
    return output


def test_the_soccer_tutorial_runs_as_it_is_written_in_short_form(capfd, monkeypatch):
    output = follow("soccer", capfd, monkeypatch)
    assert "teams: red (red_0, red_1) against blue" in output["train"]
    assert "over 2 games" in output["eval"] and "run:best" in output["play"]
    assert Image.open("soccer.gif").n_frames > 1
    assert re.fullmatch(r"\{'red': \d+, 'blue': \d+}\n", output["python"])


def test_the_air_hockey_tutorial_runs_as_it_is_written_in_short_form(capfd, monkeypatch):
    output = follow("air_hockey", capfd, monkeypatch)
    assert "230 ms for runs/hockey, 230 ms for air_hockey.py:Striker" in output["eval"]
    assert "run:best" in output["play"]
    assert "the exploiter won" in output["exploit"] and "weakness" in output["exploit"]
    assert Image.open("hockey.gif").n_frames > 1 and Image.open("trick.gif").n_frames > 1
    assert re.fullmatch(r"\{'bottom': \d, 'top': \d}\n", output["python"])


def test_the_stick_script_plays_its_game_without_rlctl_between_them():
    example = runpy.run_path(str(EXAMPLES / "air_hockey.py"))
    game, scripts = example["StickHockey"](), {seat: example["StickStriker"]() for seat in ("bottom", "top")}
    seen, _ = game.reset(seed=0)
    for _ in range(100):
        actions = {seat: script.act(seen[seat]) for seat, script in scripts.items()}
        assert actions["top"] in game.action_space("top")
        seen, *_ = game.step(actions)
