from pathlib import Path

import unruly_games
from harness import rlctl_json, sets
from hypothesis import given
from hypothesis import strategies as st

MIB = 2**20


def test_a_game_that_prints_megabytes_keeps_its_newest_output_in_a_mebibyte(tmp_path):
    (tmp_path / "last").mkdir()
    small = sets(game__folder=tmp_path / "last", actor__games=8, replay__warmup=100, evaluator__games=4)
    rlctl_json("train", f"{unruly_games.__file__}:Chatty", "--out", "run", "--steps", 3000, *small)
    files = sorted(Path("run/logs").glob("actor-1.log*"), reverse=True)
    kept = b"".join(file.read_bytes() for file in files)
    assert MIB // 3 < len(kept) <= MIB
    lines = [line.split()[:2] for line in kept.decode().splitlines()[1:]]
    last = int((tmp_path / "last" / lines[-1][0]).read_text())
    assert last >= 2999
    assert [int(number) for _, number in lines] == list(range(last + 1 - len(lines), last + 1))


@given(st.integers(0, 2 * MIB), st.lists(st.integers(1, 2**16) | st.integers(1, MIB // 2), min_size=1, max_size=8))
def test_a_log_holds_the_end_of_what_was_written(tmp_path_factory, inherited, sizes):
    from rlctl.launch.logs import Log

    path = tmp_path_factory.getbasetemp() / "service.log"
    older = path.with_name("service.log.1")
    older.write_bytes(b"")
    path.write_bytes(written := bytes(inherited))
    log = Log(path)
    for number, size in enumerate(sizes, 1):
        log.write(chunk := bytes([number]) * size)
        written += chunk
        kept = older.read_bytes() + path.read_bytes()
        assert min(len(written), MIB // 2) <= len(kept) <= MIB
        assert written.endswith(kept)
