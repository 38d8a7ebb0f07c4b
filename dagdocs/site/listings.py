"""The source that a DAG's page shows when `show_source` is on."""

from collections.abc import Iterator, Sequence
from importlib.util import decode_source

from dagdocs.model import Dag, Record
from dagdocs.redaction import Masker

_MOST_LINES = 5000  # of one file, over all of its DAGs' pages; past that, each page shows its own part
_EXCERPT = 200


class Listing(Record, frozen=True):
    code: str
    first: int
    last: int
    whole: bool


def listings(dags: Sequence[Dag], content: bytes, masker: Masker) -> Iterator[tuple[str, Listing]]:
    """The masked source for each of one file's DAGs, by key."""
    try:
        code = masker.source(decode_source(content))
    except (SyntaxError, ValueError):
        return  # the page shows why the file cannot be read
    lines = code.removesuffix("\n").split("\n")
    for dag in dags:
        if len(lines) * len(dags) <= _MOST_LINES:
            yield dag.key, Listing(code, 1, len(lines), whole=True)
        elif part := lines[dag.line - 1 : dag.line - 1 + max(_EXCERPT, _MOST_LINES // len(dags))]:
            yield dag.key, Listing("\n".join(part), dag.line, dag.line + len(part) - 1, whole=False)
