"""A graph in the format that a file's name asks for."""

import re
from pathlib import Path
from typing import Literal

from dagdocs.errors import UserError
from dagdocs.graph.dot import dot
from dagdocs.graph.drawable import Graph
from dagdocs.graph.mermaid import mermaid
from dagdocs.graph.svg import sankey, svg

View = Literal["graph", "sankey"]

FORMATS = {
    ".svg": "svg",
    ".png": "png",
    ".pdf": "pdf",
    ".dot": "dot",
    ".gv": "dot",
    ".mmd": "mermaid",
    ".mermaid": "mermaid",
    ".md": "markdown",
}

_PICTURES = ("svg", "png", "pdf")
_MAX_PIXELS = 50_000_000
_MAX_SIDE = 30_000  # pixels
_MAX_PAGE = 14_400  # points; PDF readers refuse a longer side
_PAGE = '#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes(sys.inputs.svg), format: "svg", width: {}pt)'


def format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise UserError(f"Cannot tell the format of {path} from its extension. Use one of {', '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()]


def encode(graph: Graph, format: str, view: View = "graph") -> bytes:
    if format in _PICTURES:
        picture = sankey(graph) if view == "sankey" else svg(graph)
        return f"{picture}\n".encode() if format == "svg" else _convert(picture, format)
    if view == "sankey":
        raise UserError("The Sankey view is a picture: save it as .svg, .png or .pdf.")
    text = dot(graph) if format == "dot" else mermaid(graph)
    return (f"```mermaid\n{text}```\n" if format == "markdown" else text).encode(errors="replace")


def encode_dot(source: str, format: str, engine: str) -> bytes:
    """Any DOT source, as Graphviz itself draws it. Its library comes with pygraphviz, so no program is needed."""
    if format == "dot":
        return source.encode()
    if format not in _PICTURES:
        raise UserError("An edited graph has no Mermaid form: save it as .svg, .png, .pdf or .dot.")
    import pygraphviz

    return bytes(pygraphviz.AGraph(string=source).draw(format=format, prog=engine))


def write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def _convert(picture: str, format: str) -> bytes:
    """Typst draws SVG with no system library, and brings fonts for machines that have none."""
    import typst

    width, height = map(int, re.findall(r'viewBox="0 0 (\d+) (\d+)"', picture)[0])
    if format == "png":
        scale = min(2, _MAX_SIDE / max(width, height), (_MAX_PIXELS / (width * height)) ** 0.5)
    else:
        scale = min(0.75, _MAX_PAGE / max(width, height))
    page, inputs = _PAGE.format(f"{width * scale:.2f}").encode(), {"svg": picture}
    if format == "png":
        content = typst.compile(page, format="png", ppi=72, sys_inputs=inputs)
    else:
        content = typst.compile(b"#set document(date: none)\n" + page, format="pdf", sys_inputs=inputs)
    assert isinstance(content, bytes)  # one page
    return content
