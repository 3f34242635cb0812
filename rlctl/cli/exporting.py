"""The command that writes an agent in another program's format."""

import importlib
from pathlib import Path
from typing import Annotated

from typer import Argument

from rlctl.cli import options, seating
from rlctl.errors import RlctlError

# By suffix, the module whose `write(agent: AgentFile, path: Path)` makes such a file, or refuses the agent.
WRITERS = {".json": "rlctl.games.dodge_json"}


def export(
    player: seating.Player,
    file: Annotated[Path, Argument(help=f"Its suffix picks the format: {' or '.join(WRITERS)}.")],
    game: options.Game = None,
    sets: options.Sets = None,
    as_json: options.Json = False,
) -> None:
    """Write a trained agent in another format."""
    if (suffix := file.suffix.lower()) not in WRITERS:
        raise RlctlError(f"cannot tell a format from the name {file}: end it in {' or '.join(WRITERS)}")
    from rlctl import games
    from rlctl.players.named import find_agent, gather

    with options.stdout_reserved():
        if game or sets:
            (entrant,), table = gather([player], game, options.settings(sets))
            if not (agent := entrant.agent):
                raise RlctlError(f"{player} is not a trained agent, so there is nothing to export")
            agent.check_plays(games.inspect(table)[1])
        else:  # The game is not made, so that none of its code is needed.
            agent = find_agent(player)[0]
        importlib.import_module(WRITERS[suffix]).write(agent, file)
    result = {"file": str(file), "format": suffix[1:], "game": agent.info.spec.name}
    options.report(result, as_json, f"wrote {file}")
