"""`rlctl report`: one self-contained HTML page about one or more runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rlctl.errors import RlctlError
from rlctl.report.page import page
from rlctl.report.runs import Run, read_runs
from rlctl.storage.atomic import replacing

FILE_NAME = "report.html"


def write_report(folders: Sequence[Path], out: Path | None = None) -> dict[str, Any]:
    """Returns the page's path as `report`, and a summary of each run as `runs`."""
    runs = read_runs(folders)
    out = (out or (runs[0].folder.path if len(runs) == 1 else Path()) / FILE_NAME).resolve()
    _check_target(out, runs)
    with replacing(out) as partial:
        partial.write_text(page(runs), encoding="utf-8", errors="replace")  # A folder's name need not be UTF-8.
    return {"report": str(out), "runs": [run.summary for run in runs]}


def _check_target(out: Path, runs: Sequence[Run]) -> None:
    if out.is_dir():
        raise RlctlError(f"{out} is a folder; give --out a file, such as {out / FILE_NAME}")
    if out.suffix.lower() not in (".html", ".htm") and any(out.is_relative_to(run.folder.path) for run in runs):
        raise RlctlError(f"{out} could replace a run's own data; give --out a name that ends in .html")
