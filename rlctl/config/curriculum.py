"""A curriculum: schedules over a game's options."""

from rlctl.config.base import Settings


class Schedule(Settings):
    """The values that one option takes during training."""
