"""The graph viewer, on Material pages that hold nothing else."""

import random
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest
from markupsafe import Markup
from mkdocs.commands.build import build
from mkdocs.config import load_config
from msgspec.structs import replace
from playwright.sync_api import expect

from dagdocs import graph
from dagdocs.model import Count, Edge, Group, Run, TaskState
from tests.builders import dag, task, write
from tests.graph.samples import at

pytestmark = pytest.mark.slow

ODD = '<img src=x> é "100%"'
SALES = dag(
    "sales",
    *["start>eu.extract", "eu.extract>eu.checks.nulls", "eu.checks.nulls>eu.load", "eu.load>end", "start>us", "us>end"],
    Edge("us", ODD, "rows"),
    task("eu.extract", group="eu"),
    task("eu.checks.nulls", group="eu.checks"),
    task("eu.load", group="eu"),
    groups=(Group("eu", "eu"), Group("eu.checks", "checks", "eu")),
)
RUNS = [
    Run(title, {id: TaskState((Count(end, end),), at(n), at(n + 3)) for n, id in enumerate(path)}, path)
    for title, end, path in [("Tuesday", "failed", ("start", "us")), ("Monday", "success", ("start", "us", "end"))]
]
LARGE = dag(
    "large",
    *(f"g{g}.t{t}>g{g}.t{t + 1}" for g in range(8) for t in range(19)),
    *(f"g{a}.t19>g{b}.t0" for a in range(4) for b in range(4, 8)),
    *(task(f"g{g}.t{t}", group=f"g{g}") for g in range(8) for t in range(20)),
    groups=tuple(Group(f"g{g}", f"g{g}") for g in range(8)),
)
CLUSTER = replace(
    dag(
        "cluster",
        *(edge for n in range(120) for edge in (f"cluster.create>g{n}.work", f"g{n}.work>cluster.delete")),
        *(task(f"g{n}.work", name="work", group=f"g{n}") for n in range(120)),
        *(task(f"cluster.{name}", name=name, group="cluster") for name in ("create", "delete")),
        task("extra", condition="if x"),
        Edge("cluster.delete", "extra", None, uncertain=True),
        groups=(Group("cluster", "cluster"), *(Group(f"g{n}", "batch") for n in range(120))),
    ),
    status="partial",
)
CHAIN = dag("chain", *(f"t{n}>t{n + 1}" for n in range(210)))
ENDS = {n: "failed" if n in (150, 190) else "success" for n in range(211)}
CHAIN_RUN = Run(
    "Friday", {f"t{n}": TaskState((Count(e, e),), at(n), at(n + 1 + 40 * (n == 99))) for n, e in ENDS.items()}
)
STACK = dag(
    "stack",
    *(f"{a}>{b}" for a, b in pairwise(f"g{g}.t{t}" for g in range(4) for t in range(3))),
    *(task(f"g{g}.t{t}", group=f"g{g}") for g in range(4) for t in range(3)),
    groups=tuple(Group(f"g{g}", f"a group with a long title {g}") for g in range(4)),
)
MAP = graph.Graph("map", (graph.Node("a", "a", href="../sales/"), graph.Node("b", "b")), (graph.Edge("a", "b"),))
ROW = Markup(
    '<tr id="task-{0}" data-task="{0}"><td><a href="#task-{0}">{0}</a>'
    '<template data-task-details="{0}"><dl><dt>Pool</dt><dd>pool of {0}</dd></dl>'
    '<a href="#line-7">dag.py:7</a></template></td>{1}</tr>'
)
LINE = '<p id="line-7">the line</p>'


def tangle(seed):
    chance = random.Random(seed)
    groups = [Group("g0", "g0")]
    groups += [Group(f"g{n}", f"g{n}", chance.choice([None, None, f"g{chance.randrange(n)}"])) for n in range(1, 6)]
    tasks = [task(f"t{n}", group=chance.choice([None, *(group.id for group in groups)])) for n in range(24)]
    edges = {(*chance.choices(range(24), k=2), chance.choice(["", "", "x"])) for _ in range(30)}
    return dag(
        "tangle", *tasks, *(Edge(f"t{a}", f"t{b}", label) for a, b, label in sorted(edges)), groups=tuple(groups)
    )


