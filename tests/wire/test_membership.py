"""An actor on another machine, with its patience shortened from a minute to a fifth of a second."""

import json
import os
import signal
import subprocess
import sys
import time

from harness import rlctl, sets, until
from namespaces import two_machines

IMPATIENT = "import rlctl.cli, rlctl.wire.membership as m; m.PATIENCE_SECONDS = 0.2; rlctl.cli.main()"
CUT_SECONDS = 9  # Over a heartbeat's 5 s, and then the 2 s for which that actor would bear a closed port.


def test_an_actor_outlasts_a_cut_and_leaves_once_its_learner_is_gone(background, tmp_path):
    with two_machines() as (home, away):
        flags = ("--actors", 0, "--listen", "0.0.0.0", "--out", "run", *sets(actor__games=8, replay__warmup=100))
        run = background("train", "snake", *flags, *sets(evaluator__share=0.01), prefix=home.prefix)

        def status():
            return json.loads(rlctl("status", "--json", prefix=home.prefix).stdout or '{"services": []}')

        until(lambda: status()["services"])
        env = os.environ | {"XDG_STATE_HOME": str(tmp_path / "away")}
        env["RLCTL_SECRET"] = (tmp_path / "run/secret").read_text()
        without_the_folder = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none run && exec "$@"', "-"]
        words = [sys.executable, "-c", IMPATIENT, "serve", "actor", "--learner", f"{home.address}:8460"]
        actor = subprocess.Popen(
            [*away.prefix, *without_the_folder, *words], env=env, stderr=subprocess.PIPE, text=True
        )
        try:
            until(lambda: status()["steps"])
            with home.cut_off():
                time.sleep(CUT_SECONDS)
                steps = status()["steps"]
            until(lambda: actor.poll() is not None or status()["steps"] > steps + 500)
            assert actor.poll() is None, actor.stderr.read()

            run.process.send_signal(signal.SIGKILL)
            said = actor.communicate(timeout=60)[1]
            assert said.splitlines()[-1] == f"error: no learner answers at {home.address}:8460"
        finally:
            actor.kill()
