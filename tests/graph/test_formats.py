import re
import struct
from xml.etree import ElementTree

import pygraphviz
import pytest

from dagdocs import graph as pictures
from dagdocs import model
from dagdocs.errors import UserError
from dagdocs.graph import Edge, Graph, Group, Mark, Node, files, from_dag, neighbourhood
from dagdocs.graph.text_width import fit
from dagdocs.model import Count, Run, TaskState
from tests.builders import dag, task
from tests.graph.samples import at

SVG = "{http://www.w3.org/2000/svg}"
MARKUP = ["<i>&amp;</i>", '"><i x="', "'><i>", "a\\N\\", "s3://b/k", "`@all` #1;", "x\n\nend", "%%{init:1}%%", "订单 é"]


def everywhere(text):
    state = TaskState((Count(text * 9, "failed"),), at(0), at(5))
    nodes = (
        Node(text, text, text, group=text, note=text, href=text, marks=(Mark("error", text),)),
        Node(f"{text}2", text, group=text),
    )
    run = Run(text, {text: state}, notes=(text,))
    return Graph(text, nodes, (Edge(text, f"{text}2", text),), (Group(text, text),), runs=(run,), notes=(text,))


def texts(picture):
    return [element.text for element in ElementTree.fromstring(picture).iter(f"{SVG}text")]


def nodes(picture):
    return {g.get("data-node"): g for g in ElementTree.fromstring(picture).iter(f"{SVG}g") if g.get("data-node")}


@pytest.mark.parametrize("text", MARKUP)
@pytest.mark.parametrize("draw", [pictures.svg, pictures.sankey])
def test_text_stays_text_in_a_picture(draw, text):
    picture = draw(everywhere(text))
    assert nodes(picture).keys() == {text, f"{text}2"}
    assert " ".join(text.split()) in texts(picture)
    assert "<i" not in picture


@pytest.mark.parametrize("text", MARKUP)
def test_text_stays_text_in_the_viewer_which_is_one_line(text):
    markup = pictures.viewer(everywhere(text), id=text) + pictures.state_cells(everywhere(text).runs, text)
    assert "<i" not in markup
    assert "\n" not in markup


def test_characters_that_xml_forbids_are_replaced():
    assert "a\ufffdb\ufffd" in texts(pictures.svg(everywhere("a\x00b\ud800")))


@pytest.mark.parametrize("text", [*MARKUP, "<b>x</b>", "a:b:n", 'a\\"b', "node", "node 1", "1.5x", "-", "\\", "%1"])
def test_graphviz_reads_the_same_text_from_dot(text):
    nodes = (Node(text, text, group=text), Node("b", "b"))
    source = pictures.dot(Graph(text, nodes, (Edge(text, "b", text),), (Group(text, text),)))
    parsed = pygraphviz.AGraph(string=source)
    assert (len(parsed.nodes()), len(parsed.edges())) == (2, 1)
    drawn = texts(parsed.draw(format="svg", prog="dot"))
    assert sorted(each.split() for each in drawn) == sorted(each.split() for each in [text, text, text, text, "b"])


@pytest.mark.parametrize("text", MARKUP)
def test_mermaid_has_only_entities_for_special_characters(text):
    source = pictures.mermaid(Graph("g", (Node("a", text),), ()))
    [quoted] = re.fullmatch(r'flowchart LR\n  n0\("([^"<>&`@%\\\n]*)"\)\n', source).groups()
    assert re.sub(r"#(\d+);", lambda match: chr(int(match[1])), quoted) == text.replace("\n", " ")


def test_a_diff_is_marked_by_symbol_as_well_as_colour():
    new, old = model.Edge("a", "new", None), model.Edge("a", "old", None)
    changes = {"new": "added", "old": "removed", "a": "changed", new: "added", old: "removed"}
    graph = from_dag(dag("d", new, old), changes=changes)
    assert pictures.mermaid(graph).replace("\xa0", " ").splitlines()[1:6] == [
        '  n0("~ a")',
        '  n1("+ new")',
        '  n2("\N{MINUS SIGN} old")',
        '  n0 ==>|"+ added"| n1',
        '  n0 -.->|"\N{MINUS SIGN} removed"| n2',
    ]
    picture = pictures.svg(graph)
    badges = {id: node.find(f"{SVG}g").get("class") for id, node in nodes(picture).items()}
    assert badges == {"a": "dg-badge dg-changed", "new": "dg-badge dg-added", "old": "dg-badge dg-removed"}
    assert {"+", "\N{MINUS SIGN}", "added", "removed", "changed"} <= set(texts(picture))


