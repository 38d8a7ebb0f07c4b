import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from dagdocs.diff import compare
from dagdocs.diff.comment import comment
from dagdocs.diff.markdown import MARKER
from dagdocs.model import Argument, Edge, Finding, Link
from tests.builders import catalog, dag, task


class Rendered(HTMLParser):
    """A comment's tags, and its text apart from code, which is where GitHub looks for mentions and references."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.prose, self.code, self._depth = [], "", [], 0
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))

    def handle_starttag(self, tag, attributes):
        self.tags += [tag] if tag not in ("code", "span") else []
        self._depth += tag == "code"
        self.code += [""] * (tag == "code")

    def handle_endtag(self, tag):
        self._depth -= tag == "code"

    def handle_data(self, data):
        if self._depth:
            self.code[-1] += data.replace("\N{ZERO WIDTH SPACE}", "")
        else:
            self.prose += data


def with_text(text):
    """A diff with the text in every place that a repository can fill."""
    waiter = dag("waiter", task(f"w{text}", links=(Link("waits", f"d{text}", (f"gone{text}",)),)), owners=(f"o{text}",))
    before = dag(f"d{text}", task(f"gone{text}", operator="Old"), task("kept"), file=f"f{text}")
    kept = task("kept", owner=f"o{text}", arguments=(Argument(f"a{text}", f"v{text}"),))
    after = dag(f"d{text}", Edge("kept", f"t{text}", f"l{text}"), kept, file=f"f{text}", tags=(f"t{text}",))
    finding = Finding(f"r{text}", "error", f"f{text}", 1, None, f"m{text}")
    added = dag(f"n{text}", "a>b", file=f"g{text}")
    return compare(catalog(before, waiter), catalog(after, waiter, added, findings=[finding]))


PIECES = [
    *("@octocat", "@org/team", "#12", "GH-12", "org/repo#1", "https://example.com", "www.example.com", "a@example.com"),
    *("<img src=x>", "</details>", "</code>", "<!--", "[a](b)", "![a](b)", "**b**", "_i_", "~~s~~", "$x$", ":tada:"),
    *(
        "`",
        "``",
        "```",
        "|",
        "\\",
        "\n",
        "\n\n# h",
        "\r",
        "&#64;octocat",
        "&commat;a",
        " ",
        "\N{RIGHT-TO-LEFT OVERRIDE}",
    ),
]
PLAIN = Rendered(comment(with_text("x")))


def assert_inert(text):
    markdown = comment(with_text(text))
    page = Rendered(markdown)
    assert page.tags == PLAIN.tags
    assert not re.search(r"@\w|(?<!&)#\d|GH-\d|://|www\.|:tada:|\N{RIGHT-TO-LEFT OVERRIDE}", page.prose)
    assert not re.search(r"(?<!\w)@o|<img", markdown)


@pytest.mark.parametrize("text", PIECES)
def test_text_stays_text(text):
    assert_inert(f" {text} end")


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join))
@settings(derandomize=True, max_examples=150, deadline=None)
def test_mixtures_stay_text(text):
    assert_inert(text)


@pytest.mark.parametrize("name", ["__init__", "a|b", "a`b", "<b>&amp;", "a\\", "@daily", "@team", "$x$"])
def test_names_read_as_they_are_written(name):
    assert name in Rendered(comment(compare(catalog(), catalog(dag(name))))).code


def test_the_summary_comes_first_then_risks_then_a_graph_with_links():
    text = comment(with_text("x"), lambda key: f"https://example.com/{key or 'changes'}/")
    assert text.startswith(MARKER)
    parts = ["1 DAG added, 1 changed; 1 risk; 1 new error", "(https://example.com/changes/)", "### Risks"]
    parts += ["[`dx`](https://example.com/dx/)", "### Affected downstream", "```mermaid"]
    assert sorted(parts, key=text.index) == parts


def test_flows_are_called_flows():
    flow = dag("prices", "a>b", framework="prefect3")
    text = comment(compare(catalog(dag("sales")), catalog(dag("sales"), flow)))
    assert "1 flow added" in text
    assert "DAG" not in text
    assert "2 DAGs and flows added" in comment(compare(catalog(), catalog(dag("sales"), flow)))


def test_the_graph_is_the_changed_neighbourhood():
    chain = [f"t{number}>t{number + 1}" for number in range(100)]
    text = comment(compare(catalog(dag("d", *chain)), catalog(dag("d", *chain, "t50>extra"))))
    assert set(re.findall(r"\bt\d+", text.partition("```mermaid")[2])) == {"t49", "t50", "t51"}


def test_dags_that_change_alike_share_their_details():
    before, after = ([dag(f"d{n}", task("t", retries=retries)) for n in range(40)] for retries in (1, 2))
    text = comment(compare(catalog(*before), catalog(*after)))
    assert text.count("`1` → `2`") == 1
    assert "40 DAGs changed" in text


@pytest.mark.parametrize("letters", ["x", "𝕏" * 300, "<|" * 300], ids=["short", "wide", "escaped"])  # noqa: RUF001
def test_it_fits_at_any_size(letters):
    def side(version):
        dags = [
            dag(
                f"{n}{letters}",
                *(task(f"{version}{n}-{t}{letters}", operator=version) for t in range(8)),
                task("wait", links=(Link("waits", f"{n - 1}{letters}", (f"old{n - 1}-0{letters}",)),)),
                owners=tuple(f"{owner}{letters}" for owner in range(9)),
            )
            for n in range(150)
        ]
        levels = ("error", "info")
        return catalog(
            *dags, findings=[Finding(version, v, d.file, 1, d.id, letters * 9) for d in dags for v in levels]
        )

    text = comment(compare(side("old"), side("new")), lambda key: "https://example.com/" + "x" * 200)
    assert len(text.encode()) < 65_536
    assert "150 DAGs changed" in text
    assert text.count("<details") == text.count("</details>")
    assert text.count("```") % 2 == 0
