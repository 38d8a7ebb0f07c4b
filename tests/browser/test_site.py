"""The site's own interactions, with Material's instant navigation on and off."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.builders import catalog, dag, write
from tests.site.sample import PLATFORM
from tests.site.sites import build_catalog, dagdocs, mkdocs_build, reading_of

pytestmark = pytest.mark.slow

ALL = ["cleanup", "ingest", "marts", "report"]


@pytest.fixture(scope="module", params=["plain", "instant"])
def url(request, tmp_path_factory, serve):
    """The site's address, which has a sub-path."""
    root = tmp_path_factory.mktemp("site")
    url = f"{serve(root)}site/"
    theme = {"name": "material", "font": False, "features": ["navigation.instant"] * (request.param == "instant")}
    build_catalog(root, PLATFORM, files={"docs/guide.md": "# Guide\n![](dag:ingest)"}, site_url=url, theme=theme)
    return url


@pytest.fixture
def home(page, url):
    page.goto(url, wait_until="networkidle")
    return page


def tab(page, title):
    page.locator(".dd-tabs").get_by_role("link", name=title).click()
    expect(page.locator(".dd-page.dd-ready .dd-tabs [aria-current]")).to_have_text(title)


def names(page):
    return expect(page.locator(".dd-catalog tbody .dd-name"))


def test_filter_facets_and_order_are_kept_in_the_address(home, url):
    home.evaluate("window.sameDocument = true")
    tab(home, "Catalog")
    instant = "navigation.instant" in home.locator("#__config").text_content()
    assert bool(home.evaluate("window.sameDocument")) == instant
    home.get_by_label("Filter DAGs").fill("SALES/")
    names(home).to_have_text(["ingest", "marts"])
    expect(home.get_by_role("status")).to_have_text("2 of 4 DAGs")
    home.get_by_label("Connection").select_option(label="warehouse (2)")
    home.get_by_role("button", name="Owner").click()
    names(home).to_have_text(["marts", "ingest"])
    assert home.url == f"{url}dags/?filter=SALES%2F&connection=warehouse&sort=owner"

    home.get_by_role("link", name="marts", exact=True).click()
    expect(home.locator("h1")).to_have_text("marts")
    home.go_back()
    names(home).to_have_text(["marts", "ingest"])
    home.reload()
    names(home).to_have_text(["marts", "ingest"])
    home.get_by_role("button", name="Clear filters").click()
    names(home).to_have_count(4)


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("folder=dags/sales", ["ingest", "marts"]),
        ("schedule=daily", ["cleanup", "ingest"]),
        ("operator=S3KeySensor&framework=Airflow", ["ingest"]),
        ("owner=nobody", []),
        ("sort=-health", ["cleanup", "report", "ingest", "marts"]),
        ("sort=-name", ALL[::-1]),
        ("sort=nonsense", ALL),
    ],
)
def test_an_address_sets_the_catalog(page, url, query, shown):
    page.goto(f"{url}dags/?{query}")
    names(page).to_have_text(shown)


def test_the_catalog_by_keyboard(home):
    tab(home, "Catalog")
    home.locator(".dd-tabs a").last.focus()
    home.keyboard.press("Tab")
    home.keyboard.type("sales")
    names(home).to_have_text(["ingest", "marts"])
    home.get_by_role("button", name="Downstream").press("Enter")
    home.keyboard.press("Space")
    expect(home.locator("[aria-sort=ascending]")).to_have_text("Downstream")
    names(home).to_have_text(["marts", "ingest"])
    home.get_by_role("combobox", name="Owner").press("ArrowDown")
    names(home).to_have_text(["marts"])
    home.get_by_label("Filter DAGs").press("Enter")
    expect(home.locator("h1")).to_have_text("marts")


def test_a_tag_narrows_the_catalog_and_its_tab_resets_it(home):
    tab(home, "Catalog")
    home.locator("tbody").get_by_text("tier-1").click()
    names(home).to_have_text(["ingest"])
    tab(home, "Catalog")
    names(home).to_have_text(ALL)


def test_start_and_health_lead_into_the_catalog(home):
    home.get_by_label("Find a DAG").fill("shop")
    home.keyboard.press("Enter")
    names(home).to_have_text(["ingest"])
    tab(home, "Health")
    home.get_by_role("link", name="1 with errors").click()
    names(home).to_have_text(["cleanup"])


def test_from_a_task_to_its_connection_and_on_to_another_user(home):
    home.locator(".dd-route").get_by_role("link", name="ingest").click()
    home.locator(".dd-tasks .dd-name", has_text="eu.load_orders").press("Enter")
    panel = home.locator(".dg-panel")
    expect(panel).to_contain_text("Copies new rows.")
    panel.get_by_role("link", name="warehouse", exact=True).click()
    home.locator(".dd-named").get_by_role("link", name="build").click()
    expect(home.locator("tr.dg-selected")).to_contain_text("build")


def test_an_index_filters(home):
    tab(home, "Indexes")
    home.locator(".dd-choices").get_by_role("link", name="Connections").click()
    home.get_by_label("Filter connections").press_sequentially("ware")
    expect(home.locator(".dd-index summary:visible")).to_have_text(["warehouse 2 DAGs"])


