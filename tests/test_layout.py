import ast
import re
import tomllib
from importlib.util import resolve_name
from pathlib import Path

import pytest

from rlctl import algorithms, games

ROOT = Path(__file__).parents[1]
SERVICES = ("actor", "evaluator", "gateway", "learner", "replay_server")


def imports(folder):
    package = () if folder == "rlctl" else ("rlctl",)
    for path in (ROOT / folder).rglob("*.py"):
        own = ".".join((*package, *path.parent.relative_to(ROOT).parts))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level != 1:  # A service reaches its own modules that way.
                module = resolve_name("." * node.level + (node.module or ""), own)
                yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", ["rlctl", *SERVICES])
def test_nothing_imports_a_service_or_pickle(folder):
    forbidden = (*(f"rlctl.{service}." for service in SERVICES), "pickle.")
    assert [name for name in imports(folder) if f"{name}.".startswith(forbidden)] == []


@pytest.mark.parametrize("service", SERVICES)
def test_no_service_names_a_game_or_an_algorithm(service):
    names = "|".join({*games.BUILT_IN, *algorithms.BUILT_IN} - {"search"})  # That is also a plain word.
    sources = [path for path in (ROOT / service).rglob("*") if path.suffix in (".py", ".js", ".html")]
    assert sources
    assert [path.name for path in sources if re.search(rf"(?i)\b({names})\b", path.read_text())] == []


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    inner = [".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "rlctl").rglob("__init__.py")]
    assert sorted(listed) == sorted([*inner, *(f"rlctl.{service}" for service in SERVICES)])
