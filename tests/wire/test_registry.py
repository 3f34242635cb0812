import json
import os
import signal
import tempfile
from pathlib import Path

import pytest
from harness import rlctl, sets

from rlctl.storage.run import RunFolder
from rlctl.wire.registry import Entry, Target, live_runs, registered

NOWHERE = "/dev/null/home"  # Even root cannot write there.


@pytest.fixture
def homeless(tmp_path, monkeypatch):
    for name in ("XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", NOWHERE)
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return temporary


def test_a_run_trains_and_is_found_with_a_home_that_cannot_be_written(homeless, training):
    run = training("snake", *sets(actor__games=8, replay__warmup=100, evaluator__games=4))
    run.training()
    assert json.loads(rlctl("status", "--json").stdout)["run"] == str(run.run)
    run.process.send_signal(signal.SIGINT)
    assert json.loads(run.finish()[0])["updates"] > 0


def test_a_temporary_folder_that_others_can_reach_gets_no_secret_and_is_not_believed(homeless, tmp_path):
    (tmp_path / "run").mkdir()
    entry = Entry(str(tmp_path / "run"), "127.0.0.1:1", os.getpid(), "the secret")
    with RunFolder(Path(entry.folder)).lock("learner"):
        with registered(entry):
            assert live_runs() == [entry]
            (folder,) = homeless.iterdir()
            folder.chmod(0o777)
            assert live_runs() == []
        with registered(entry):
            assert list(folder.rglob("*.json")) == []
            assert Target(folder=entry.folder).locate() == (entry.address, entry.secret)
