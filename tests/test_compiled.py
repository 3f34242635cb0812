import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.version import Version

from rlctl.compiled import count_bits, lowest


@given(st.integers(1, 2**63 - 1))
def test_bits_are_counted_and_found(bits):
    assert count_bits(bits) == bits.bit_count()
    assert 1 << lowest(bits) == bits & -bits


def test_a_cached_kernel_notices_a_change_to_one_that_it_imports(tmp_path):
    header = "from rlctl.compiled import kernel\n"
    (tmp_path / "outer.py").write_text(f"{header}from inner import value\n@kernel\ndef ask(): return value()")
    for value in ("1", "22"):
        (tmp_path / "inner.py").write_text(f"{header}@kernel\ndef value(): return {value}")
        command = [sys.executable, "-c", "import outer; print(outer.ask())"]
        assert subprocess.check_output(command, text=True).strip() == value


def run_without_a_home(folder, code):
    """A file in the place of a folder stops even root from writing there."""
    (folder / "home").touch()
    (folder / "temporary").mkdir(exist_ok=True)
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(folder / "home"))
    environment["TMPDIR"] = str(folder / "temporary")
    return subprocess.check_output([sys.executable, "-c", code], text=True, env=environment).strip()


def test_kernels_run_with_nowhere_to_cache_them_and_leave_no_code_in_a_temporary_folder(tmp_path):
    header = "from rlctl.compiled import kernel\n"
    (tmp_path / "installed").mkdir()
    (tmp_path / "installed/__pycache__").touch()
    (tmp_path / "outer.py").write_text(f"{header}from installed.inner import value\n@kernel\ndef ask(): return value()")
    for value in ("1", "22"):
        (tmp_path / "installed/inner.py").write_text(f"{header}@kernel\ndef value(): return {value}")
        assert run_without_a_home(tmp_path, "import outer; print(outer.ask())") == value
    assert list((tmp_path / "temporary").iterdir()) == []


def test_a_kernel_runs_when_its_cache_cannot_be_saved(tmp_path):
    (tmp_path / "own.py").write_text("from rlctl.compiled import kernel\n@kernel\ndef value(): return 3")
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert run_without_a_home(tmp_path, f"import own; {no_room}; print(own.value())") == "3"


def test_no_numba_is_admitted_that_is_newer_than_the_tested_one():
    """`kernel` uses private parts of it, which any release may change."""
    root = Path(__file__).parents[1]
    requirements = map(Requirement, tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"])
    admitted = next(each.specifier for each in requirements if each.name == "numba")
    tested = Version(re.search(r"^numba==(.*)$", (root / "constraints.txt").read_text(), re.MULTILINE)[1])
    assert tested in admitted
    assert f"{tested.major}.{tested.minor + 1}" not in admitted