def test_each_kind_has_its_own_icon_and_a_word_in_the_legend():
    kinds = ["sensor", "branch", "setup", "teardown", "parameter", "subdag", "placeholder"]
    tasks = [task(f"t{number}", kind=kind) for number, kind in enumerate(kinds)]
    picture = pictures.svg(from_dag(dag("d", *tasks, task("m", mapped=True), task("u", condition="if x"))))
    drawn = nodes(picture)
    assert len({drawn[each.id].find(f"{SVG}path").get("d") for each in tasks}) == len(kinds)
    assert len(drawn["m"].findall(f"{SVG}rect")) == 2
    assert (drawn["u"].get("class"), drawn["u"].findtext(f"{SVG}title")) == ("dg-uncertain", "u\nEmptyOperator, if x")
    assert {*kinds[:5], "mapped", "uncertain: may not exist, or may repeat"} <= set(texts(picture))


def test_a_node_shows_its_worst_finding_and_lists_all():
    findings = [model.Finding("r", level, "f", 1, "d", "Odd.", task="a") for level in ("info", "error")]
    drawn = nodes(pictures.svg(from_dag(dag("d", "a>b"), findings=findings)))
    assert drawn["a"].find(f"{SVG}g").get("class") == "dg-badge dg-error"
    assert drawn["a"].findtext(f"{SVG}title").endswith("info, r: Odd.\nerror, r: Odd.")
    assert drawn["b"].find(f"{SVG}g") is None


def test_a_run_is_shown_in_words_with_counts():
    mixed = TaskState((Count("failed", "failed"), Count("success", "success", 2)), at(0), at(75))
    picture = pictures.svg(from_dag(dag("d", "a>b"), runs=[Run("Monday", {"a": mixed})]))
    assert {"d · Monday", "1 failed, 2 success · 1 min 15 s", "success (2)", "state unknown (1)"} <= set(texts(picture))


def test_groups_nest_in_the_text_formats():
    groups = (model.Group("g", "outer"), model.Group("g.h", "inner", "g"), model.Group("empty", "empty"))
    graph = from_dag(dag("d", task("g.h.a", group="g.h"), task("b"), groups=groups))
    assert [line.split("[")[0].rstrip("0123456789") for line in pictures.mermaid(graph).splitlines()[1:]] == [
        '  n1("b")',
        "  subgraph g",
        "    subgraph g",
        '      n0("g.h.a")',
        "    end",
        "  end",
    ]
    parsed = pygraphviz.AGraph(string=pictures.dot(graph))  # it owns its subgraphs' memory
    [outer] = parsed.subgraphs()
    assert [(inner.graph_attr["label"], inner.nodes()) for inner in outer.subgraphs()] == [("inner", ["g.h.a"])]


def test_a_neighbourhood_reaches_both_ways():
    near = neighbourhood(from_dag(dag("d", "a>b", "b>c", "c>d", "d>e")), ["c"])
    assert ([node.id for node in near.nodes], len(near.edges)) == (["b", "c", "d"], 2)


def test_a_long_name_keeps_both_ends_and_wide_characters_get_more_room():
    text, width = fit("load_" + "x" * 200 + "_eu", 13, 230)
    assert re.fullmatch("load_x+…x+_eu", text)
    assert width <= 230
    assert fit("订单", 13, 230)[1] > 1.5 * fit("ab", 13, 230)[1]


def test_a_standalone_picture_needs_no_css_variables_and_has_a_dark_theme():
    picture = pictures.svg(from_dag(dag("d", "a>b")))
    assert "var(" not in picture
    assert "prefers-color-scheme: dark" in picture


@pytest.mark.parametrize("view", ["graph", "sankey"])
def test_png_and_pdf_are_made_from_the_same_picture(view):
    graph = from_dag(dag("d", "a>b"))
    width = int(ElementTree.fromstring(files.encode(graph, "svg", view)).get("width"))
    png, pdf = files.encode(graph, "png", view), files.encode(graph, "pdf", view)
    assert (png[1:4], struct.unpack(">I", png[16:20])[0]) == (b"PNG", 2 * width)
    assert pdf.startswith(b"%PDF")
    assert b"CreationDate" not in pdf


def test_a_sankey_has_no_text_form():
    with pytest.raises(UserError, match=r"save it as \.svg"):
        files.encode(from_dag(dag("d", "a>b")), "dot", "sankey")


def test_a_dag_without_tasks_can_be_drawn():
    graph = from_dag(dag("empty"))
    assert texts(pictures.svg(graph)) == texts(pictures.sankey(graph)) == ["empty"]
    assert "no tasks" in pictures.viewer(graph)


def test_a_broken_dag_can_be_drawn():
    groups = (model.Group("g", "g"), model.Group("g", "g", "g"), model.Group("h", "h", "lost"))
    broken = dag(
        "d", "a>b", "b>a", "a>a", task("a", group="g"), task("b", group="h"), task("c", group="lost"), groups=groups
    )
    assert nodes(pictures.svg(from_dag(broken))).keys() == {"a", "b", "c"}
