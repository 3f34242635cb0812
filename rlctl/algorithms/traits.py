"""What kind of game a user's game is, and how well an algorithm suits that kind."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

from rlctl.core.spec import GameSpec
from rlctl.envs.probes.information import has_perfect_information
from rlctl.envs.probes.isolation import run_isolated

SLOW_STEP_SECONDS = 0.02
HUNG_PROBE_SECONDS = 60  # A probe stops by itself far sooner, unless the game hangs.

Answer = TypeVar("Answer", bool, int)


@dataclass(frozen=True)
class GameTraits:
    """All that defaults may depend on. They never depend on a game's name.

    A trait that takes seconds to find, such as randomness or symmetry, is probed only by an algorithm that needs it,
    on instances from `spec.source`.
    """

    spec: GameSpec
    takes_turns: bool  # The game has several seats, and only one of them acts at a time.
    step_seconds: float  # The measured time of one step of one instance; 0 if the game failed in that.
    perfect_information: bool | None = None  # What the game or the user has declared, if anything.
    _answers: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)  # By probe.

    def probed(self, probe: Callable[[GameSpec], Answer], fallback: Answer) -> Answer:
        """The probe's answer, or `fallback` if the game raises, crashes or hangs. The actor that plays it says so."""
        if self.step_seconds and probe not in self._answers:
            self._answers[probe] = run_isolated(lambda: probe(self.spec), self.spec.name, HUNG_PROBE_SECONDS)
        answer = self._answers.get(probe)
        return fallback if answer is None else answer

    @property
    def is_slow(self) -> bool:
        return self.step_seconds >= SLOW_STEP_SECONDS

    @property
    def is_simultaneous(self) -> bool:
        return self.spec.seats > 1 and not self.takes_turns

    @property
    def is_multiplayer(self) -> bool:
        """Whether the game has allies, or more than two rivals."""
        return self.spec.seats > 2 or self.spec.has_allies

    @property
    def needs_mixed_play(self) -> bool:
        """Whether a player who always chose alike could be read: seats move at once, or something may be hidden."""
        if not self.takes_turns:
            return self.is_simultaneous
        if self.perfect_information is not None:
            return not self.perfect_information
        try:
            return not has_perfect_information(self.spec)  # Not in a fork, so that `search` finds the answer cached.
        except Exception:  # A game that fails is reported by the checks that follow, or by the actor that plays it.
            return True

    @property
    def has_one_head(self) -> bool:
        return self.spec.has_one_choice


class Suitability(IntEnum):
    """An algorithm's claim to be the default for a game. The highest claim wins."""

    ON_REQUEST = 0  # It is used only when the user names it.
    FALLBACK = 1  # It can learn the game, if nothing better can.
    GOOD = 2
    BEST = 3
