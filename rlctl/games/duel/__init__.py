"""The duel: a real-time fighting game for two. `docs/duel.md` gives the rules."""

from rlctl.games.duel.game import Duel, Options
from rlctl.games.duel.scripts import SCRIPTS

make = Duel

__all__ = ["SCRIPTS", "Duel", "Options", "make"]
