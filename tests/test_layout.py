import ast
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SERVICES = ("actor", "evaluator", "gateway", "learner", "replay_server")


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from (module + alias.name for alias in node.names if not getattr(node, "level", 0))


@pytest.mark.parametrize("folder", ["rlctl", *SERVICES])
def test_nothing_imports_a_service_or_pickle(folder):
    forbidden = (*(f"rlctl.{service}." for service in SERVICES), "pickle.")
    assert [name for name in imports(folder) if f"{name}.".startswith(forbidden)] == []


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    inner = [".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "rlctl").rglob("__init__.py")]
    assert sorted(listed) == sorted([*inner, *(f"rlctl.{service}" for service in SERVICES)])
