"""rlctl trains game-playing agents. Its functions are imported on first use, so that the command starts quickly."""

from typing import TYPE_CHECKING, Any

from rlctl.errors import RlctlError

if TYPE_CHECKING:
    from rlctl.agent import load
    from rlctl.envs import make_env
    from rlctl.games.base import Game, GameSpec, Head
    from rlctl.launch.training import resume, train

__version__ = "0.3.0"
__all__ = ["Game", "GameSpec", "Head", "RlctlError", "load", "make_env", "resume", "train"]

_HOMES = {"load": "rlctl.agent", "resume": "rlctl.launch.training", "train": "rlctl.launch.training"}
_HOMES["make_env"] = "rlctl.envs"
_HOMES |= dict.fromkeys(["Game", "GameSpec", "Head"], "rlctl.games.base")


def __getattr__(name: str) -> Any:
    import importlib

    if name not in _HOMES:
        raise AttributeError(f"module 'rlctl' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
