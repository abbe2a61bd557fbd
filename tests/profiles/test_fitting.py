import json
from datetime import date

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from msdmt.data.reading import read_logs
from msdmt.errors import InputError
from msdmt.profiles import fitting
from msdmt.profiles.assignment import recent_profiles
from msdmt.profiles.catalogue import mine_period
from msdmt.profiles.clustering.selection import select
from msdmt.profiles.designers.choices import Clustering, Selection
from msdmt.profiles.fitting import fit_profiles
from msdmt.profiles.pipeline import profile
from msdmt.profiles.saved import SavedProfiles, period_for
from msdmt.profiles.settings import Mining, PeriodSettings, ProfileSettings
from msdmt.simulate.generate import simulate
from msdmt.simulate.world import load_world
from tests.profiles.games import day, early, logs_from, rows_of, session, style_of, styled_logs


def recovery(members):
    return adjusted_rand_score([style_of(player) for player in members[:, 0]], members[:, 1])


def test_defaults_find_the_styles_and_their_number():
    assert [each.players for each in early().profiles] == [100, 60, 40]
    assert recovery(early().players) == 1
    assert early().saved.definition.weaknesses == []


@pytest.mark.parametrize("method", ["ward", "kmeans", "hdbscan"])
def test_every_method_finds_them_from_a_sample(method, monkeypatch):
    monkeypatch.setattr(fitting, "SAMPLE_PLAYERS", 120)
    catalogue = mine_period(styled_logs(), PeriodSettings(to=day(9)))
    fit = fit_profiles("game", catalogue, Selection(), Clustering(method=method, k=3))
    assert (fit.diagnostics.sampled, len(fit.saved.members)) == (120, 200)
    assert recovery(fit.saved.members) > 0.9


def test_ward_recovers_the_overlapping_styles_of_division(tmp_path):
    april = date(2016, 4, 1)
    logs = read_logs(simulate(load_world("division", players=2500), tmp_path))
    catalogue = mine_period(logs, PeriodSettings(from_=april))
    members = fit_profiles("division", catalogue, Selection(), Clustering(k=6)).saved.members
    styles = pl.read_parquet(tmp_path / "styles/*.parquet").filter(month=april)
    both = members.filter(pl.col("sessions") >= 5).join(
        styles.cast({"player": pl.String}), "player"
    )
    assert adjusted_rand_score(both["style"], both["cluster"]) >= 0.8


@pytest.mark.parametrize("spread", [0, 0.7])
def test_a_game_with_no_styles_is_weak_even_if_session_lengths_differ(spread):
    rng = np.random.default_rng(0)
    lengths = np.ceil(6 * rng.lognormal(0, spread, 200)).astype(int)
    players = {str(i): [session(rng, "raider", n) for _ in range(8)] for i, n in enumerate(lengths)}
    assert "repeatability" in str(profile(logs_from(rows_of(players))).saved.definition.weaknesses)


def selected(**choice):
    players = {
        str(i): ["sabc" if d < i % 4 else "s" for d in range(4)] + ["xy" * (i % 3) + "z"]
        for i in range(24)
    }
    catalogue = mine_period(logs_from(rows_of(players)), PeriodSettings(mining={"max_length": 4}))
    found = select(catalogue, catalogue.sessions.sequences, Selection(**choice))
    return {"".join(each.pattern) for each in found if each.selected and each.pattern[0] < "x"}


def test_the_longer_of_correlated_patterns_wins_unless_it_only_adds_a_start_event():
    assert selected() == {"sabc"}
    assert selected(start_events=["s"]) == {"abc"}


def test_designers_keep_and_drop_patterns():
    assert selected(keep=["a > b"]) == {"ab"}
    assert selected(keep=["c > a"], top=0) == {"ca"}
    assert selected(drop=["s > a > b > c"]) == set()
    with pytest.raises(InputError, match=r"names 'aa', which no player did.*closest: 'a'"):
        selected(keep=["aa > b"])
    with pytest.raises(InputError, match="both keep and drop"):
        selected(keep=["a > b"], drop=["a > b"])


@pytest.fixture
def model(tmp_path):
    early().saved.save(tmp_path / "saved-profiles")
    return tmp_path


def test_saved_profiles_repeat_their_own_period(model):
    assert profile(styled_logs(), ProfileSettings(to=day(9), model=model)).players.equals(
        early().players
    )
    recent = recent_profiles(styled_logs(), SavedProfiles.load(model), day(10))
    assert recent.equals(early().players.drop("sessions"))


def test_a_later_period_shows_the_planted_migration(model):
    later = profile(styled_logs(), ProfileSettings(from_=day(10), model=model))
    assert later.saved.definition == early().saved.definition
    assert later.migration.moves.drop("regulars").rows() == [
        ("Profile 1", "Profile 1", 80),
        ("Profile 1", "Profile 2", 20),
        ("Profile 2", "Profile 2", 60),
        ("Profile 3", "Profile 3", 40),
    ]
    recent = recent_profiles(styled_logs(), SavedProfiles.load(model), day(20))
    assert recent.equals(later.players.drop("sessions"))


def test_saved_profiles_refuse_what_does_not_fit(model):
    with pytest.raises(InputError, match="do not fit these logs"):
        profile(logs_from(rows_of({"p": ["ab"]})), ProfileSettings(model=model))
    with pytest.raises(InputError, match=r"another mining\.gap"):
        profile(styled_logs(), ProfileSettings(model=model, mining={"gap": 1}))
    with pytest.raises(InputError, match=r"another activities\.ignore"):
        profile(styled_logs(), ProfileSettings(model=model, activities={"ignore": ["hub"]}))
    saved = SavedProfiles.load(model)
    saved.definition.mining = Mining(max_length=2)
    with pytest.raises(InputError, match="max_length is below min_length"):
        period_for(PeriodSettings(mining={"min_length": 3}), saved)
    file = model / "saved-profiles/profiles.json"
    file.write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="newer format 2"):
        SavedProfiles.load(model)
    file.write_text("{")
    with pytest.raises(InputError, match="no whole saved profiles"):
        SavedProfiles.load(model)


def test_format_1_keeps_its_meaning(tmp_path):
    """Written out in full, since users' saved profiles must open in every later release."""
    clusters = [
        {"id": "c1", "name": "Idle", "centre": [0], "reach": None},
        {"id": "c2", "name": "Busy", "centre": [6], "reach": 3},
    ]
    definition = {"format_version": 1, "game": "g", "first": "2024-01-01", "until": "2024-01-02"}
    definition |= {"activities": {}, "mining": {}, "patterns": [["a", "b"]], "axes": [[2]]}
    (tmp_path / "profiles.json").write_text(
        json.dumps(definition | {"clusters": clusters, "weaknesses": []})
    )
    (tmp_path / "members.json").write_text('{"player": ["p"], "cluster": [0], "sessions": [1]}')
    logs = logs_from(rows_of({"p": ["ab"], "q": ["ba"], "r": ["ab" * 30]}))  # at 3.2, 0 and 9.6
    found = recent_profiles(logs, SavedProfiles.load(tmp_path), day(1))
    assert found.equals(
        pl.DataFrame({"player_id": list("pqr"), "profile": ["Busy", "Idle", "Idle"]})
    )
