"""Flags that several commands share, and how a command reports."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Sets = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")]
Minutes = Annotated[float | None, Option(help="Stop this long after the command's start.")]
Steps = Annotated[int | None, Option(help="Stop once the run has this many steps.")]
UntilScore = Annotated[float | None, Option(help="Stop once fresh games confirm this mean score.")]
Realtime = Annotated[bool, Option("--realtime", help="Tick on the wall clock.")]
Run = Annotated[Path | None, Option(help="The run's folder. Not needed if only one run is live.")]
Learner = Annotated[str | None, Option(metavar="HOST:PORT", help="The learner's address, in place of --run.")]
Listen = Annotated[
    str | None,
    Option(metavar="HOST[:PORT]", help="Let other machines join, over TLS: 0.0.0.0 for every interface. Port: 8460."),
]
Game = Annotated[str | None, Option(help="The game, if not the one that the players were made for.")]


def settings(assignments: list[str] | None) -> dict[str, Any]:
    from rlctl.config.layers import parse_assignments

    return parse_assignments(assignments or [])


def report(result: Mapping[str, Any], as_json: bool, text: str) -> None:
    print(json.dumps(result) if as_json else text)


@contextmanager
def stdout_reserved() -> Iterator[None]:
    """Whatever a game prints goes to standard error, so that standard output holds only the report."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
