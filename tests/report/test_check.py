import polars as pl
import pytest

from msdmt.data.labels import labels_at
from msdmt.data.reading import read_logs
from msdmt.errors import InputError
from msdmt.report.check.overview import write_check
from msdmt.report.page import Page
from tests.data.games import FRIENDS, FULL, PAYMENTS, at, day, random_tables, read, steady, table


def check(folder, logs, cutoff=None):
    write_check(logs, cutoff, folder / "out")
    page = Page.load(folder / "out")
    tables = {block.title: block.rows for block in page.blocks if block.kind == "table"}
    return page, tables, pl.read_csv(folder / "out" / "cohorts.csv").row(0, named=True)


def test_a_game_with_every_source(tmp_path):
    files = random_tables(0)
    names = pl.col("name").replace({"w": "<script>", "x": "$a^$"})
    files["events"] = files["events"].with_columns(names)
    logs = read(tmp_path, files, **FULL, name="=<b>", simulated=True)
    page, tables, row = check(tmp_path, logs)
    labels = labels_at(logs, day(14))
    assert row == {
        "game": "'=<b>",
        "cutoff": "2021-03-14",
        "players": len(labels),
        "churners": labels["churned"].sum(),
        "payers": (labels["payment"] > 0).sum(),
        "revenue": pytest.approx(labels["payment"].sum()),
        "simulated": True,
    }
    amounts = files["pay"].filter(pl.col("ts") < at(21, 0))["price"]
    *_, refunds, _, net = tables["Revenue, to reconcile with your books"][-1]
    assert (refunds, net) == (str((amounts < 0).sum()), f"{amounts.sum():.2f}")
    assert [row[0] for row in tables["Relations"]] == ["friend", "guild"]
    assert sum(block.kind == "chart" for block in page.blocks) == 7  # too few ties to plot
    html = (tmp_path / "out" / "report.html").read_text()
    assert "Simulated data" in html and "<script>" not in html and "=<b>" not in html


def test_outcomes_are_plotted_by_ties_when_players_have_enough(small_game, tmp_path):
    page, _, _ = check(tmp_path, read_logs(small_game))
    assert "Among players with three ties or more" in page.html()


def test_with_no_usable_cutoff_it_is_the_audit_alone(tmp_path):
    events = steady(days=6).filter(pl.col("ts") != at(3))
    logs = read(tmp_path, {"events": events})
    page, tables, row = check(tmp_path, logs)
    facts = dict(tables["The logs"])
    assert (facts["Days with no events"], facts["Usable cutoffs"]) == ("2021-03-03", "none")
    assert "Export more days" in page.blocks[-1].text
    assert (row["cutoff"], row["players"], row["simulated"]) == (None, None, False)
    with pytest.raises(InputError, match="not complete"):
        write_check(logs, day(4), tmp_path / "out")


@pytest.mark.parametrize("everybody", ["stays", "churns"])
def test_what_cannot_be_computed_is_unavailable(tmp_path, everybody):
    files = {
        "events": steady(days=21 if everybody == "stays" else 13),
        "events2": table("uid ts", ("z", at(15)), ("z", at(21))),
    }
    files |= {"friends": table("a b ts", ("a", "b", at(1))), "pay": "uid,ts,price\n"}
    payments = PAYMENTS if everybody == "churns" else None
    page, tables, row = check(
        tmp_path, read(tmp_path, files, payments=payments, relations={"f": FRIENDS})
    )
    assert (row["churners"], row["payers"]) == ((3, 0) if payments else (0, None))
    assert tables["The cohort at 2021-03-14"][0][-1] == ("0.00" if payments else "unavailable")
    assert tables["Homophily"][0][-1] == "unavailable"
    assert not any(
        "nan" in str(cell).split() for rows in tables.values() for r in rows for cell in r
    )
    assert page.real and not page.simulated
