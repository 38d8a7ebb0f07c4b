"""Highlighted code, in the markup that Material and most other themes style."""

from functools import lru_cache
from textwrap import dedent

from markupsafe import Markup

from dagdocs.model import Argument

# By the end of a template file's name, or else of an argument's.
_LANGUAGES = {"sql": "sql", "hql": "sql", "query": "sql", ".sh": "bash", "command": "bash", "json": "json"}


def highlight_value(argument: Argument) -> Markup:
    name = (argument.template or argument.name).lower()
    language = next((language for end, language in _LANGUAGES.items() if name.endswith(end)), "text")
    return highlight(dedent(str(argument.value)).strip("\n"), language)


@lru_cache(16)
def highlight(code: str, language: str, first_line: int | None = None) -> Markup:
    """With `first_line`, lines are numbered from it and have the anchors `line-N`."""
    import pygments
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import get_lexer_by_name

    numbers = {"linenos": "inline", "linenostart": first_line, "linespans": "line"} if first_line else {}
    formatter = HtmlFormatter(wrapcode=True, **numbers)  # type: ignore[call-overload]
    return Markup(pygments.highlight(code, get_lexer_by_name(language, stripnl=False), formatter))
