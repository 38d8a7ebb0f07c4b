"""What the theme's search indexes in place of a page's body.

That search finds a word only by its start, and splits at little but spaces. So each paragraph is followed by the other
words by which it should be found, in markup that the style sheet hides from the excerpts.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape

from dagdocs.model import Dag, Record
from dagdocs.site import prose
from dagdocs.site.addresses import anchor, unaccented

_TASKS_IN_A_PARAGRAPH = 8  # an excerpt is a whole paragraph
_MOST_HEADINGS = 50  # of one DAG; its other tasks are still in the paragraphs
_REPEATS = 4  # the fewest that outweigh the theme's preference for a page's own title
_WORD = re.compile(r"[^\W_]{2,}")
_HUMP = re.compile(r"[A-Z][^\WA-Z]+")
_STEP = re.compile(r"[\w-]{2,}")  # a part of an id between dots or slashes


class Section(Record, frozen=True):
    """One result of a search. A page's first is the page itself."""

    id: str
    title: str  # HTML, like the text
    text: str = ""


def top(title: str, text: str = "") -> Section:
    return Section("top", _escaped(title), text)


def entry(id: str, name: str) -> Section:
    return Section(id, _escaped(name), _paragraph("", name))


def of_dag(dag: Dag) -> list[Section]:
    description, doc = prose.plain(dag.description or "", 300), prose.plain(dag.doc or "", 1000)
    doc = doc.removeprefix(f"{dag.id} ")  # a heading that repeats the title
    about = [dag.title if dag.title != dag.id else "", description if description not in doc else "", doc]
    labels = {"Tags": dag.tags, "Owned by": dag.owners}
    facts = [f"{label}: {', '.join(names)}." for label, names in labels.items() if names]
    text = " ".join(filter(None, about + facts))
    names = " ".join([dag.id, *dag.tags, *dag.owners])
    return [top(dag.id, _paragraph(text, names)), *_tasks(dag), *_hyphenated(dag)]


def _tasks(dag: Dag) -> Iterator[Section]:
    ids = [task.id for task in dag.tasks]
    paragraphs = []
    for start in range(0, len(ids), _TASKS_IN_A_PARAGRAPH):
        some = ids[start : start + _TASKS_IN_A_PARAGRAPH]
        by_group = defaultdict(list)
        for id in some:
            group, _, name = id.rpartition(".")
            by_group[group.rpartition(".")[2]].append(name)
        lists = (", ".join(names) + (f" (in {group})" if group else "") for group, names in by_group.items())
        paragraphs.append(_paragraph("; ".join(lists), " ".join(some)))
    if ids:
        yield Section("tasks", "Tasks", "".join(paragraphs))


def _hyphenated(dag: Dag) -> Iterator[Section]:
    """Search splits a query at hyphens and favours titles, so such an id needs a heading to beat partial matches."""
    ids = {name: task.id for task in dag.tasks if "-" in (name := task.id.rpartition(".")[2])}
    for name, id in list(ids.items())[:_MOST_HEADINGS]:
        yield Section(anchor("task", id), _with_hidden(name, f"{name} " * _REPEATS))


def _paragraph(text: str, names: str) -> str:
    """The text, to be found also by the parts of these names, and without its accents."""
    words = _WORD.findall(names)
    terms = [*names.split(), *_STEP.findall(names), *words, *_HUMP.findall(" ".join(words))]
    if not (text.isascii() and names.isascii()):
        terms += [unaccented(word) for word in (*terms, *_WORD.findall(text)) if not word.isascii()]
    shown = set(text.replace(",", " ").split())
    hidden = " ".join(term for term in dict.fromkeys(terms) if term not in shown)
    return f"<p>{_with_hidden(text, hidden)}</p>" if text or hidden else ""


def _with_hidden(text: str, hidden: str) -> str:
    return f"{_escaped(text)} <sub><sup>{_escaped(hidden)}</sup></sub>" if hidden else _escaped(text)


def _escaped(text: str) -> str:
    return escape(" ".join(text.split()), quote=False)
