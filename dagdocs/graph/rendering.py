"""Templates and static files."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import FunctionLoader
from markupsafe import Markup

from dagdocs.graph.legend import BADGES, ICONS
from dagdocs.templating import Environment

_HERE = Path(__file__).parent
_SCRIPTS = (
    "dom",
    "model",
    "placement",
    "layout",
    "picture",
    "camera",
    "keyboard",
    "panel",
    "download",
    "toolbar",
    "viewer",
    "start",
)
_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def _source(name: str) -> str:
    """A template without its line breaks and indentation, so that the markup is one line, which Markdown leaves be."""
    return re.sub(r"\n\s*", "", (_HERE / "templates" / name).read_text(encoding="utf-8"))


@cache
def _card_size(width: int, height: int) -> Markup:
    return Markup('width="{}" height="{}" rx="7"').format(width, height)


_TEMPLATES = Environment("graph", FunctionLoader(_source))
_TEMPLATES.globals.update(ICONS=ICONS, BADGES=BADGES)
_TEMPLATES.filters["card_size"] = _card_size


def render(template: str, **values: Any) -> Markup:
    markup = _TEMPLATES.get_template(template).render(values).replace("\n", "&#10;")
    return Markup(markup if markup.isprintable() else _NOT_IN_XML.sub("\ufffd", markup))


def _asset(name: str) -> str:
    return (_HERE / "assets" / name).read_text(encoding="utf-8")


def assets() -> dict[str, str]:
    """The script and the style sheet that a page with a viewer must load, by file name."""
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    return {
        "graph.js": f'(() => {{\n"use strict";\n\nconst STYLE = {json.dumps(standalone_style())};\n\n{script}}})();\n',
        "graph.css": "\n".join(_asset(f"{name}.css") for name in ("colours", "picture", "viewer")),
    }


@cache
def standalone_style() -> Markup:
    """The pictures' style with its colours filled in, since few programs but browsers know CSS variables."""
    rules = re.sub(r"/\*.*?\*/|\n\s*", "", _asset("picture.css"), flags=re.DOTALL)

    def coloured(block: str) -> str:
        colours = dict(re.findall(r"(--[\w-]+): (.+);", block))
        return re.sub(r"var\((--[\w-]+)\)", lambda match: colours[match[1]], rules)

    light, dark = map(coloured, re.findall(r"\{(.*?)\}", _asset("colours.css"), flags=re.DOTALL))
    return Markup(f"{light}@media (prefers-color-scheme: dark){{{dark}}}")
