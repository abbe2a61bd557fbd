import shutil
from contextlib import suppress

import polars as pl
import pytest
from playwright.sync_api import TimeoutError, expect, sync_playwright

from tests.sites import wait_for

pytestmark = pytest.mark.system


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1300, "height": 1500})
        page.set_default_timeout(60_000)
        page.route(lambda url: "//127.0.0.1" not in url, lambda route: route.abort())
        yield page
        browser.close()


def test_a_person_signs_in_fills_the_form_and_sees_the_table(site, page, small_game):
    site.serve("--nightly.cron", "off")
    page.goto(site.url)
    page.get_by_role("textbox").fill("msdmt:guess")
    page.get_by_role("button", name="Login").click()
    expect(page.get_by_text("Invalid credentials")).to_be_visible(timeout=30_000)
    page.get_by_role("textbox").fill(site.password)
    page.get_by_role("button", name="Login").click()

    page.get_by_role("link", name="Deployments").click()
    page.get_by_role("row").filter(has_text="ablate").get_by_role("link").first.click()
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_text("Custom run").click()
    page.get_by_role("tabpanel", name="Form").get_by_role("textbox").first.fill(str(small_game))
    page.get_by_role("spinbutton", name="Seeds").fill("1")
    page.get_by_role("spinbutton", name="Epochs").fill("2")

    def submitted():
        # The form ignores a click while it is still validating the last change.
        page.get_by_role("button", name="Submit").click()
        with suppress(TimeoutError):
            page.get_by_text("scheduled to start").wait_for(timeout=10_000)
        return site.flow_runs("ablate")

    [run] = wait_for(submitted, seconds=60)
    assert run["parameters"]["options"]["seeds"] == 1
    site.completed(run)
    page.goto(f"{site.url}/v2/runs/flow-run/{run['id']}")
    expect(page.get_by_text("Completed").first).to_be_visible(timeout=30_000)
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_role("link").filter(has_text="act: results").first.click()
    row = page.get_by_role("row").filter(has_text="portrait_behavior")
    expect(row).to_be_visible(timeout=30_000)
    page.screenshot(path=site.folder / "table.png")
    [results] = site.home.glob("runs/*/results.csv")
    auc = pl.read_csv(results).filter(method="portrait_behavior", metric="auc")["mean"].item()
    expect(row).to_contain_text(f"{auc:.3f}")