def with_table(dag, runs=()):
    rows = "".join(ROW.format(each.id, graph.state_cells(runs, each.id)) for each in dag.tasks)
    figure = graph.viewer(graph.from_dag(dag, runs=runs))
    return f'<div data-dg-scope>{figure}<div style="height:2000px"></div><table>{rows}</table></div>{LINE}'


@pytest.fixture(scope="module", params=["plain", "instant"])
def site(request, tmp_path_factory, serve):
    folder = tmp_path_factory.mktemp("viewer")
    address = serve(folder / "site")
    pages = {
        "index": "[go](sales.md) [deep](sales/#task-us) [atlas](several.md)",
        "sales": with_table(SALES, RUNS),
        "long": with_table(CHAIN, [CHAIN_RUN]),
        "huge": graph.viewer(graph.from_dag(dag("huge", *(f"t{n}>t{n + 1}" for n in range(600))))),
        "cluster": with_table(CLUSTER),
        "stack": with_table(STACK),
        "together": f'<div data-dg-together>{graph.viewer(MAP, "one")}<div style="height:2000px"></div>'
        f"{graph.viewer(graph.from_dag(SALES), 'two')}</div>",
        "large": with_table(LARGE),
        "several": f"{graph.viewer(MAP, 'one', sankey=False)}\n\n{graph.viewer(MAP, 'two')}",
        "tangles": "\n\n".join(graph.viewer(graph.from_dag(tangle(seed)), f"t{seed}") for seed in range(6)),
    }
    write(folder / "docs", {f"{name}.md": text for name, text in pages.items()} | graph.assets())
    theme = {"name": "material", "font": False, "features": ["navigation.instant"] * (request.param == "instant")}
    write(folder, {"mkdocs.yml": "site_name: t\nplugins: []\nextra_css: [graph.css]\nextra_javascript: [graph.js]"})
    build(load_config(str(folder / "mkdocs.yml"), site_url=address, theme=theme))
    return address


@pytest.fixture
def visit(page, site):
    def visit(path):
        page.goto(site + path)
        return page

    return visit


@pytest.fixture
def sales(visit):
    """The page, reached by a link so that instant navigation has a part in it."""
    page = visit("")
    page.get_by_role("link", name="go", exact=True).click()
    page.wait_for_selector(".dg-live")
    return page


def node(page, id):
    return page.locator(f'.dg-graph [data-node="{id}"]')


def ids(page, selector):
    return set(page.locator(f"{selector}[data-node]").evaluate_all("all => all.map(each => each.dataset.node)"))


def shown(page):
    return ids(page, ".dg-graph :not([display])")


def camera(page):
    return [round(float(part), 2) for part in page.locator(".dg-graph").get_attribute("viewBox").split()]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_selecting_lights_up_both_sides_and_shows_details_row_and_address(sales):
    node(sales, "eu.extract").click()
    assert ids(sales, ".dg-graph .dg-upstream") == {"start"}
    assert ids(sales, ".dg-graph .dg-downstream") == {"eu.checks.nulls", "eu.load", "end"}
    expect(sales.locator(".dg-edges > .dg-downstream")).to_have_count(3)
    expect(sales.locator(".dg-panel")).to_contain_text("pool of eu.extract")
    expect(sales.locator("tr.dg-selected")).to_have_attribute("data-task", "eu.extract")
    assert sales.url.endswith("/sales/#task-eu.extract")
    sales.keyboard.press("Escape")
    expect(sales.locator(".dg-panel")).to_be_hidden()
    expect(sales.locator(".dg-selected")).to_have_count(0)
    assert sales.url.endswith("/sales/")


