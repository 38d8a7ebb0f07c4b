import pytest

from dagdocs.redaction.comments import without_comments
from dagdocs.site.prose import to_html


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("One <!-- x --> two <!--x-->", "One  two "),
        ("One\n\n<!--\nx\n\n```\nx\n```\n-->\n\nTwo", "One\n\n\n\nTwo"),
        ("One <!-- x\n\nx --> two", "One  two"),
        ("One\n\n<!-- x\n\nnever closed", "One\n\n"),
        ("One <!--> two", "One  two"),
        ("<details><!-- x --></details>", "<details></details>"),
        ("| a | b |\n|---|---|\n| <!-- x --> | c |", "| a | b |\n|---|---|\n|  | c |"),
        ("> - One <!-- `x` -->", "> - One "),
        ("A lone ` and <!-- x -->", "A lone ` and "),
        ("`<!--` opens one. <!-- x -->", "`<!--` opens one. "),
        ("A docstring.\n\n    <!-- x -->\n\n    More.\n    ", "A docstring.\n\n    \n\n    More.\n    "),
        ("One\r\n\r\n<!-- x -->\r\n", "One\r\n\r\n\r\n"),
        ("One\n\n[//]: # (x)\n[comment]: <> (x)\n\nTwo", "One\n\n\n\n\nTwo"),
        ("\n<!-- x -->\n", ""),
    ],
)
def test_comments_are_taken_out(text, left):
    assert without_comments(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "Write `<!-- shown -->`.",
        "Write ``a ` <!-- shown -->``.",
        "```html\n<!-- shown -->\n```",
        "- Item\n\n  ~~~\n  <!-- shown -->\n  ~~~",
        "\nText\n\n    <!-- shown -->",
        "\n    ```\n    <!-- shown -->\n    ```\n    ",
        "Write \\<!-- shown -->.",
        "A comment starts with <!-- and is shown.",
        "```\n[//]: # (shown)\n```",
        "[shown][top]\n\n[top]: #top",
    ],
)
def test_what_the_page_shows_stays(text):
    assert "shown" in to_html(text)
    assert without_comments(text) == text
