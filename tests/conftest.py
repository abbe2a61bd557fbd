import os

import pytest

from tests.sites import Site

os.environ.setdefault("OMP_NUM_THREADS", "1")  # small networks are slower on several threads


@pytest.fixture(scope="session")
def shared_site(tmp_path_factory):
    """One real Prefect server and Dask cluster, since each takes seconds to start."""
    with Site(tmp_path_factory.mktemp("site")) as site:
        site.scheduler = site.cluster()
        site.serve("--nightly.cron", "off")
        yield site


@pytest.fixture(scope="session")
def msdmt(shared_site):
    def run(*arguments, **options):
        return shared_site.run(*arguments, "--scheduler", shared_site.scheduler, **options)

    return run


@pytest.fixture(scope="session")
def small_game(tmp_path_factory):
    """The game.yaml of a small `act` with short days."""
    from msdmt.simulate.generate import simulate
    from msdmt.simulate.world import load_world

    world = load_world("act", players=300, day_length=25)
    return simulate(world, tmp_path_factory.mktemp("small"))


@pytest.fixture
def site(tmp_path):
    """A home of its own, with nothing running."""
    with Site(tmp_path) as site:
        yield site
