import pytest

from dagdocs.site.forge import Forge
from dagdocs.site.prose import summary, to_html

FORGE = Forge("https://git.example.com/blob/", "#L{line}")

BADGE = '<span class="dd-tag">ci</span>'


def link(url, text):
    return f'<a href="{url}" rel="noopener noreferrer">{text}</a>'


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("Loads raw_orders, if it's there.", "<p>Loads raw_orders, if it&#39;s there.</p>"),
        ("Is _very_ **slow**", "<p>Is <em>very</em> <strong>slow</strong></p>"),
        ("Steps:\n- one", "<p>Steps:</p>\n<ul>\n<li>one</li>\n</ul>"),
        ("First.\n\n    Second.\n    ", "<p>First.</p>\n<p>Second.</p>"),
        ("\n    ## Top\n    ### Below\n    ", "<h3>Top</h3>\n<h4>Below</h4>"),
        ("> [!WARNING]\n> Slow.", "<blockquote>\n<p><strong>Warning:</strong>\nSlow.</p>\n</blockquote>"),
        ("Reads <table_name><br>daily", "<p>Reads &lt;table_name&gt;<br>daily</p>"),
        ('--8<-- "mkdocs.yml"', '<p>--8&lt;-- "mkdocs.yml"</p>'),
        ("See https://example.com/a?b=1&c=2.", f"<p>See {link(*['https://example.com/a?b=1&amp;c=2'] * 2)}.</p>"),
    ],
)
def test_markdown(text, html):
    assert to_html(text) == html


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("a <script>alert(1)</script>b", "<p>a b</p>"),
        ('<p onclick="x()" style="background:url(//example.com)" class="mermaid" id="tasks">a</p>', "<p>a</p>"),
        ('a <a href="javascript:x()">b</a>', "<p>a b</p>"),
        ('<iframe src="//example.com">', '&lt;iframe src="//example.com"&gt;'),
        ("</div></article><b>a", "&lt;/article&gt;<b>a</b>"),
        ("![plan](https://example.com/p.png)", f"<p>{link('https://example.com/p.png', '[image: plan]')}</p>"),
        ('<img src="//example.com/p.png" onerror="x()">', link("//example.com/p.png", "[image]")),
        ("[![ci](https://example.com/b)](https://example.com)", f"<p>{link('https://example.com', BADGE)}</p>"),
        ('<img alt="<b>&quot;" src="data:image/png;base64,AA">', "[image: &lt;b&gt;&quot;]"),
    ],
)
def test_nothing_runs_or_loads(text, html):
    assert to_html(text) == html


def test_relative_links_lead_to_the_forge_or_nowhere():
    text = "[plan](../docs/plan.md#a) [out](../../x)"
    assert to_html(text, FORGE, "dags/a.py") == f"<p>{link(FORGE.base + 'docs/plan.md', 'plan')} out</p>"
    assert to_html(text) == "<p>plan out</p>"


def test_a_heading_that_repeats_the_title_is_left_out():
    assert to_html("# sales\nText\n# sales", title="sales") == "<p>Text</p>\n<h3>sales</h3>"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "### Sales\nLoads `raw_orders`\nfrom [the shop](https://example.com).\n\nMore.",
            "Loads raw_orders from the shop.",
        ),
        ("## Only a heading", "Only a heading"),
        ("| a | b |\n\nThe **real** text", "The real text"),
        ("word " * 100, "word " * 39 + "word…"),
    ],
)
def test_summary(text, words):
    assert summary(text) == words


def test_a_summary_leaves_out_the_kind_of_an_alert():
    assert summary("> [!Note]\n> Runs late.") == "Runs late."
