"""An MSDMT home and the processes that a test runs in it, as a user would."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

BIN = Path(sys.executable).parent
BRIEF = ["--training.epochs", "2"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=240, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return found


class Process(subprocess.Popen):
    log: Path

    @property
    def output(self):
        return self.log.read_text()

    def says(self, pattern):
        def seen():
            ended, found = self.poll() is not None, re.search(pattern, self.output)
            assert found or not ended, self.output
            return found

        return wait_for(seen)


class Site:
    def __init__(self, folder, bin=BIN, **variables):
        self.folder, self.home, self.bin, self.started = folder, folder / "home", bin, []
        foreign = ("PREFECT_", "WANDB_", "MSDMT_", "DASK_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(foreign)}
        self.env |= {"MSDMT_HOME": str(self.home), "TEST_SITE": str(folder), **variables}
        self.url = None

    def start(self, *arguments, program="msdmt", **variables):
        log = self.folder / f"process-{len(self.started)}.log"
        with log.open("w") as output:
            process = Process(
                [self.bin / program, *map(str, arguments)],
                cwd=self.folder,
                env=self.env | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                # A suite that runs in the background would pass on its deafness to Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        process.log = log
        self.started.append(process)
        return process

    def run(self, *arguments, ok=True, **variables):
        done = subprocess.run(
            [self.bin / "msdmt", *map(str, arguments)],
            cwd=self.folder,
            env=self.env | variables,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def serve(self, *arguments):
        server = self.start("serve", "--port", 0, *arguments)
        self.url = server.says(r"Prefect UI: (\S+)")[1]
        return server

    def cluster(self, workers=2):
        address = f"tcp://127.0.0.1:{free_port()}"
        quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self.start("scheduler", "--host", address, *quiet, program="dask")
        scheduler = self.started[-1]
        self.start("worker", "--scheduler", address, "--workers", workers)
        scheduler.says(rf"(?s)(Starting worker compute stream.*){{{workers}}}")
        return address

    @property
    def password(self):
        given = self.env.get("PREFECT_API_AUTH_STRING")
        return given or (self.home / "prefect" / "password").read_text().strip()

    def api(self, path, body=None, method="POST"):
        auth = tuple(self.password.split(":"))
        reply = httpx.request(
            method, f"{self.url}/api/{path}", json=body or {}, auth=auth, timeout=60
        )
        return reply.raise_for_status().json()

    def flow_runs(self, flow):
        named = {"flows": {"name": {"any_": [flow]}}, "sort": "EXPECTED_START_TIME_ASC"}
        return self.api("flow_runs/filter", named)

    def trigger(self, flow, **changes):
        """Run a deployment with some options changed, and wait for it to complete."""
        deployment = self.api(f"deployments/name/{flow}/msdmt", method="GET")
        options = deployment["parameters"]["options"] | changes
        run = self.api(
            f"deployments/{deployment['id']}/create_flow_run", {"parameters": {"options": options}}
        )
        return self.completed(run)

    def completed(self, run):
        def ended():
            state = self.api(f"flow_runs/{run['id']}", method="GET")["state"]
            return state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") and state

        state = wait_for(ended, seconds=600, pause=1)
        assert state["type"] == "COMPLETED", state
        return run

    def artifacts(self, run):
        return self.api("artifacts/filter", {"flow_runs": {"id": {"any_": [run["id"]]}}})

    def processes(self):
        """Every live process that descends from this site's commands, orphans included."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TEST_SITE") == str(self.folder):
                    found.append(process)
        return found

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes():
            with suppress(psutil.Error):
                process.send_signal(signal.SIGKILL)
        for process in self.started:
            process.wait()
