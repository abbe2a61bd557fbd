"""Folders of the first release have no record. Its files are ours, and no others."""

import shutil
from pathlib import Path

import pytest

from msdmt.errors import InputError
from msdmt.outputs.claim import Claim, files_in
from msdmt.outputs.owner import Owner
from msdmt.outputs.unrecorded import recognise

STORED = Path(__file__).parents[1] / "released" / "stored" / "ee33b50"


@pytest.mark.parametrize("command", ["score", "profile", "tune"])
def test_all_that_it_wrote_is_that_game_s(command):
    found = recognise(STORED / command).files
    assert set(found) == set(files_in(STORED / command)) - {"designers.yaml"}
    assert {game.name for entry in found.values() for game in entry.games} == {"toy"}


@pytest.mark.parametrize(
    "name", ["score/scores.csv", "score/report.html", "profile/profiles.csv", "tune/best.yaml"]
)
def test_the_user_s_file_among_them_is_not(tmp_path, name):
    out = shutil.copytree((STORED / name).parent, tmp_path / "out")
    claim = Claim(out, [Owner(name="toy")], [Path(name).name])
    claim.check()
    (out / Path(name).name).write_text("player_id: mine\n")
    with pytest.raises(InputError, match="did not write it"):
        claim.check()


def test_scores_that_are_edited_or_alone_are_the_user_s(tmp_path):
    out = shutil.copytree(STORED / "score", tmp_path / "out")
    shutil.copy(out / "scores.csv", tmp_path)
    (out / "scores.csv").write_text("".join((out / "scores.csv").read_text().splitlines(True)[:5]))
    assert "scores.csv" not in recognise(out).files
    assert not recognise(tmp_path).files
