"""The compose file is valid, and its services work together when run as plain processes."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

import httpx
import polars as pl
import pytest
from distributed import Client
from ruamel.yaml import YAML

from tests.sites import free_port, wait_for

pytestmark = pytest.mark.system

FILE = Path(__file__).parents[2] / "infra" / "compose.yaml"
PASSWORDS = {"POSTGRES_PASSWORD": "p@ss/word", "PREFECT_PASSWORD": "another"}


def compose_config(**variables):
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    env = {"PATH": os.environ["PATH"], "HOME": str(Path.home()), **variables}
    with NamedTemporaryFile() as empty:  # in place of a developer's own .env
        options = ["--env-file", empty.name, "--file", FILE, "--profile", "gpu", "config"]
        return subprocess.run([*program, *options], env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = compose_config(**PASSWORDS)
    assert done.returncode == 0, done.stderr
    return YAML(typ="safe").load(done.stdout)["services"]


@pytest.mark.parametrize("missing", PASSWORDS)
def test_there_is_no_default_password(missing):
    done = compose_config(**{name: value for name, value in PASSWORDS.items() if name != missing})
    assert done.returncode and "set it in infra/.env" in done.stderr


def test_only_the_ui_is_published_and_only_on_loopback(services):
    [(name, [port])] = [(name, each["ports"]) for name, each in services.items() if "ports" in each]
    assert name == "prefect" and "127.0.0.1" in str(port)
    assert list(services["scheduler"]["networks"]) == ["cluster"]
    assert services["gpu-worker"]["profiles"] == ["gpu"]


@pytest.fixture
def postgres():
    """The port of a new database that is set up as the image would."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()  # it refuses to be root
    with TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), *arguments]
            env = os.environ | {"PGPASSWORD": PASSWORDS["POSTGRES_PASSWORD"], "PGUSER": "prefect"}
            env |= {"PGDATA": f"{folder}/data", "PGHOST": "127.0.0.1", "PGPORT": str(port)}
            return subprocess.check_output(command, user=user, cwd=folder, env=env, text=True)

        Path(folder, "password").write_text(PASSWORDS["POSTGRES_PASSWORD"])
        if user:
            shutil.chown(folder, user)
        run("initdb", "--username", "prefect", "--auth", "scram-sha-256", "--pwfile", "password")
        run("pg_ctl", "start", "--wait", "--log", "log", "--options", f"-h 127.0.0.1 -k {folder}")
        try:
            run("createdb", "prefect")
            yield port, lambda query: run("psql", "--tuples-only", "--command", query).strip()
        finally:
            run("pg_ctl", "stop", "--mode", "immediate")


def test_the_topology_runs_an_ablation_with_fits_on_the_gpu_worker(
    services, postgres, site, small_game
):
    database, query = postgres
    api, scheduler = free_port(), free_port()
    here = {
        "0.0.0.0": "127.0.0.1",
        "//scheduler:": "//127.0.0.1:",
        "//prefect:": "//127.0.0.1:",
        "/home/msdmt": str(site.folder),
        "4200": str(api),
        "8786": str(scheduler),
        "5432": str(database),
    }

    def local(value):
        for name, replacement in here.items():
            value = value.replace(name, replacement)
        return "127.0.0.1" if value == "postgres" else value

    def start(service, *more):
        program, *arguments = map(local, services[service]["command"])
        variables = {key: local(value) for key, value in services[service]["environment"].items()}
        return site.start(*arguments, *more, program=program, HOME=str(site.folder), **variables)

    def healthy():
        with suppress(httpx.TransportError):
            return httpx.get(f"{site.url}/api/health").is_success

    site.url = f"http://127.0.0.1:{api}"
    start("prefect")
    dask = start("scheduler")
    start("cpu-worker", "--workers", 1)
    # With no GPU at hand, a worker only declares the resource, and its fits use its CPU.
    declared = ["--resources", "GPU=1", "--name", "gpu", "--nthreads", 1, "--host", "127.0.0.1"]
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    site.start("worker", f"tcp://127.0.0.1:{scheduler}", *declared, *quiet, program="dask")
    dask.says(r"(?s)(Starting worker compute stream.*){2}")
    wait_for(healthy)
    start("flows", "--nightly.cron", "off").says("Serving flows to")

    assert httpx.post(f"{site.url}/api/flow_runs/filter").status_code == 401
    site.env["PREFECT_API_AUTH_STRING"] = f"msdmt:{PASSWORDS['PREFECT_PASSWORD']}"
    site.trigger(
        "ablate", games=[str(small_game)], seeds=1, baselines=False, training={"epochs": 2}
    )
    [results] = site.home.glob("runs/*/results.csv")
    assert len(pl.read_csv(results).filter(table="ablations", metric="auc").drop_nulls("mean")) == 7
    assert query("select state_type from flow_run") == "COMPLETED"

    # Dask's own record says which worker ran how many tasks.
    with Client(f"tcp://127.0.0.1:{scheduler}", set_as_default=False) as client:
        ran = dict(
            client.run(
                lambda dask_worker: (dask_worker.name, dask_worker.state.executed_count)
            ).values()
        )
    assert ran.pop("gpu") == len(list(site.home.glob("cache/fits/fit-*"))) == 10
    assert list(ran.values()) == [len(list(site.home.glob("cache/data/snapshot*")))]
