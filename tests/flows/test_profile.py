import polars as pl

from msdmt.profiles.pipeline import profile
from msdmt.profiles.saved import SavedProfiles
from msdmt.simulate.generate import simulate, simulate_logs
from msdmt.simulate.world import load_world


def test_profile_rename_and_apply_to_the_next_month(msdmt, shared_site, tmp_path):
    def cached(stage):
        return sorted(shared_site.home.glob(f"cache/*/{stage}-*"))

    game = simulate(load_world("division", players=400), tmp_path / "logs")
    march, april = tmp_path / "march", tmp_path / "april"
    first = msdmt("profile", game, "--to", "2016-03-31", "--out", march)
    assert "Simulated data" in first.stdout and "Profile 2" in first.stdout
    work = cached("patterns"), cached("clusters")

    largest = SavedProfiles.load(march).definition.clusters[0].id
    file = march / "designers.yaml"
    edited = file.read_text().replace(f'"{largest}": ', f'"{largest}": Drifters')
    file.write_text(edited)
    msdmt("profile", game, "--to", "2016-03-31", "--out", march)
    assert all(work) and (cached("patterns"), cached("clusters")) == work
    assert file.read_text() == edited
    assert pl.read_csv(march / "profiles.csv")["profile"].mode().to_list() == ["Drifters"]

    msdmt("profile", game, "--from", "2016-04-01", "--model", march, "--out", april)
    moves = pl.read_csv(april / "migration.csv").filter(pl.col("before") == "Drifters")
    drifters = pl.read_csv(march / "profiles.csv").filter(profile="Drifters")
    assert moves["players"].sum() == len(drifters)
    assert cached("clusters") == work[1]


def test_a_notebook_equals_the_command(msdmt, tmp_path):
    msdmt("profile", "division", "--players", "200", "--to", "2016-03-31", "--out", tmp_path / "a")
    findings = profile(simulate_logs("division", players=200), to="2016-03-31")
    findings.save(tmp_path / "b")
    for name in ("profiles.csv", "patterns.csv", "migration.csv", "saved-profiles/profiles.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    assert "(simulated)" in repr(findings) and "(simulated)" in findings._repr_html_()
