"""`rlctl.load`: a trained agent for use in your own program."""

from os import PathLike
from typing import Any

import numpy as np

from rlctl.arrays import Array, draw_seeds
from rlctl.errors import RlctlError
from rlctl.games import spaces
from rlctl.players.base import View
from rlctl.players.named import find_agent
from rlctl.storage.agent import AgentFile


class Agent:
    """Plays one seat of one game, in the game's own observation and action spaces."""

    def __init__(self, file: AgentFile) -> None:
        self.spec = spec = file.info.spec
        self._player = file.player(spec, slots=1)
        self._view = View(
            slots=np.zeros(1, np.int64),
            observation=np.zeros((1, *spec.observation_shape), spec.observation_dtype),
            mask=np.ones((1, spec.choices), np.bool_),
            acting=np.ones((1, len(spec.heads)), np.bool_),
        )
        self._head_starts = np.cumsum([0, *(head.size for head in spec.heads[:-1])])
        self._space = spec.observation_space or {"kind": "numbers"}
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        """Call at the start of each game."""
        self._player.reset(self._view.slots, draw_seeds(np.random.default_rng(seed), 1))

    def act(self, observation: Any, mask: Any = None) -> int | Array:
        """The action for `observation`; an array if it has several heads. `mask` is true for each legal action."""
        view = self._view
        if mask is None:
            mask = spaces.mask_in(observation)
        try:
            spaces.encode(self._space, observation, view.observation.reshape(-1))
            view.mask[0] = True if mask is None else np.asarray(mask).reshape(view.mask.shape[1])
        except (ValueError, TypeError, LookupError) as error:
            raise RlctlError(f"that is not an observation and mask of {self.spec.name}: {error}") from None
        if mask is not None and not view.mask.any():
            raise RlctlError("the mask allows no action")
        if len(self.spec.heads) > 1:  # As in training, a head with one legal option has no choice to make.
            view.acting[0] = np.add.reduceat(view.mask[0], self._head_starts) > 1
        action: Array = self._player.act(view).action[0]
        return int(action[0]) + self.spec.action_start if len(action) == 1 else action


def load(path: str | PathLike[str], game: str | None = None) -> Agent:
    """Load an agent file, a run folder's best agent, or a shipped agent: `game`'s, if several have that name."""
    return Agent(find_agent(str(path), game)[0])
