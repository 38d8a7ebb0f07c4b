from itertools import combinations, product
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagdocs import model
from dagdocs.graph import Edge, Graph, Group, Node, from_dag, layout, svg
from dagdocs.graph.diagram import Diagram
from dagdocs.graph.drawable import distinct_labels
from dagdocs.graph.layout import Box, engine, grid
from dagdocs.graph.layout.wires import Wire, bundle
from dagdocs.graph.sankey import Sankey, _flow
from tests.builders import dag, task


@st.composite
def graphs(draw, acyclic=False):
    groups = []
    for number in range(draw(st.integers(0, 5))):
        groups.append(Group(f"g{number}", "group", draw(st.sampled_from([None, *(g.id for g in groups)]))))
    homes = draw(st.lists(st.sampled_from([None, *(g.id for g in groups)]), min_size=1, max_size=18))
    nodes = [Node(f"n{n}", "x" * draw(st.integers(1, 30)), group=home) for n, home in enumerate(homes)]
    end = st.integers(0, len(nodes) - 1)
    edges = draw(
        st.lists(st.tuples(end, end, st.sampled_from([None, None, None, "x", "rows"])), max_size=30, unique=True)
    )
    edges = [Edge(f"n{a}", f"n{b}", label) for a, b, label in edges if a < b or not acyclic]
    return Graph("g", tuple(nodes), tuple(edges), tuple(groups))


def overlap(a, b):
    return a.x < b.x + b.width and b.x < a.x + a.width and a.y < b.y + b.height and b.y < a.y + a.height


def within(a, b):
    return a.x >= b.x and a.y >= b.y and a.x + a.width <= b.x + b.width and a.y + a.height <= b.y + b.height


def boxes(diagram):
    return {each.id: Box(each.x, each.y, each.width, each.look.height) for each in diagram.cards if each.look.shown}


@pytest.mark.parametrize("largest", [600, 0], ids=["by Graphviz", "as if large"])
@pytest.mark.parametrize("page", [(860, 760), (10_000, 1), (1, 10_000)], ids=["usual", "wide", "tall"])
@given(graphs())
@settings(max_examples=100, derandomize=True, deadline=None, database=None)
def test_nothing_overlaps_and_groups_hold_exactly_their_members(largest, page, graph):
    layout._grid.cache_clear()
    with patch.object(engine, "_LARGEST", largest), patch.object(layout, "_PAGE", page):
        diagram = Diagram(graph, 100)
    placed, paths = boxes(diagram), diagram.tree.paths
    assert not diagram.layout.simple
    assert placed.keys() == {node.id for node in graph.nodes}
    assert not any(overlap(a, b) for a, b in combinations(placed.values(), 2))
    whole = Box(0, 0, diagram.layout.width, diagram.layout.height)
    assert all(within(box, whole) for box in [*placed.values(), *diagram.frames])
    for frame, node in product(diagram.frames, graph.nodes):
        member = frame.id in paths[node.group]
        assert within(placed[node.id], frame) if member else not overlap(placed[node.id], frame)
    for outer, inner in combinations(diagram.frames, 2):
        nested = outer.id in paths[inner.id]
        assert within(inner, outer) if nested else not overlap(inner, outer)


@given(graphs(acyclic=True))
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
def test_both_views_put_tasks_in_dependency_order(graph):
    diagram, sankey = Diagram(graph, 100), Sankey(graph)
    along = {id: box.y if diagram.layout.down else box.x for id, box in boxes(diagram).items()}
    columns = {bar.id: bar.x for bar in sankey.bars}
    assert all(along[e.source] < along[e.target] and columns[e.source] < columns[e.target] for e in graph.edges)
    assert len(sankey.bands) == len(graph.edges)
    assert not any(
        overlap(*(Box(bar.x, bar.y, 10, bar.height) for bar in pair)) for pair in combinations(sankey.bars, 2)
    )


@given(st.sets(st.tuples(st.integers(0, 5), st.integers(3, 8)), min_size=20))
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
def test_junctions_neither_lose_nor_invent_a_dependency(pairs):
    wires, bundles = bundle([Wire(*pair) for pair in sorted(pairs)])
    drawn = [wire[:2] for wire in wires] + [pair for b in bundles for pair in product(b.sources, b.targets)]
    assert sorted(drawn) == sorted(pairs)


def test_all_to_all_goes_through_one_junction():
    edges = [f"a{i}>b{j}" for i in range(20) for j in range(30)]
    diagram = Diagram(from_dag(dag("d", *edges, "extra>b0")), 100)
    assert (len(diagram.junctions), len(diagram.lines)) == (1, 20 + 30 + 1)


