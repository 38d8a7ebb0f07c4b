"""A catalog with long names, in a site whose own pages take room for a nav."""

import re
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
from playwright.sync_api import expect

from dagdocs.model import Count, Data, Run, TaskState
from dagdocs.site.assembly import Site
from tests.browser.test_site import search
from tests.builders import catalog, dag, task
from tests.site.sites import build_catalog

pytestmark = pytest.mark.slow

IDS = [f"ingest_data_day_shift_457.load_image_data.{verb}_loading_table_day_shift" for verb in ("create", "drop")]
FIELDS = {
    "operator": "GKEStartKueueInsideClusterOperator",
    "trigger_rule": "none_failed_min_one_success",
    "retries": 2,
    "writes": (Data("table", "warehouse.provider_data_image_loading", "sql"),),
}
DAGS = [
    dag("long", ">".join(IDS), *(task(id, **FIELDS) for id in IDS)),
    dag("national", "fetch>blend-forecasts"),
    dag("forecasts-daily", task("fetch"), doc="Scores the forecasts."),
    dag("blend-weather", task("fetch")),
]


@pytest.fixture(scope="module")
def url(tmp_path_factory, serve):
    root, start = tmp_path_factory.mktemp("site"), datetime(2026, 1, 1, tzinfo=UTC)
    states = {id: TaskState((Count("success", "success", 1),), start, start + timedelta(minutes=75)) for id in IDS}
    with mock.patch.object(Site, "_read_runs", return_value={"long": (Run("Monday", states),)}):
        build_catalog(root, catalog(*DAGS), files={"docs/index.md": "# Welcome"})
    return f"{serve(root)}site/"


def test_a_phones_menu_holds_the_tabs(open_page, url):
    page = open_page(viewport={"width": 360, "height": 700})
    page.goto(f"{url}dags/long/")
    page.locator('.md-header [for="__drawer"]').click()
    page.locator(".md-nav--primary").get_by_role("link", name="Health").click()
    expect(page).to_have_url(f"{url}dags/-/health/")


# The text on each line of an element.
LINES = """(element) => {
  const [walker, range, lines] = [document.createTreeWalker(element, NodeFilter.SHOW_TEXT), new Range(), {}];
  while (walker.nextNode()) {
    [...walker.currentNode.data].forEach((letter, at) => {
      range.setStart(walker.currentNode, at);
      range.setEnd(walker.currentNode, at + 1);
      const top = Math.round(range.getBoundingClientRect().top);
      lines[top] = (lines[top] ?? "") + letter;
    });
  }
  return Object.values(lines);
}"""


def test_long_ids_wrap_between_words_and_leave_room_for_every_column(page, url):
    page.goto(f"{url}dags/long/")
    expect(page.locator(".dd-tasks th").last).to_have_text("Duration")
    assert page.locator(".dd-task-list .dd-scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    assert page.locator(".dg-cell").first.evaluate("cell => cell.scrollWidth <= cell.clientWidth")
    for link in (".dd-name", "td:nth-child(3) a"):
        *wrapped, _ = page.locator(f".dd-tasks {link}").last.evaluate(LINES)
        assert wrapped
        assert all(line.endswith(("_", ".")) for line in wrapped)


def test_a_hyphenated_task_id_comes_before_titles_that_hold_a_part_of_it(page, url):
    page.goto(url, wait_until="networkidle")
    found = search(page, "blend-forecasts")
    expect(found.filter(has_text="forecasts-daily")).to_be_visible()
    expect(found.first).to_have_text("national")
    expect(found.nth(1)).to_have_text("blend-forecasts", use_inner_text=True)
    expect(found.nth(1)).to_have_attribute("href", re.compile("national/#task-blend-forecasts$"))


def test_the_timeline_keeps_its_size_while_the_panel_is_open(page, url):
    page.goto(f"{url}dags/long/")
    page.get_by_role("tab", name="Timeline").click()
    page.locator(".dg-row text").first.click()
    expect(page.locator(".dg-panel")).to_be_visible()
    timeline = page.locator(".dg-timeline")
    assert timeline.bounding_box()["width"] >= int(timeline.get_attribute("width"))
    assert page.locator('.dg-view[data-view="Timeline"]').evaluate("view => view.scrollWidth <= view.clientWidth")
