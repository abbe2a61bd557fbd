from concurrent.futures import ThreadPoolExecutor

import pytest

pytestmark = pytest.mark.system


def test_runs_created_at_the_same_moment_are_each_accepted_once(site):
    site.serve("--nightly.cron", "off")
    deployment = site.api("deployments/name/ablate/msdmt", method="GET")
    later = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2999-01-01T00:00:00Z"}}

    def create(number):
        body = {"name": str(number), "state": later}
        return site.api(f"deployments/{deployment['id']}/create_flow_run", body)["name"]

    with ThreadPoolExecutor(4) as threads:
        names = list(threads.map(create, range(40)))
    assert sorted(run["name"] for run in site.flow_runs("ablate")) == sorted(names)