def test_an_address_with_odd_characters_can_be_shared(sales, open_page):
    sales.get_by_role("searchbox", name="Find a task").fill("img")
    sales.keyboard.press("Enter")
    other = open_page()
    other.goto(sales.url)
    expect(other.locator(".dg-panel header")).to_have_text(ODD)
    expect(other.locator(".dg-graph .dg-selected")).to_be_in_viewport()


def test_links_from_the_table_and_from_other_pages_select(sales, visit):
    sales.locator("table").get_by_role("link", name="eu.load").click()
    expect(sales.locator(".dg-graph .dg-selected")).to_have_attribute("data-node", "eu.load")
    expect(sales.locator(".dg-panel")).to_be_in_viewport()
    visit("").get_by_role("link", name="deep").click()
    expect(sales.locator(".dg-graph .dg-selected")).to_have_attribute("data-node", "us")
    expect(sales.locator(".dg-panel")).to_be_in_viewport()


def test_pan_zoom_and_fit(sales):
    first = camera(sales)
    press(sales, "Zoom in")
    assert camera(sales)[2] < first[2]
    node(sales, "us").hover()
    zoomed = camera(sales)
    sales.mouse.down()
    sales.mouse.move(500, 300, steps=3)
    sales.mouse.up()
    assert camera(sales)[:2] != zoomed[:2]
    expect(sales.locator(".dg-selected")).to_have_count(0)
    press(sales, "Fit")
    assert camera(sales) == first


def test_the_wheel_scrolls_the_page_and_zooms_only_with_control(sales):
    first = camera(sales)
    node(sales, "us").hover()
    sales.keyboard.down("Control")
    sales.mouse.wheel(0, -100)
    sales.wait_for_function(f"document.querySelector('.dg-graph').viewBox.baseVal.width < {first[2] - 1}")
    sales.keyboard.up("Control")
    zoomed = camera(sales)
    node(sales, "us").hover()
    sales.mouse.wheel(0, 50)
    sales.wait_for_function("scrollY > 0")
    assert camera(sales) == zoomed


@pytest.mark.usefixtures("chromium_only")
def test_on_a_phone_two_fingers_zoom_and_a_tap_selects(open_page, site):
    page = open_page(has_touch=True, viewport={"width": 390, "height": 800})
    page.goto(site + "sales/")
    node(page, "start").tap()
    expect(page.locator(".dg-panel")).to_contain_text("pool of start")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    first, y = camera(page), page.locator(".dg-graph").bounding_box()["y"] + 150
    session = page.context.new_cdp_session(page)
    for type, reach in [("touchStart", 20), ("touchMove", 50), ("touchMove", 90)]:
        fingers = [{"x": 190 + side * reach, "y": y, "id": side + 1} for side in (-1, 1)]
        session.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": fingers})
    page.wait_for_function(f"document.querySelector('.dg-graph').viewBox.baseVal.width < {first[2] / 2}")


def test_full_screen(sales):
    press(sales, "Full screen")
    sales.wait_for_function("document.fullscreenElement?.offsetWidth === innerWidth")
    assert sales.locator(".dg-graph").bounding_box()["height"] > sales.evaluate("innerHeight") * 0.8
    press(sales, "Full screen")
    sales.wait_for_function("!document.fullscreenElement && !document.querySelector('.dg-full')")


def test_find_marks_matches_and_steps_through_them(sales):
    sales.get_by_role("searchbox", name="Find a task").fill("EU.")
    assert ids(sales, ".dg-graph .dg-match") == {"eu.extract", "eu.checks.nulls", "eu.load"}
    sales.keyboard.press("Enter")
    sales.keyboard.press("Enter")
    expect(sales.locator(".dg-status")).to_have_text("2 of 3")
    assert ids(sales, ".dg-graph .dg-selected") == {"eu.checks.nulls"}


