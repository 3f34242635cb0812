import os

import pytest
import torch
from harness import Background
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs CUDA")


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """Tests see neither the user's live runs nor each other's."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    for name in [name for name in os.environ if name.startswith("RLCTL_") and name != "RLCTL_FUZZ_MESSAGES"]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def background():
    started = []

    def start(*arguments, **options):
        started.append(Background(*arguments, **options))
        return started[-1]

    yield start
    for command in started:
        command.close()


@pytest.fixture
def training(background, tmp_path):
    """Starts `rlctl train` in the background, into `tmp_path / name`."""
    return lambda *arguments, name="run": background(
        "train", *arguments, "--json", "--out", tmp_path / name, run=tmp_path / name
    )
