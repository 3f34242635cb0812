"""The command that writes a report."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rlctl.cli import options


def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Runs or sweeps. Those of one game share charts.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Default: RUN/report.html, or ./report.html for several runs.")
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write every curve and final score here.")] = None,
    as_json: options.Json = False,
) -> None:
    """Write one HTML page with learning curves, means across seeds, ratings and each style's profile."""
    from rlctl.report import write_report

    result = write_report(runs, out, csv)
    options.report(result, as_json, f"wrote {' and '.join(filter(None, (result['report'], result['csv'])))}")