def test_collapsing_shrinks_the_picture_and_expanding_restores_it(sales):
    def extent():
        return sales.locator(".dg-graph").evaluate("svg => svg.getBBox().width * svg.getBBox().height")

    first = extent()
    sales.locator('[data-group="eu"] text').click()
    assert shown(sales) == {"start", "us", "end", ODD}
    assert extent() < first * 0.7
    expect(sales.locator(".dg-edges > [data-ends]")).to_have_count(5)
    expect(sales.get_by_role("button", name="Expand eu", exact=True)).to_contain_text("3 tasks")
    press(sales, "Expand eu")
    assert (len(shown(sales)), extent()) == (7, first)


def test_the_neighbourhood_shows_only_near_tasks(sales):
    node(sales, "eu.load").click()
    press(sales, "Neighbourhood")
    assert shown(sales) == {"eu.checks.nulls", "eu.load", "end"}
    sales.get_by_label("Size of the neighbourhood").select_option("All steps")
    assert shown(sales) == {"start", "eu.extract", "eu.checks.nulls", "eu.load", "end"}
    press(sales, "Neighbourhood")
    assert len(shown(sales)) == 7


def test_a_large_graph_starts_collapsed_and_opens_for_the_task_that_is_wanted(visit):
    page = visit("large/")
    assert shown(page) == set()
    expect(page.locator(".dg-graph circle")).to_have_count(1)
    page.get_by_role("searchbox", name="Find a task").fill("g5.t1")
    page.keyboard.press("Enter")
    assert shown(page) == {f"g5.t{t}" for t in range(20)}
    expect(node(page, "g5.t1")).to_be_in_viewport()
    expect(page.locator(".dg-panel")).to_contain_text("81 upstream18 downstream")
    expect(page.locator(".dg-edges > .dg-upstream")).to_have_count(4 + 1 + 1)
    press(page, "Expand all")
    assert len(shown(page)) == 160


def test_a_picture_that_waits_for_the_script_opens_at_its_first_task(visit):
    page = visit("long/")
    expect(page.locator(".dg-large")).to_have_count(1)
    expect(node(page, "t0")).to_be_in_viewport()


def test_a_huge_picture_draws_what_is_near_the_view_and_loses_nothing(visit):
    page = visit("huge/")
    expect(node(page, "t0")).to_be_in_viewport()
    expect(node(page, "t500")).to_be_hidden()
    for view, picture in [("Sankey", ".dg-sankey"), ("Graph", ".dg-graph")]:
        page.get_by_role("tab", name=view).click()
        page.get_by_role("searchbox").fill("t500")
        page.keyboard.press("Enter")
        expect(page.locator(f'{picture} [data-node="t501"]')).to_be_in_viewport()
        expect(page.locator(f'{picture} > :not(.dg-far) > [data-ends="500 501"]')).to_have_count(1)
    press(page, "Neighbourhood")
    expect(page.locator(".dg-graph [data-node]:visible")).to_have_count(3)
    press(page, "Neighbourhood")
    picture = downloaded(page)
    assert (picture.count("data-node="), picture.count("data-ends=")) == (601, 600)
    press(page, "Fit")
    expect(page.locator(".dg-graph .dg-far > * > *")).to_have_count(0)


def test_new_layouts_have_no_overlaps(visit):
    for figure in visit("tangles/").locator(".dg-viewer").all():
        figure.locator(".dg-frames text").last.dispatch_event("click")
        boxes = figure.locator(".dg-graph .dg-nodes > :not([display]) > rect").evaluate_all(
            "all => all.map(each => each.getBoundingClientRect().toJSON())"
        )
        assert 1 < len(boxes) <= 24
        for a, b in combinations(boxes, 2):
            assert (
                a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
            )


def test_the_sankey_tab_shares_the_selection(sales):
    sales.get_by_role("tab", name="Sankey").click()
    expect(sales.locator(".dg-graph")).to_be_hidden()
    sales.locator('.dg-sankey [data-node="us"] text').click()
    assert ids(sales, ".dg-sankey .dg-downstream") == ids(sales, ".dg-graph .dg-downstream") == {"end", ODD}
    expect(sales.locator(".dg-band")).to_have_count(len(SALES.edges))