def test_a_fork_is_centred_on_its_branches():
    diagram = Diagram(from_dag(dag("d", "s>a", "a>b", "a>c", "b>d", "c>d")), 100)
    s, a, b, c, d = (boxes(diagram)[id].y for id in "sabcd")
    assert s == a == d == pytest.approx((b + c) / 2, abs=1)


@pytest.mark.parametrize(
    ("edges", "down"), [([f"t{i}>t{i + 1}" for i in range(9)], True), ([f"s>t{i}" for i in range(9)], False)]
)
def test_the_direction_is_the_one_that_fits_a_page(edges, down):
    assert Diagram(from_dag(dag("d", *edges)), 100).layout.down is down


def test_parallel_edges_keep_their_labels_apart():
    graph = Graph("g", (Node("a", "a"), Node("b", "b")), (Edge("a", "b", "x"), Edge("a", "b", "y"), Edge("a", "b")))
    assert len({line.path for line in Diagram(graph, 100).lines}) == 3


def test_many_tasks_without_edges_form_a_block():
    block = Diagram(from_dag(dag("d", *(task(f"t{i}") for i in range(100)))), 100).layout
    assert 0.4 < block.width / block.height < 2.5


def test_the_deepest_groups_are_collapsed_first():
    groups = [Group("all", "all"), *(Group(f"g{n}", f"g{n}", "all") for n in range(4))]
    graph = Graph(
        "g",
        tuple(Node(f"t{n}", "t", group=f"g{n % 4}") for n in range(40)),
        (Edge("t0", "t1"), Edge("t0", "t4")),
        tuple(groups),
    )
    diagram = Diagram(graph, 10)
    assert [(node.label, node.caption) for node in diagram.shown.nodes] == [(f"g{n}", "10 tasks") for n in range(4)]
    assert len(diagram.lines) == 1
    assert diagram.notes == ["With 40 tasks, groups start collapsed."]


def test_a_long_chain_is_straight():
    diagram = Diagram(from_dag(dag("d", *(f"t{i}>t{i + 1}" for i in range(2000)))), 100)
    assert not diagram.layout.simple
    assert len({box.y for box in boxes(diagram).values()}) == 2001
    assert len({box.x + box.width // 2 for box in boxes(diagram).values()}) == 1


def test_with_too_many_lanes_the_picture_is_simpler_and_says_so(monkeypatch):
    layout._grid.cache_clear()
    monkeypatch.setattr(grid, "_MAX_SLOTS", 400)
    graph = from_dag(dag("d", *(f"t{i // 2}>t{i}" for i in range(1, 400)), "t0>t399"))
    diagram = Diagram(graph, 100)
    assert diagram.layout.simple
    assert len(diagram.lines) == 400
    assert not any(overlap(a, b) for a, b in combinations(boxes(diagram).values(), 2))
    assert "edges may pass behind nodes" in svg(graph)


def test_a_group_is_not_stretched_to_shorten_an_edge():
    tasks = [task(id, group="g") for id in ("early", "late")]
    graph = from_dag(dag("d", "early>a", "a>b", "late>b", *tasks, groups=(model.Group("g", "g"),)))
    diagram = Diagram(graph, 100)
    placed = boxes(diagram)
    along = "y" if diagram.layout.down else "x"
    assert getattr(placed["early"], along) == getattr(placed["late"], along)


def test_long_ids_that_look_alike_give_way_to_names_that_differ():
    group = "a_group_with_a_long_name_" * 2
    names = [(1, "first_of_the_loads_into_the_warehouse"), (1, "other_of_the_loads_into_the_warehouse")]
    names += [(n, "same_of_the_loads_into_the_warehouse") for n in (1, 2)]
    nodes = [Node(f"{group}{n}.{name}", name, group=f"{group}{n}") for n, name in names]
    labels = [label for label, _ in distinct_labels(nodes, 12, 220)]
    assert labels == [nodes[0].label, nodes[1].label, nodes[2].id, nodes[3].id]


def test_a_shape_that_was_seen_before_is_drawn_as_if_it_were_new():
    def named(prefix):
        nodes = tuple(Node(prefix + id, prefix + id) for id in "abcd")
        return Graph("g", nodes, tuple(Edge(prefix + a, prefix + b) for a, b in ("ab", "bc", "ac", "ad")))

    def pictures(graph):
        return svg(graph), [band.path for band in Sankey(graph).bands]

    first = pictures(named("a much longer name "))
    layout._grid.cache_clear()
    _flow.cache_clear()
    assert pictures(named("x")) != first
    assert pictures(named("a much longer name ")) == first