def test_the_map_opens_on_the_dag(page, url):
    page.goto(f"{url}dags/marts/", wait_until="networkidle")
    page.get_by_role("link", name="See on the map").click()
    expect(page.locator(".dg-panel")).to_contain_text("analytics")
    page.locator(".dg-panel").get_by_role("link").first.click()
    expect(page.locator("h1")).to_have_text("marts")


def test_the_schedule_opens_on_the_readers_season(open_page, url):
    page = open_page(timezone_id="Asia/Kolkata")
    page.clock.set_fixed_time(datetime(2030, 6, 1, tzinfo=UTC))
    page.goto(url, wait_until="networkidle")
    tab(page, "Schedule")
    expect(page.get_by_text("Your clock is UTC+5:30.")).to_be_visible()
    expect(page.locator('.dd-day [title="04:00: 1 DAG"]')).to_be_visible()
    page.get_by_label("July").press("ArrowLeft")
    expect(page.locator('.dd-day [title="04:00: 1 DAG"]')).to_be_hidden()
    expect(page.locator('.dd-day [title="05:00: 1 DAG"]')).to_be_visible()


def test_an_embedded_graph_opens_details(page, url):
    page.goto(f"{url}guide/")
    page.locator('.dg-live .dg-graph [data-node="eu.load_orders"]').click()
    expect(page.locator(".dg-panel")).to_contain_text("warehouse_slots")


def search(page, word):
    page.locator(".md-search__input").click()
    expect(page.locator(".md-search-result__meta")).to_have_text("Type to start searching", timeout=15_000)
    page.keyboard.type(word)
    return page.locator(".md-search-result__link")


@pytest.mark.parametrize("word", ["load", "tier-1"])
def test_search_finds_a_dag(home, word):
    expect(search(home, word).filter(has_text="ingest")).to_have_attribute("href", re.compile("dags/ingest/"))


@pytest.mark.parametrize("address", ["", "dags/", "dags/ingest/", "dags/-/schedule/", "dags/-/lineage/"])
def test_a_page_fits_a_phone_without_scripts(open_page, url, address):
    page = open_page(java_script_enabled=False, viewport={"width": 360, "height": 700})
    page.goto(url + address)
    expect(page.locator(".dd-page").get_by_text("ingest").filter(visible=True).first).to_be_visible()
    expect(page.locator(".dd-page input[type=search]:visible")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_filter_ignores_accents(page, tmp_path, serve):
    page.goto(serve(build_catalog(tmp_path, catalog(dag("Ocorrências"), dag("other")))) + "dags/?filter=ocorrencias")
    names(page).to_have_text(["Ocorrências"])


@pytest.mark.parametrize("address", ["dags/", "dags/-/start/", "dags/-/schedule/"])
def test_a_phone_shows_the_first_table_or_chart_whole(open_page, url, address):
    page = open_page(viewport={"width": 360, "height": 700})
    page.goto(url + address)
    assert page.locator(".dd-scroll").first.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_a_long_catalog_comes_in_parts(page, open_page, tmp_path, serve):
    url = serve(build_catalog(tmp_path, catalog(*(dag(f"d{n:03}") for n in range(105))))) + "dags/"
    page.goto(url)
    names(page).to_have_count(100)
    page.get_by_role("button", name="Show more (5 left)").click()
    names(page).to_have_count(105)
    plain = open_page(java_script_enabled=False)
    plain.goto(url)
    expect(plain.get_by_role("link", name="d104")).to_be_visible()


def test_an_offline_site_works_from_its_folder(page, tmp_path):
    with reading_of(PLATFORM):
        dagdocs("build", write(tmp_path, {"dags/.keep": ""}) / "dags", "--offline", "-o", tmp_path / "site")
    page.goto((tmp_path / "site/index.html").as_uri())
    tab(page, "Catalog")
    page.get_by_label("Filter DAGs").fill("shop")
    names(page).to_have_text(["ingest"])
    search(page, "load").filter(has_text="ingest").click()
    page.locator('.dg-live .dg-graph [data-node="wait"]').click()
    expect(page.locator(".dg-panel")).to_contain_text("S3KeySensor")


def test_exported_pages_bring_their_own_script(page, tmp_path, serve):
    with reading_of(PLATFORM):
        dagdocs("export", write(tmp_path, {"dags/.keep": ""}) / "dags", "-o", tmp_path / "docs")
    url = f"{serve(tmp_path)}site/"
    theme = {"name": "material", "font": False, "features": ["navigation.instant"]}
    mkdocs_build(tmp_path, plugins=[], site_url=url, theme=theme)
    page.goto(url, wait_until="networkidle")
    tab(page, "Catalog")
    page.get_by_label("Filter DAGs").fill("shop")
    page.keyboard.press("Enter")
    page.locator('.dg-live .dg-graph [data-node="wait"]').click()
    expect(page.locator(".dg-panel")).to_contain_text("S3KeySensor")
