"""No player's id reaches the Prefect server."""

import json

from tests.sites import wait_for

EVENTS = "events: {path: events.csv, player: who, time: at}\n"


def stored(site, out):
    """All that the server holds of the run that wrote to `out`."""
    [run] = [r for r in site.flow_runs("check") if r["parameters"]["options"]["out"] == str(out)]
    own = {"flow_run_id": {"any_": [run["id"]]}}
    logs = wait_for(lambda: site.api("logs/filter", {"logs": own}))
    tasks = site.api("task_runs/filter", {"task_runs": own})
    return json.dumps([run, logs, tasks, site.artifacts(run)])


def write(folder, table):
    rows = [f"alice{n},2024-03-{day:02} 12:00" for n in range(9) for day in range(1, 20)]
    (folder / "events.csv").write_text("\n".join(["who,at", *rows]))
    others = [f"bobby{n},bobby{n + 1},2024-03-02 12:00,1" for n in range(9)]
    (folder / "other.csv").write_text("\n".join(["a,b,at,price", *others]))
    (folder / "game.yaml").write_text(EVENTS + table)


def test_notes_stay_in_the_report(msdmt, shared_site, tmp_path):
    write(tmp_path, "relations: {friend: {path: other.csv, source: a, target: b, time: at}}")
    msdmt("check", tmp_path, "--out", out := tmp_path / "out")
    assert "bobby0" in (out / "report.html").read_text()
    assert (out / "report.html").stat().st_mode & 0o777 == 0o600
    assert "bobby" not in stored(shared_site, out)


def test_a_refusal_stays_in_the_terminal(msdmt, shared_site, tmp_path):
    write(tmp_path, "payments: {path: other.csv, player: a, time: at, amount: price}")
    refused = msdmt("check", tmp_path, "--out", out := tmp_path / "out", ok=False)
    assert refused.returncode == 2 and "bobby0" in refused.stderr
    held = stored(shared_site, out)
    assert "refusals" in held and "bobby" not in held
