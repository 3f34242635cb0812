"""The sources of settings, each read into a nested table: presets, TOML files and `--set`."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rlctl.errors import RlctlError, suggest

Table = dict[str, Any]

PRESETS = Path(__file__).parents[1] / "presets"
NAMED_TABLES = ("game", "algo")


def merge(*layers: Mapping[str, Any]) -> Table:
    """Later layers win, key by key."""
    merged: Table = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            merged[key] = merge(below if isinstance(below, dict) else {}, value) if isinstance(value, dict) else value
    return merged


def from_keys(settings: Mapping[str, Any]) -> Table:
    """Nest dotted keys, such as `learner.batch_size`. `game = "snake"` stands for `game.name = "snake"`."""
    layers = []
    for key, value in settings.items():
        if key in NAMED_TABLES and not isinstance(value, dict):
            value = {"name": value}
        for part in reversed(key.split(".")):
            value = {part: value}
        layers.append(value)
    return merge(*layers)


def parse_assignments(assignments: Iterable[str]) -> Table:
    """`KEY=VALUE` pairs. A value is TOML, or else plain text."""
    settings = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise RlctlError(f"--set takes KEY=VALUE, not {assignment!r}")
        try:
            settings[key] = tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key] = text
    return settings


def read_file(path: Path) -> Table:
    try:
        return from_keys(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise RlctlError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise RlctlError(f"{path} is not valid TOML: {error}") from None


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def preset_summary(name: str) -> str:
    """A preset's first line is a comment that says what it is for."""
    return (PRESETS / f"{name}.toml").read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def read_preset(name: str) -> Table:
    if name not in preset_names():
        raise RlctlError(f"{name} is not a preset{suggest(str(name), preset_names(), '`rlctl list` shows them')}")
    table = read_file(PRESETS / f"{name}.toml")
    return merge(read_preset(table.pop("preset")), table) if "preset" in table else table
