"""Mistakes get a short message with the remedy, before anything starts."""

import subprocess
import sys

import pytest

from flows.cli import main
from flows.commands import COMMANDS, SERVICES
from msdmt.data.reading import read_logs
from tests.sites import free_port

EVENTS = "events: {path: events.csv, player: who, time: at}\n"


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MSDMT_HOME", str(tmp_path / "home"))
    days = [f"p{n},2024-03-{day:02} 12:00" for n in range(9) for day in range(1, 20)]
    for name in ("events.csv", "profiles.csv"):
        (tmp_path / name).write_text("\n".join(["who,at", *days]))

    def run(line, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.yaml").write_text(text)
        monkeypatch.setattr(sys, "argv", ["msdmt", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        message = capsys.readouterr().err
        assert stop.value.code == 2 and len(message.splitlines()) <= 6
        assert not (tmp_path / "home").exists()
        return message

    return run


@pytest.mark.parametrize(
    ("line", "files", "expected"),
    [
        ("compare", {}, "GAME is missing"),
        ("compare atc", {}, "simulated games: act, ccg, division"),
        ("compare act act", {}, "same name"),
        ("compare act --seeds 0", {}, "seeds: Input should be greater than or equal to 1"),
        ("compare act --seeds many", {}, "seeds"),
        ("compare act --sedes 2", {}, "--seeds"),
        ("compare act --network.dropout 1", {}, "dropout"),
        ("compare act --rows gcn_guild", {}, "gcn_chat, gcn_friend, gcn_team"),
        ("compare act --cutoff 2031-01-01", {}, "the last usable cutoff is"),
        ("compare act --out events.csv/x", {}, "Choose another --out"),
        ("compare act --config none.yaml", {}, "Cannot read none.yaml"),
        ("compare act --config c.yaml", {"c": "training: {epoch: 3}"}, "Did you mean 'epochs'?"),
        ("compare act --config c.yaml", {"c": "seeds: [1"}, "not valid"),
        ("ablate game.yaml", {"game": EVENTS + "until: 16/03/2021"}, "as 2021-03-16"),
        ("ablate game.yaml", {"game": EVENTS + "window: 3"}, "Did you mean 'windows'?"),
        ("ablate game.yaml", {"game": EVENTS.replace("events.csv", "log.csv")}, "log.csv"),
        ("ablate game.yaml", {"game": EVENTS.replace("who", "uid")}, "uid"),
        ("ablate game.yaml --players 99", {"game": EVENTS}, "simulated games only"),
        ("simulate game.yaml", {"game": EVENTS}, "not a game to simulate"),
        ("check game.yaml --out .", {"game": EVENTS.replace("events.csv", "'*.csv'")}, "own files"),
        (
            "profile game.yaml --out .",
            {"game": EVENTS.replace("events.csv", "profiles.csv")},
            "own files",
        ),
        ("score act", {}, "--model is missing"),
        ("tune act --row lstm", {}, "Choose from: portrait_lstm"),
        ("tune game.yaml --row social", {"game": EVENTS}, "the game has no relations"),
        ("tune act --space s.yaml", {"s": "training.lr: [1]"}, "training.learning_rate"),
        ("tune act --space s.yaml", {"s": "network.dropout: {low: 0, high: 2}"}, "less than 1"),
        ("serve --nightly.timezone Mars", {}, "unknown zone"),
        ("serve --nightly.games none.yaml", {}, "There is no file"),
        ("serve --score.cron @daily", {}, "needs --score.config"),
    ],
)
def test_mistakes(refusal, monkeypatch, line, files, expected):
    monkeypatch.setenv("MSDMT_SERVED_FROM", "")  # so that what `serve` sets is undone
    assert expected in refusal(line, **files)


@pytest.mark.parametrize(
    "line",
    [
        "check act --out URL",
        "check URL",
        "compare act URL",
        "check act --config URL",
        "check act --config c.yaml",
        "score act --model URL",
        "profile act --designers URL",
        "tune act --space URL",
        "serve --nightly.games URL",
        "serve --score.config URL",
        "check act URL",
        "compare act --seeds URL",
    ],
)
def test_a_url_is_refused_and_not_shown(refusal, line):
    url = "s3://key:hunter2@bucket/x?token=hunter2"
    message = refusal(line.replace("URL", url), c=f"out: {url}")
    assert "s3://..." in message and "hunter2" not in message


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("check", "report.html"),
        ("ablate", "results.csv"),
        ("tune", "best.yaml"),
        ("train", "report.html"),
        ("train", "model"),
        ("profile", "profiles.csv"),
        ("simulate", "game.yaml"),
    ],
)
def test_the_user_s_own_file_is_refused_before_any_work(refusal, tmp_path, command, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    assert f"out/{name} is " in refusal(f"{command} act --out out")
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine"]


def test_an_unfinished_label_window_is_refused_before_the_scheduler_gets_a_task(msdmt, small_game):
    refused = msdmt("compare", small_game, "--cutoff", read_logs(small_game).until, ok=False)
    assert "label window" in refused.stderr and "The last usable cutoff is" in refused.stderr
    assert "features" not in refused.stderr


def test_asking_for_a_gpu_that_no_worker_has_fails_at_once(msdmt, small_game):
    refused = msdmt("compare", small_game, "--device", "cuda", ok=False)
    assert refused.stderr.startswith("--device cuda needs a GPU")


@pytest.mark.parametrize("command", [*COMMANDS, *SERVICES], ids=lambda command: command.name)
def test_every_option_has_help(command, monkeypatch, capsys):
    assert all(
        field.description or hasattr(field.annotation, "model_fields")
        for field in command.options.model_fields.values()
    )
    monkeypatch.setattr(sys, "argv", ["msdmt", command.name, "--help"])
    with pytest.raises(SystemExit) as stop:
        main()
    assert not stop.value.code and "--config" in capsys.readouterr().out


@pytest.mark.parametrize("line", ["clean", "simulate ccg --players 20", "serve"])
def test_a_new_home_is_private_whichever_command_makes_it(site, line):
    unserved = f"http://127.0.0.1:{free_port()}/api"
    site.run(*line.split(), ok=line == "clean", PREFECT_API_URL=unserved)
    assert site.home.stat().st_mode & 0o777 == 0o700


def test_help_loads_nothing_heavy():
    code = "import sys, flows.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "polars", "prefect", "torch", "wandb"} & set(loaded)
