"""The command that writes a report."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rlctl.cli import options


def report(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Run folders. Runs of one game share their charts.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Default: RUN/report.html, or ./report.html for several runs.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write one HTML page with learning curves, ratings, the cross-table and each style's profile."""
    from rlctl.report import write_report

    result = write_report(runs, out)
    options.report(result, as_json, f"wrote {result['report']}")
