"""The source that the site shows when `show_source` is on."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.util import decode_source

from dagdocs.model import Dag, Record, is_installed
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
    if (code := _masked(content, masker)) is None:
        return  # the page shows why the file cannot be read
    lines = code.removesuffix("\n").split("\n")
    for dag in dags:
        if len(lines) * len(dags) <= _MOST_LINES:
            yield dag.key, Listing(code, 1, len(lines), whole=True)
        elif part := lines[dag.line - 1 : dag.line - 1 + max(_EXCERPT, _MOST_LINES // len(dags))]:
            yield dag.key, Listing("\n".join(part), dag.line, dag.line + len(part) - 1, whole=False)


def helper_files(dags: Iterable[Dag]) -> set[str]:
    """The repository's Python files that make these DAGs' tasks, or define the functions that they run."""
    tasks = [task for dag in dags for task in dag.steps]
    functions = [work for task in tasks for work in task.runs if work.kind == "function"]
    files = {place.file for place in (*(task.place for task in tasks), *(work.place for work in functions)) if place}
    return {file for file in files if file.endswith(".py") and not is_installed(file) and "site-packages/" not in file}


def helper_code(content: bytes, masker: Masker) -> str | None:
    """The masked source of a helper, unless it is too long for a page."""
    return _masked(content, masker) if len(content.splitlines()) <= _MOST_LINES else None


def _masked(content: bytes, masker: Masker) -> str | None:
    try:
        return masker.source(decode_source(content))
    except (SyntaxError, ValueError):
        return None
