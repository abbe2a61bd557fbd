from base64 import b64decode
from xml.etree import ElementTree

import polars as pl
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

from msdmt.outputs.spreadsheet import write_csv
from msdmt.report.charts import chart, short
from msdmt.report.markdown import to_markdown
from msdmt.report.page import Bullets, Page, Section, Table, Text, reading_notes

NAME = "<script>x</script> | ![a](b) *c*\n# d"
SECTION = Section(
    title=NAME,
    blocks=[
        Text(text=NAME),
        Bullets(lines=[NAME]),
        Table(title=NAME, columns=[NAME], rows=[[NAME]], note=NAME),
    ],
)


def test_names_stay_text_in_html():
    html = Page(title=NAME, simulated=[NAME], real=[], sections=[SECTION]).html()
    assert "<script" not in html and html.count("&lt;script&gt;x") == 10


def test_names_stay_text_in_markdown():
    html = MarkdownIt("commonmark").enable("table").render(to_markdown(SECTION))
    assert html.count("&lt;script&gt;x&lt;/script&gt; | ![a](b) *c* # d") == 7


def test_any_name_can_label_a_figure():
    figure = Figure()
    figure.suptitle(short("bell\x07<b>" + "x" * 40, 12))
    image = chart(lambda: (figure, ""))().image.partition(",")[2]
    assert "bell <b>xxx…" in ElementTree.fromstring(b64decode(image)).itertext()


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    names = ["=1+1", "@a", " +1", "-a", "-7", "007", "a=b"]
    write_csv(pl.DataFrame({"player_id": names, "score": -1.5}), tmp_path / "x.csv")
    written = pl.read_csv(tmp_path / "x.csv")
    assert written["player_id"].to_list() == ["'=1+1", "'@a", "' +1", "'-a", "-7", "007", "a=b"]
    assert written["score"].to_list() == [-1.5] * 7


def test_lists_of_players_stay_out_of_markdown():
    table = Table(title="At risk", columns=["Player"], rows=[["somebody"]], private=True)
    remark = Text(text="somebody paid", tone="warning", private=True)
    section = Section(title="Payers", blocks=[table, remark, *reading_notes(["ids like somebody"])])
    assert "somebody" not in to_markdown(section)
    page = Page(title="", simulated=[], real=[], sections=[section])
    assert page.private and page.html().count("somebody") == 3
