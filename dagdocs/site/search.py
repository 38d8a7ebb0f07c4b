"""The short HTML that the theme's search indexes in place of a page's body.

That search finds a word only by its start, and splits at little but spaces. So each paragraph is followed by the other
words by which it should be found, in markup that the style sheet hides from the excerpts.
"""

import re
from collections import defaultdict
from html import escape

from dagdocs.model import Dag
from dagdocs.site import prose
from dagdocs.site.addresses import anchor, unaccented

_TASKS_IN_A_PARAGRAPH = 8  # an excerpt is a whole paragraph
_MOST_HEADINGS = 50  # of one DAG; its other tasks are still in the paragraphs
_REPEATS = 4  # the fewest that outweigh the theme's preference for a page's own title
_WORD = re.compile(r"[^\W_]{2,}")
_HUMP = re.compile(r"[A-Z][^\WA-Z]+")
_STEP = re.compile(r"[\w-]{2,}")  # a part of an id between dots or slashes


def entry(title: str) -> str:
    return f'<h1 id="top">{escape(title)}</h1>'


def section(id: str, name: str) -> str:
    return f'<h2 id="{id}">{escape(name)}</h2>{_paragraph("", name)}'


def of_dag(dag: Dag) -> str:
    description, doc = prose.plain(dag.description or "", 300), prose.plain(dag.doc or "", 1000)
    doc = doc.removeprefix(f"{dag.id} ")  # a heading that repeats the title
    about = [dag.title if dag.title != dag.id else "", description if description not in doc else "", doc]
    labels = {"Tags": dag.tags, "Owned by": dag.owners}
    facts = [f"{label}: {', '.join(names)}." for label, names in labels.items() if names]
    text = " ".join(filter(None, about + facts))
    names = " ".join([dag.id, *dag.tags, *dag.owners])
    return entry(dag.id) + _paragraph(text, names) + _tasks(dag) + _hyphenated(dag)


def _tasks(dag: Dag) -> str:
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
    return f'<h2 id="tasks">Tasks</h2>{"".join(paragraphs)}' if ids else ""


def _hyphenated(dag: Dag) -> str:
    """Search splits a query at hyphens and favours titles, so such an id needs a heading to beat partial matches."""
    ids = {name: task.id for task in dag.tasks if "-" in (name := task.id.rpartition(".")[2])}
    return "".join(
        f'<h2 id="{anchor("task", id)}">{escape(name)} <sub><sup>{escape(f"{name} " * _REPEATS)}</sup></sub></h2>'
        for name, id in list(ids.items())[:_MOST_HEADINGS]
    )


def _paragraph(text: str, names: str) -> str:
    """The text, to be found also by the parts of these names, and without its accents."""
    words = _WORD.findall(names)
    terms = [*names.split(), *_STEP.findall(names), *words, *_HUMP.findall(" ".join(words))]
    if not (text.isascii() and names.isascii()):
        terms += [unaccented(word) for word in (*terms, *_WORD.findall(text)) if not word.isascii()]
    shown = set(text.replace(",", " ").split())
    hidden = " ".join(term for term in dict.fromkeys(terms) if term not in shown)
    return f"<p>{escape(text)} <sub><sup>{escape(hidden)}</sup></sub></p>" if hidden else f"<p>{escape(text)}</p>"
