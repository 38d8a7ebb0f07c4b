"""Templates and static files."""

import json
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from jinja2 import FunctionLoader
from markupsafe import Markup

from dagdocs.graph import layout
from dagdocs.graph.legend import BADGES, ICONS
from dagdocs.templating import Environment

_HERE = Path(__file__).parent
_SCRIPTS = (
    "dom",
    "model",
    "placement",
    "layout",
    "picture",
    "culling",
    "camera",
    "keyboard",
    "panel",
    "address",
    "sketch",
    "download",
    "finder",
    "toolbar",
    "viewer",
    "start",
)
_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

# A picture must read well where the style sheet is dropped, so its shapes have attributes, which any rule overrides.
# Text and outlines take the colour of the page's text, and these colours suit both a light and a dark page.
_PLAIN = Markup(' fill="currentColor" font-family="Helvetica,Arial,sans-serif" font-size="13"')
_INKS = {
    **dict.fromkeys(["success", "added"], "#1f9d55"),
    **dict.fromkeys(["failed", "removed", "error"], "#e03e3e"),
    **dict.fromkeys(["blocked", "retrying", "changed", "warning"], "#c77700"),
    **dict.fromkeys(["running", "waiting", "info"], "#3b82d6"),
    **dict.fromkeys(["skipped", "none"], "#7f8b9e"),
}
_DASHES = {"dg-order": "6 4", "dg-reading": "6 4", "dg-removed": "6 4", "dg-uncertain": "1 4"}


def _source(name: str) -> str:
    """A template without its line breaks and indentation, so that the markup is one line, which Markdown leaves be."""
    return re.sub(r"\n\s*", "", (_HERE / "templates" / name).read_text(encoding="utf-8"))


@lru_cache(maxsize=4096)
def _icon(name: str, x: int, y: int) -> Markup:
    shape = Markup('class="dg-icon dg-{}" transform="translate({} {})" d="{}"').format(name, x, y, ICONS[name])
    return Markup('<path {} fill="none" stroke="{}" stroke-width="1.5"/>').format(
        shape, _INKS.get(name, "currentColor")
    )


_TEMPLATES = Environment("graph", FunctionLoader(_source))
_TEMPLATES.globals.update(ICONS=ICONS, BADGES=BADGES, INKS=_INKS, PLAIN=_PLAIN, DASHES=_DASHES)
_TEMPLATES.filters.update(icon=_icon)


def render(template: str, **values: Any) -> Markup:
    markup = _TEMPLATES.get_template(template).render(values).replace("\n", "&#10;")
    return Markup(markup if markup.isprintable() else _NOT_IN_XML.sub("\ufffd", markup))


def _asset(name: str) -> str:
    return (_HERE / "assets" / name).read_text(encoding="utf-8")


def assets() -> dict[str, str]:
    """The script and the style sheet that a page with a viewer must load, by file name."""
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    measures = {"right": layout.measures(down=False), "down": layout.measures(down=True)}
    shared = {"STYLE": standalone_style("selection"), "ICONS": ICONS, "MEASURES": measures}
    constants = "".join(f"const {name} = {json.dumps(value)};\n" for name, value in shared.items())
    return {
        "graph.js": f'(() => {{\n"use strict";\n\n{constants}\n{script}}})();\n',
        "graph.css": "\n".join(_asset(f"{name}.css") for name in ("colours", "picture", "selection", "viewer")),
    }


@cache
def standalone_style(*more: str) -> Markup:
    """The pictures' style with its colours filled in, since few programs but browsers know CSS variables."""
    source = "".join(_asset(f"{name}.css") for name in ("picture", *more))
    rules = re.sub(r"/\*.*?\*/\s*|(?<=[{};,])\n\s*", "", source, flags=re.DOTALL)

    def coloured(block: str) -> str:
        colours = dict(re.findall(r"(--[\w-]+): (.+);", block))
        return re.sub(r"var\((--[\w-]+)\)", lambda match: colours[match[1]], rules)

    light, dark = map(coloured, re.findall(r"\{(.*?)\}", _asset("colours.css"), flags=re.DOTALL))
    return Markup(f"{light}@media (prefers-color-scheme: dark){{{dark}}}")
