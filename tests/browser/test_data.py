"""Following data through the example platform."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.site.sites import mkdocs_build

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[2] / "docs/examples"


@pytest.fixture(scope="module")
def site(tmp_path_factory, serve):
    files = {
        path.relative_to(EXAMPLES).as_posix(): path.read_text()
        for path in (EXAMPLES / "dags").rglob("*.*")
        if path.suffix in (".py", ".sql", ".yaml", ".md")
    }
    folder = tmp_path_factory.mktemp("examples")
    address = serve(folder / "site")
    theme = {"name": "material", "font": False, "features": ["navigation.instant"]}
    mkdocs_build(folder, files=files, theme=theme, site_url=address)
    return f"{address}dags/"


def test_from_part_of_a_name_to_its_source_and_its_last_reader(page, site):
    page.goto(f"{site}-/data/")
    page.get_by_label("Filter data").fill("ily_reve")
    page.locator("tbody a", has_text="analytics.daily_revenue").first.click()
    picture = page.locator(".dd-picture")
    expect(picture.locator(".dg-selected text")).to_have_text("analytics.daily_revenue")
    expect(picture).to_contain_text("raw_shop.orders")
    expect(picture).not_to_contain_text("ml.features")

    picture.locator("a", has_text="finance.journal").click()
    expect(page.locator(".dd-datum h2")).to_contain_text("finance.journal")
    page.go_back()
    expect(page.locator(".dd-datum h2")).to_contain_text("analytics.daily_revenue")

    picture.locator("a", has_text="settle_vat").click()
    expect(page.locator(".dg-panel")).to_contain_text("finance.journal")


def test_an_address_opens_its_entry_with_or_without_scripts(open_page, site):
    page, plain = open_page(), open_page(java_script_enabled=False)
    for each in page, plain:
        each.goto(f"{site}-/data/#data-staging.orders")
    expect(page.locator(".dd-datum h2")).to_be_in_viewport()
    expect(page.locator(".dd-datum .dd-columns")).to_contain_text("warehouse_orders in marts.join_orders")
    expect(plain.locator("tr:target")).to_contain_text("warehouse_orders in marts.join_orders")


def test_the_data_view_of_a_graph(page, site):
    page.goto(f"{site}finance_daily_revenue/")
    page.get_by_role("tab", name="Data").click()
    view = page.locator('[data-view="Data"]')
    expect(view.locator(".dg-table")).to_have_count(4)
    view.locator('[data-node="consolidate"]').click()
    expect(page.locator(".dg-panel")).to_contain_text("consolidate.sql")
    page.reload()
    expect(view.locator(".dg-selected text")).to_have_text("consolidate")
    view.locator("a", has_text="finance.market_revenue").click()
    expect(page.locator(".dd-datum h2")).to_contain_text("finance.market_revenue")


def test_the_map_counts_as_a_dags_page_does(page, site):
    page.goto(f"{site}warehouse_orders/")
    counts = page.locator('.dd-facts a[href$="#dependencies"]').inner_text()
    page.get_by_role("link", name="See on the map").click()
    expect(page.locator(".dg-panel:visible .dg-sides > span")).to_have_text(counts.split(", "))
    expect(page.locator(".dg-panel:visible")).to_contain_text("finance_daily_revenue")