def test_the_run_switch_changes_nodes_table_legend_and_timeline(sales):
    sales.get_by_label("Run", exact=True).select_option("Monday")
    expect(node(sales, "us").locator(".dg-state:visible")).to_have_text("success · 3 s")
    expect(sales.locator('tr[data-task="end"] .dg-cell > :visible')).to_have_text(["success", "3 s"])
    expect(sales.locator(".dg-legend:visible").first).to_contain_text("success (3)")
    expect(sales.locator(".dg-graph .dg-critical")).to_have_count(2)
    sales.get_by_role("tab", name="Timeline").click()
    sales.locator('.dg-row[data-node="us"]:visible rect').click()
    expect(sales.locator(".dg-row:visible")).to_have_count(3)
    expect(sales.locator(".dg-panel")).to_contain_text("pool of us")


@pytest.mark.usefixtures("chromium_only")
def test_the_download_is_the_whole_current_picture(sales):
    press(sales, "Collapse all")
    press(sales, "Zoom in")
    with sales.expect_download() as download:
        press(sales, "Download SVG")
    root = ElementTree.parse(download.value.path()).getroot()
    assert (download.value.suggested_filename, root.get("viewBox")[:4]) == ("sales.svg", "0 0 ")
    assert {each.get("data-node") for each in root.iter()} == {None, "start", "us", "end", ODD}
    assert "failed (2)" in root.itertext()
    assert ".dg-nodes" in root.findtext("{*}style")


def downloaded(page):
    """The file's text, taken from its link: Playwright is not told of such a download in Firefox."""
    page.evaluate("() => { HTMLAnchorElement.prototype.click = function () { window.saved = this.href } }")
    press(page, "Download SVG")
    return page.evaluate("fetch(saved).then(reply => reply.text())")


def test_the_download_has_the_selection_the_run_and_the_doubt(sales, visit):
    sales.get_by_label("Run", exact=True).select_option("Monday")
    node(sales, "us").click()
    picture = downloaded(sales)
    assert "This graph is partial" in downloaded(visit("cluster/"))
    sales.goto("about:blank")
    sales.set_content(picture)
    expect(sales.locator(".dg-heading")).to_have_text("sales · Monday")
    expect(sales.locator("svg")).to_contain_text("Selected: us.")
    expect(sales.locator('[data-node="us"] > rect')).to_have_css("stroke-width", "3px")
    expect(sales.locator('[data-node="eu.load"]')).to_have_css("fill-opacity", "0.3")


def test_an_address_brings_back_the_run_the_neighbourhood_the_groups_and_the_tab(sales, open_page):
    sales.locator('[data-group="eu.checks"] text').click()
    sales.get_by_label("Run", exact=True).select_option("Monday")
    node(sales, "end").click()
    press(sales, "Neighbourhood")
    sales.get_by_role("tab", name="Timeline").click()
    assert sales.url.endswith("#task-end&view=Timeline&run=Monday&near=1&fold=eu.checks")
    other = open_page()
    other.goto(sales.url)
    expect(other.get_by_role("tab", name="Timeline")).to_have_attribute("aria-selected", "true")
    expect(other.get_by_label("Run", exact=True)).to_have_value("Monday")
    expect(other.locator(".dg-panel .dg-outcome")).to_have_text("success · 3 s")
    assert other.url == sales.url
    other.get_by_role("tab", name="Graph").click()
    assert shown(other) == {"eu.load", "us", "end"}
    press(other, "Neighbourhood")
    assert shown(other) == {each.id for each in SALES.tasks} - {"eu.checks.nulls"}


def test_an_address_without_a_task_and_one_whose_run_is_gone(visit):
    page = visit("large/")
    press(page, "Expand all")
    assert page.url.endswith("#graph&open=*")
    page.reload()
    expect(page.locator(".dg-graph [data-node]:not([display])")).to_have_count(160)
    visit("sales/#task-us&run=Sunday&near=x&view=%")
    expect(page.locator(".dg-status")).to_have_text("The run “Sunday” is no longer on this page.")


