import base64
import re
from xml.etree import ElementTree

import networkx as nx
import polars as pl
import pytest

from msdmt.errors import InputError
from msdmt.profiles.designers.choices import Choices, load_choices
from msdmt.profiles.designers.template import edited_in, template
from msdmt.profiles.pipeline import profile
from msdmt.profiles.saved import SavedProfiles
from msdmt.profiles.settings import ProfileSettings
from msdmt.report.profile.files import write_profiles
from msdmt.report.profile.overview import overview
from tests.profiles.games import day, early, logs_from, rows_of, styled_logs, styled_rows


def test_the_designers_loop(tmp_path):
    def rerun(text):
        file.write_text(text)
        findings = profile(styled_logs(), ProfileSettings(to=day(9), designers=file))
        write_profiles(findings, tmp_path)
        assert file.read_text() == text
        return findings

    html = write_profiles(early(), tmp_path).read_text()
    assert "They fall into 3 profiles, and the clusters are clear" in html
    assert "More raid &gt; loot" in html
    assert pl.read_csv(tmp_path / "patterns.csv").columns == [
        "pattern",
        "length",
        "support",
        "entropy",
        "selected",
    ]
    assert pl.read_csv(tmp_path / "profiles.csv").columns[:2] == ["player_id", "profile"]
    assert ("mine", "forge") in nx.read_gexf(tmp_path / "graphs/profile-3.gexf").edges
    file = tmp_path / "designers.yaml"
    assert load_choices(file) == Choices() and edited_in(tmp_path) is None

    text = file.read_text().replace("ideal_paths:", "ideal_paths:\n  Gear up: [raid, loot, hub]")
    text = text.replace("routes_into: []", "routes_into: shop")
    text = text.replace('"raid > loot": ', '"raid > loot": Raiding')
    for cluster in early().saved.definition.clusters[1:]:
        text = text.replace(f'"{cluster.id}": ', f'"{cluster.id}": Committed')
    merged = rerun(text)
    assert [(p.name, p.players) for p in merged.profiles] == [
        ("Profile 1", 100),
        ("Committed", 100),
    ]
    assert "Raiding" in merged.table["top_pattern"]
    html = (tmp_path / "report.html").read_text()
    assert all(text in html for text in ("Routes into shop", "Ideal path: Gear up", "More Raiding"))
    assert edited_in(tmp_path) == file and not (tmp_path / "designers-2.yaml").exists()
    assert not (tmp_path / "graphs/profile-3.gexf").exists()

    # With two clusters, the crafters join the casual players. The raiders are who they were.
    changed = rerun(text.replace("  k: ", "  k: 2"))
    assert [(p.name, p.players) for p in changed.profiles] == [
        ("Profile 1", 140),
        ("Committed", 60),
    ]
    assert "are not among the present ones" in changed.warnings[0]
    assert load_choices(tmp_path / "designers-2.yaml").clustering.k == 2
    assert 'designers.yaml">' in html
    assert 'designers-2.yaml">' in (tmp_path / "report.html").read_text()
    (kept,) = tmp_path.glob("saved-profiles-*")
    assert SavedProfiles.load(kept).definition == merged.saved.definition


def test_the_template_keeps_any_name_as_text(tmp_path):
    names = [
        'a: "b" # c',
        "null",
        "007",
        "line\nbreak",
        "\u2028\x85\x7f",
        "剣 🗡",
        "long " * 300 + ".",
    ]
    choices = Choices(pattern_names={name: f"<{name}>" for name in names}, routes_into=names)
    text = template(choices, {"pattern_names": {name: name for name in names}})
    (tmp_path / "d.yaml").write_bytes(text.encode())
    assert load_choices(tmp_path / "d.yaml") == choices


def test_a_mistake_in_the_designers_file_is_explained(tmp_path):
    (tmp_path / "d.yaml").write_text("clustering: {metod: ward}")
    with pytest.raises(InputError, match="Did you mean 'method'"):
        load_choices(tmp_path / "d.yaml")


