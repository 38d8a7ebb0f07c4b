"""Search, the task table, the schedule's hours and the way back, with instant navigation on and off."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from dagdocs.model import Count, Run, Schedule, TaskState
from dagdocs.site.assembly import Site
from tests.browser.test_site import names, search, tab
from tests.builders import catalog, dag, task
from tests.site.sample import PLATFORM
from tests.site.sites import build_catalog, mkdocs_build

pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 360, "height": 700}}
PALETTE = [{"media": "(prefers-color-scheme: dark)", "scheme": "slate"}]


def on(cron, id, **fields):
    return dag(id, cron=cron, schedule=Schedule("cron", (cron,)), **fields)


WIDE = dag(
    "wide",
    *(f"part_{n}>merge" for n in range(12)),
    *(task(f"part_{n}", retries=n, connections=("lake",) * (n < 7)) for n in range(12)),
    doc="## Les données\n\n| Table | Rows |\n|---|---|\n| **orders** | [many](https://example.com) |",
)
MORE = [
    WIDE,
    on("15 2 * * *", "nightly"),
    on("40 */2 * * *", "often"),
    on("0 2 * * *", "retired", end_date="2020-05-01T00:00:00+00:00"),
    *(dag(f"z{n:03}") for n in range(130)),
]


@pytest.fixture(scope="module", params=["plain", "instant"])
def url(request, tmp_path_factory, serve):
    root = tmp_path_factory.mktemp("site")
    url = f"{serve(root)}site/"
    features = ["navigation.instant"] * (request.param == "instant")
    theme = {"name": "material", "font": False, "features": features, "palette": PALETTE}
    whole = catalog(*PLATFORM.dags, *MORE, findings=PLATFORM.findings)
    build_catalog(root, whole, site_url=url, theme=theme)
    return url


@pytest.fixture
def home(page, url):
    page.goto(url, wait_until="networkidle")
    return page


def tasks(page):
    return expect(page.locator(".dd-tasks tbody .dd-name:visible"))


@pytest.mark.parametrize("word", ["load_orders", "eu.load_orders"])
def test_search_finds_a_task_in_a_group(home, word):
    found = search(home, word).and_(home.locator('[href$="dags/ingest/#tasks"]'))
    expect(found).to_have_text("Tasks wait; load_orders (in eu)", use_inner_text=True)


def test_search_ignores_accents_and_quotes_plain_text(home):
    expect(search(home, "donnees")).to_have_text(["wide Les données Table Rows orders many"], use_inner_text=True)


def test_the_box_on_start_here_knows_tasks(home):
    home.get_by_label("Find a DAG").fill("load_orders")
    home.keyboard.press("Enter")
    names(home).to_have_text(["ingest"])
    home.locator(".dd-found").get_by_role("link", name="eu.load_orders").click()
    expect(home.locator("tr.dg-selected")).to_contain_text("load_orders")


def test_the_task_table_sorts_narrows_and_opens(page, url):
    page.goto(f"{url}dags/wide/")
    page.get_by_role("button", name="Retries").click()
    page.get_by_label("Filter tasks").fill("PART_1")
    tasks(page).to_have_text(["part_11", "part_10", "part_1"])
    page.get_by_role("button", name=re.compile("^Task$")).click()
    tasks(page).to_have_text(["part_1", "part_10", "part_11"])
    page.get_by_label("Filter tasks").fill("nothing")
    expect(page.get_by_text("Nothing here matches “nothing”.")).to_be_visible()
    page.get_by_label("Filter tasks").fill("merge")
    before = page.locator("#task-merge td:nth-child(3) a").last
    expect(before).to_be_hidden()
    page.get_by_text("and 8 more").click()
    expect(before).to_be_visible()


def test_the_task_table_sorts_by_the_duration_in_the_chosen_run(page, tmp_path, serve, monkeypatch):
    def run(title, **seconds):
        start, success = datetime(2026, 1, 1, tzinfo=UTC), (Count("success", "success"),)
        return Run(title, {id: TaskState(success, start, start + timedelta(0, each)) for id, each in seconds.items()})

    runs = {"d": (run("new", a=50, b=125, c=0.9), run("old", a=1, b=1, c=9000))}
    monkeypatch.setattr(Site, "_read_runs", lambda _: runs)
    page.goto(serve(build_catalog(tmp_path, catalog(dag("d", "a>b", "b>c")))) + "dags/d/")
    page.get_by_role("button", name="Duration").click()
    tasks(page).to_have_text(["b", "a", "c"])


def test_an_index_leads_to_the_tasks_that_it_does_not_name(page, url):
    page.goto(f"{url}dags/-/connections/", wait_until="networkidle")
    page.get_by_label("Filter connections").fill("sea")
    expect(page.get_by_text("Nothing here matches “sea”.")).to_be_visible()
    page.get_by_label("Filter connections").fill("lake")
    page.get_by_role("link", name="2 more").click()
    tasks(page).to_have_text([f"part_{n}" for n in range(7)])


def test_a_bar_of_the_schedule_lists_what_it_counts(home):
    tab(home, "Schedule")
    listed = home.locator(".dd-slots .dd-name:visible")
    home.get_by_role("link", name="02:00: 2 DAGs").click()
    expect(listed).to_have_text(["often", "nightly"])
    expect(home.locator(".dd-within:visible")).to_have_text(["02:40", "02:15"])
    expect(home.get_by_role("status")).to_be_in_viewport()
    home.reload()
    expect(home.get_by_role("status")).to_have_text("From 02:00 to 02:59 UTC: 2 DAGs.")
    home.get_by_role("link", name="Show all hours").click()
    expect(listed).to_have_text(["cleanup", "often", "nightly", "ingest"])
    expect(home.locator("#ended ~ ul")).to_have_text("retired")


def test_back_returns_to_the_same_rows_and_place(home):
    tab(home, "Catalog")
    home.get_by_role("button", name="Show more").click()
    link = home.get_by_role("link", name="z115")
    link.scroll_into_view_if_needed()
    home.wait_for_timeout(300)  # Material notes the place once scrolling has stopped
    place = link.bounding_box()["y"]
    link.click()
    expect(home.locator("h1")).to_have_text("z115")
    # Instant navigation notes the new page's place a moment later, in whichever entry is current by then.
    home.wait_for_function("history.scrollRestoration === 'auto' || history.state?.y === 0")
    home.go_back()
    names(home).to_have_count(138)
    expect(link).to_be_in_viewport()
    assert link.bounding_box()["y"] == pytest.approx(place, abs=5)


def test_a_phone_shows_all_of_health_and_has_the_tabs_in_its_menu(open_page, url):
    page = open_page(**PHONE)
    page.goto(url, wait_until="networkidle")
    page.locator('.md-header [for="__drawer"]').click()
    menu = page.locator(".md-nav--primary a.md-nav__link")
    expect(menu).to_have_text(["Start here", "Catalog", "Lineage", "Data", "Schedule", "Health", "Indexes"])
    menu.get_by_text("Health").click()
    expect(page.locator(".dd-rules td:visible")).to_have_count(8)
    assert page.locator(".dd-scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


# Paints each element's backgrounds and then its colour on a canvas, which does the blending.
FAINTEST = """(elements) => {
  const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const luminance = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const channels = [...pen.getImageData(0, 0, 1, 1).data].map((each) => each / 255);
    const [r, g, b] = channels.map((each) => (each <= 0.04045 ? each / 12.92 : ((each + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const paint = (element) => {
    if (element.parentElement) paint(element.parentElement);
    return luminance(getComputedStyle(element).backgroundColor);
  };
  const contrast = (each) => 1 / (paint(each) / luminance(getComputedStyle(each).color));
  return Math.min(...elements.map(contrast));
}"""


@pytest.mark.parametrize("address", ["", "dags/report/", "dags/cleanup/", "dags/-/health/", "dags/-/tags/#tags-sales"])
def test_links_stand_out_in_the_dark(open_page, url, address):
    page = open_page(color_scheme="dark")
    page.goto(url + address)
    assert 4.5 <= page.locator(".dagdocs a:not(svg a)").evaluate_all(FAINTEST) < 21


def test_the_counts_of_the_week_stand_out_in_the_dark(open_page, url):
    page = open_page(color_scheme="dark")
    page.goto(f"{url}dags/-/schedule/")
    assert 4.5 <= page.locator(".dd-week tbody td").evaluate_all(FAINTEST) < 21


def test_a_long_readme_opens_on_request_and_shows_its_picture(page, tmp_path, serve):
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><script>throw 1</script></svg>'
    files = {"README.md": "![Plan](plan.svg)\n\n" + "A paragraph.\n\n" * 40 + "The end.", "plan.svg": picture}
    page.goto(serve(build_catalog(tmp_path, PLATFORM, files=files)))
    expect(page.get_by_alt_text("Plan")).to_have_js_property("naturalWidth", 40)
    expect(page.get_by_label("Find a DAG")).to_be_in_viewport()
    page.get_by_role("button", name="Read on").click()
    expect(page.get_by_label("Find a DAG")).not_to_be_in_viewport()


def test_the_markdown_button_leads_to_the_text(page, url):
    page.goto(f"{url}dags/ingest/", wait_until="networkidle")
    address = page.get_by_role("link", name="Markdown").evaluate("link => link.href")
    assert page.evaluate("async (url) => (await fetch(url)).text()", address).startswith("# ingest\n")


def test_an_embedded_graph_warns_and_leads_to_the_reason(page, tmp_path, serve):
    page.goto(serve(build_catalog(tmp_path, PLATFORM, files={"docs/index.md": "![](dag:report)"})))
    page.get_by_role("link", name="See how to resolve it.").click()
    expect(page.locator("#findings")).to_be_in_viewport()


def test_a_schedule_that_the_environment_chooses_is_a_sentence(page, tmp_path, serve):
    source = 'import os\nfrom airflow.sdk import DAG\nd = DAG("a", schedule="@daily" if os.environ["X"] else None)'
    page.goto(serve(mkdocs_build(tmp_path, files={"dags/a.py": source})) + "dags/a/")
    expect(page.locator(".dd-facts dd").first).to_have_text(
        "Every day at 00:00; or only when triggered. "
        "Which applies is unknown, because the environment variable X is not declared"
    )


def test_the_command_that_runs_a_dag_is_one_click_away(page, url):
    page.goto(f"{url}dags/ingest/", wait_until="networkidle")
    page.get_by_role("link", name="How to run").click()
    expect(page.locator(".dd-command")).to_be_in_viewport()
    page.locator(".dd-command code").click()
    assert page.evaluate("getSelection().toString()").strip() == "airflow dags trigger ingest"