def test_the_sankey_view_has_every_task_in_order_with_its_doubts(visit):
    page = visit("cluster/")
    page.get_by_role("tab", name="Sankey").click()
    bars = page.locator(".dg-bars > g").evaluate_all(
        "all => all.map(bar => [bar.querySelector('text').textContent, bar.transform.baseVal.getItem(0).matrix.e])"
    )
    columns = dict(bars)
    assert columns.keys() == {each.id for each in CLUSTER.tasks}
    assert all(columns[edge.source] < columns[edge.target] for edge in CLUSTER.edges)
    expect(page.locator(".dg-sankey [stroke-dasharray]")).to_have_count(2)
    page.get_by_role("searchbox").fill("g77.work")
    page.keyboard.press("Enter")
    expect(page.locator('.dg-sankey .dg-selected[data-node="g77.work"]')).to_be_in_viewport()


def test_the_legend_leads_to_failed_and_slow_tasks_and_find_scrolls_the_timeline(visit):
    page = visit("long/")
    for name, id, state in [
        ("failed (2)", "t150", "failed · 1 s"),
        ("failed (2)", "t190", "failed · 1 s"),
        ("slowest: t99 (41 s)", "t99", "success · 41 s"),
    ]:
        press(page, name)
        expect(node(page, id)).to_be_in_viewport()
        expect(page.locator(".dg-panel header")).to_have_text(id)
        expect(page.locator(".dg-panel .dg-outcome")).to_have_text(state)
    page.get_by_role("tab", name="Timeline").click()
    expect(page.locator('.dg-row[data-node="t99"]')).to_be_in_viewport()
    expect(page.locator('.dg-row[data-node="t99"] text').first).to_have_css("text-decoration-line", "underline")
    page.get_by_role("searchbox").fill("t205")
    expect(page.locator('.dg-row.dg-match[data-node="t205"]')).to_be_in_viewport()


def test_a_link_to_the_source_leaves_full_screen(sales):
    node(sales, "us").click()
    press(sales, "Full screen")
    sales.wait_for_function("document.fullscreenElement")
    sales.locator(".dg-panel").get_by_role("link", name="dag.py:7").click()
    sales.wait_for_function("!document.fullscreenElement && !document.querySelector('.dg-full')")
    expect(sales.locator("#line-7")).to_be_in_viewport()


def test_find_searches_all_the_pictures_of_a_map(visit):
    page = visit("together/")
    page.locator("#one").get_by_role("searchbox").fill("eu.")
    expect(page.locator("#one .dg-status")).to_have_text("3 found")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#two .dg-status")).to_have_text("2 of 3")
    expect(page.locator('#two .dg-graph .dg-selected[data-node="eu.checks.nulls"]')).to_be_in_viewport()