def test_users_text_stays_text(tmp_path):
    names = {
        "raid": "<script>alert(1)</script>",
        "loot": '$\\x & "y"\x01',
        "hub": "=1+1",
        "bag": "^a.*$",
    }
    rows = [(f"={p}", t, names.get(e, e)) for p, t, e in styled_rows() if int(p) < 40]
    html = write_profiles(profile(logs_from(rows)), tmp_path).read_text()
    assert "<script>" not in html and "&lt;script&gt;" in html
    for image in re.findall(r'base64,([^"]+)', html):
        assert not ElementTree.fromstring(base64.b64decode(image)).findall(".//{*}script")
    assert any(names["raid"] in nx.read_gexf(path) for path in tmp_path.glob("graphs/*"))
    assert pl.read_csv(tmp_path / "profiles.csv")["player_id"].str.starts_with("'=").all()
    assert "'=1+1 > ^a.*$" in pl.read_csv(tmp_path / "patterns.csv")["pattern"]


@pytest.mark.parametrize(
    ("players", "reason"),
    [
        ({"p": ["a"]}, "no pattern is frequent"),
        ({"p": ["ab", "abb"], "q": ["ba", "ab"]}, "needs 10 regular players, and there are 2"),
        ({str(n): ["ab"] * 16 for n in range(40)}, "no pattern that tells players apart"),
    ],
)
def test_what_cannot_be_clustered_still_gets_a_report(players, reason, tmp_path):
    html = write_profiles(profile(logs_from(rows_of(players))), tmp_path).read_text()
    assert reason in html and not re.search(r"\b(nan|inf)\b", re.sub(r'base64,[^"]+', "", html))
    again = profile(logs_from(rows_of(players)), ProfileSettings(model=tmp_path))
    assert again.table["top_pattern"].to_list() == [None] and "weak clusters" in repr(again)
    assert again.players["profile"].to_list() == ["Profile 1"] * len(players)


def test_weak_clusters_are_called_weak():
    swapped = [(str((int(p) + 37 * (t // 1440)) % 200), t, e) for p, t, e in styled_rows()]
    verdict = overview(profile(logs_from(swapped))).blocks[0]
    assert verdict.tone == "warning" and "the clusters are weak" in verdict.text


def test_keyword_options_are_settings_and_dates_may_be_text():
    found = profile(styled_logs(), ProfileSettings(from_=day(3)), from_=None, to=str(day(9)))
    assert found.players.equals(early().players)
    given = ProfileSettings(to=day(9), mining={"max_length": 2})
    mining = profile(styled_logs(), given, mining={"min_support": 0.02}).period.mining
    assert (mining.min_support, mining.max_length) == (0.02, 2)
    with pytest.raises(InputError, match="Did you mean 'min_support'"):
        profile(styled_logs(), mining={"min_suport": 0.02})
    with pytest.raises(InputError, match="cutoff: write a date as 2021-03-16"):
        profile(styled_logs(), cutoff="16 March")


def test_profiles_show_as_a_table(tmp_path):
    assert early().table.select("players", "share", "sessions_per_player").rows() == [
        (100, 0.5, 10),
        (60, 0.3, 10),
        (40, 0.2, 10),
    ]
    assert early().table["top_pattern"][1:].to_list() == ["raid > loot", "mine > forge"]
    assert "raid > loot" in repr(early()) and "simulated" not in early()._repr_html_()
    (tmp_path / "d.yaml").write_text(f"profiles: {{{early().saved.ids[0]}: <u>, gone: <i>}}")
    html = profile(styled_logs(), to=day(9), designers=tmp_path / "d.yaml")._repr_html_()
    assert "<table" in html and "&lt;u&gt;" in html and "&lt;i&gt;" in html
    assert "<u>" not in html and "<i>" not in html


def test_save_writes_the_commands_tables_and_leaves_no_outdated_report(tmp_path):
    write_profiles(early(), tmp_path)
    names = ["profiles.csv", "patterns.csv", "migration.csv", "saved-profiles/profiles.json"]
    written = [(tmp_path / name).read_bytes() for name in names]
    for folder in (tmp_path / "new", tmp_path):
        early().save(folder)
        assert [(folder / name).read_bytes() for name in names] == written
        assert not (folder / "report.html").exists()
    assert profile(styled_logs(), to=day(9), model=tmp_path / "new").players.equals(early().players)
