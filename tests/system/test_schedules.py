import os
import signal
from random import Random

import pytest

from flows.commands import COMMANDS
from tests.sites import wait_for

pytestmark = pytest.mark.system


def ended(site, flow, state="COMPLETED"):
    return [run for run in site.flow_runs(flow) if run["state_type"] == state]


def test_a_schedule_fires_twice_and_the_second_night_reports_against_the_first(site):
    (site.folder / "nightly.yaml").write_text(
        "games: [ccg]\nplayers: 200\nseeds: 1\nrows: [portrait]\ntraining: {epochs: 2}"
    )
    flags = ["--nightly.config", "nightly.yaml", "--nightly.timezone", "Asia/Tokyo"]
    server = site.serve(*flags, "--nightly.cron", "* * * * *")
    deployments = site.api("deployments/filter")
    assert len(deployments) == len(COMMANDS)
    [nightly] = [deployment for deployment in deployments if deployment["schedules"]]
    assert nightly["schedules"][0]["schedule"]["timezone"] == "Asia/Tokyo"
    assert nightly["global_concurrency_limit"]["limit"] == 1

    wait_for(lambda: len(ended(site, "nightly")) >= 2, seconds=600, pause=1)
    first, second = ended(site, "nightly")[:2]
    assert first["auto_scheduled"] and second["auto_scheduled"]
    assert first["end_time"] < second["start_time"]
    said = ["".join(str(each["data"]) for each in site.artifacts(run)) for run in (first, second)]
    assert "the first night" in said[0] and "against 1 earlier night" in said[1]
    assert "Earlier mean" in (site.home / "runs/nightly/report.html").read_text()

    # Ctrl-C in the middle of a night leaves no process, and no run that seems to go on.
    wait_for(lambda: ended(site, "nightly", "RUNNING"), pause=0.5)
    os.killpg(server.pid, signal.SIGINT)
    server.wait(90)
    wait_for(lambda: not site.processes(), seconds=30)
    site.serve("--nightly.cron", "off")
    assert not ended(site, "nightly", "RUNNING")


def test_a_change_beyond_noise_sets_off_an_automation(site):
    site.serve("--nightly.cron", "off")
    trigger = {"type": "event", "posture": "Reactive", "expect": ["msdmt.nightly.changed"]}
    site.api(
        "automations/", {"name": "alert", "trigger": trigger, "actions": [{"type": "do-nothing"}]}
    )

    def events(name):
        return site.api("events/filter", {"filter": {"event": {"name": [name]}}})["events"]

    def night(exported):
        """Half of the players leave on day 15. In a sound export, they play less before that."""
        rows = [
            f"p{player},2024-03-{day:02} 12:{minute:02}"
            for player in range(600)
            for day in range(1, 15 if player % 2 else 23)
            for minute in range(exported(player, day))
        ]
        (site.folder / "events.csv").write_text("\n".join(["who,at", *rows]))
        table = "{path: events.csv, player: who, time: at, accept: [gaps]}"
        (site.folder / "game.yaml").write_text(f"events: {table}")
        return site.run("nightly", "game.yaml", "--seeds", 2, "--rows", "portrait").stdout

    def broken(player, day):
        return Random(f"{player} {day}").randint(1, 3)

    def sound(player, day):
        return broken(player, day) + 2 * (player % 2 == 0)

    assert "the first night" in night(sound)
    assert "nothing new since the last night" in night(sound)
    assert not events("msdmt.nightly.changed")
    assert "portrait's AUC went from" in night(broken)
    [alert] = wait_for(lambda: events("msdmt.nightly.changed"), pause=1)
    assert alert["payload"]["changes"][0]["method"] == "portrait"
    wait_for(lambda: events("prefect.automation.triggered"), pause=1)


def test_scoring_runs_on_a_schedule(site, small_game):
    site.run("train", small_game)
    (site.folder / "score.yaml").write_text(f"game: {small_game}\nmodel: results/train/model")
    site.serve("--nightly.cron", "off", "--score.config", "score.yaml", "--score.cron", "* * * * *")
    assert wait_for(lambda: ended(site, "score"), pause=1)[0]["auto_scheduled"]
    assert (
        (site.home / "runs/score/scores.csv").read_text().startswith("player_id,churn_probability")
    )
