import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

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