def test_on_a_phone_a_found_task_comes_on_screen(open_page, site):
    page = open_page(has_touch=True, viewport={"width": 360, "height": 400})
    page.goto(site + "long/")
    page.get_by_role("searchbox").fill("t15")
    expect(node(page, "t15")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(node(page, "t15")).to_be_in_viewport(ratio=0.99)
    press(page, "Next match")
    expect(node(page, "t150")).to_be_in_viewport(ratio=0.99)


@pytest.mark.usefixtures("chromium_only")
@pytest.mark.parametrize(("path", "scrolls"), [("long/", False), ("together/", True)])
def test_on_a_phone_a_finger_moves_a_tall_graph_and_otherwise_the_page(open_page, site, path, scrolls):
    page = open_page(has_touch=True, viewport={"width": 390, "height": 800})
    page.goto(site + path)
    picture = page.locator(".dg-live .dg-graph").first
    y, session = picture.bounding_box()["y"] + 250, page.context.new_cdp_session(page)
    for type, climb in [("touchStart", 0), *(("touchMove", 40 * step) for step in range(1, 6))]:
        session.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": [{"x": 60, "y": y - climb}]})
    page.wait_for_function("scrollY > 50" if scrolls else "document.querySelector('.dg-graph').viewBox.baseVal.y > 150")
    assert (page.evaluate("scrollY") > 0) is scrolls


def test_top_down_no_edge_runs_through_the_title_of_a_group(visit):
    crossed = """svg => [...svg.querySelectorAll('.dg-frames > :not([display]) text')].filter(title => {
        const box = title.getBoundingClientRect();
        return [...svg.querySelectorAll('.dg-edges path')].some(path => {
            const along = Array.from({length: path.getTotalLength()}, (_, at) => path.getPointAtLength(at));
            return along.map(point => point.matrixTransform(path.getScreenCTM()))
                .some(({x, y}) => x > box.left && x < box.right && y > box.top && y < box.bottom);
        });
    }).length"""
    page = visit("stack/")
    assert page.locator(".dg-live .dg-down").evaluate(crossed) == 0
    page.locator('[data-group="g1"] text').click()
    assert len(shown(page)) == 9
    assert page.locator(".dg-down").evaluate(crossed) == 0


def test_without_the_style_sheet_boxes_are_outlines_and_edges_are_lines(page):
    page.set_content(f'<body style="color:rgb(1, 2, 3)">{graph.viewer(graph.from_dag(SALES, runs=RUNS))}')
    expect(node(page, "us").locator("> rect")).to_have_css("fill", "none")
    expect(node(page, "us").locator("> text").first).to_have_css("font-size", "13px")
    black = page.locator("svg :is(rect, path, circle, text)").evaluate_all(
        """all => all.filter(each => {
            const {fill, stroke} = getComputedStyle(each);
            return fill === 'rgb(0, 0, 0)' || (fill === 'none' && stroke === 'none');
        }).map(each => each.outerHTML)"""
    )
    assert black == []


def test_by_keyboard(sales):
    keys, first = sales.keyboard, camera(sales)
    sales.get_by_role("button", name="Download SVG").focus()
    for key in ["Tab", "+", "ArrowRight"]:
        keys.press(key)
    assert camera(sales)[2] < first[2]
    keys.press("0")
    assert camera(sales) == first
    keys.press("Tab")
    expect(node(sales, "start")).to_be_focused()
    keys.press("Enter")
    expect(sales.locator(".dg-panel")).to_contain_text("pool of start")
    node(sales, "start").press("ArrowDown")
    expect(sales.locator(".dg-graph g:focus")).to_have_count(1)
    expect(node(sales, "start")).not_to_be_focused()
    sales.get_by_role("tab", name="Graph").press("ArrowRight")
    expect(sales.locator(".dg-sankey")).to_be_visible()


def test_groups_by_keyboard(visit):
    page = visit("large/")
    page.get_by_role("button", name="Download SVG").focus()
    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert len(shown(page)) == 20
    page.keyboard.press(" ")
    assert shown(page) == set()


def test_viewers_on_one_page_are_independent_and_nodes_may_be_links(visit):
    page = visit("")
    page.get_by_role("link", name="atlas").click()
    page.locator('#two.dg-live .dg-graph [data-node="b"]').click()
    page.reload()
    expect(page.locator("#two .dg-panel header")).to_have_text("b")
    expect(page.locator("#one .dg-selected")).to_have_count(0)
    page.locator("#one .dg-graph a").click()
    expect(node(page, "us")).to_be_visible()


def test_without_scripts_every_view_can_be_read(open_page, site):
    page = open_page(java_script_enabled=False)
    page.goto(site + "sales/")
    expect(node(page, "us").locator(".dg-state:visible")).to_have_text("failed · 3 s")
    page.locator("summary", has_text="Sankey").click()
    expect(page.locator(".dg-sankey")).to_be_visible()


def test_from_a_downloaded_file(page, tmp_path):
    head = (
        '<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="graph.css"><script src="graph.js"></script>'
    )
    write(tmp_path, {"page.html": head + with_table(SALES), **graph.assets()})
    page.goto((tmp_path / "page.html").as_uri())
    node(page, "us").click()
    assert page.url.endswith("page.html#task-us")
