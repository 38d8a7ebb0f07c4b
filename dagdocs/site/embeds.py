"""Links to DAGs and embedded graphs in hand-written pages: `[text](dag:sales#load)`, `![](dag:sales)`."""

import html
import re
from collections import Counter, defaultdict
from functools import cached_property
from urllib.parse import unquote

from markupsafe import Markup, escape

from dagdocs.phrases import Spelling
from dagdocs.site.assembly import Site
from dagdocs.site.rendering import Renderer
from dagdocs.site.views.dag import DagView

# Markdown has already made these of the author's links and images, and has escaped those in code.
_LINK = r'<a(?P<before>[^<>]*) href="dag:(?P<linked>[^"]*)"(?P<after>[^<>]*)>(?P<text>.*?)</a>'
_IMAGE = r'(?P<p><p>\s*)?<img[^<>]* src="dag(?P<table>-tasks)?:(?P<shown>[^"]*)"[^<>]*>(?(p)\s*</p>)'
_MENTION = re.compile(f"{_LINK}|{_IMAGE}", re.S)


class WrongName(Exception):
    pass


class Embeds:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._numbers: Counter[str] = Counter()  # of the embeds so far, by page

    def resolve(self, content: str, page_url: str, page_name: str) -> str:
        """A page's HTML with its mentions of DAGs filled in. Each wrong id adds one of the site's warnings."""
        renderer = Renderer.of(self._site.setup, page_url)

        def fill(match: re.Match[str]) -> str:
            written = html.unescape(match["shown"] or match["linked"] or "")
            try:
                view, task = self._find(written)
            except WrongName as error:
                self._site.warnings.append(f"{page_name} refers to `dag:{written}`, but {error}")
                return match["text"] or f"<code>{escape(written)}</code>"
            if match["shown"]:
                self._numbers[page_url] += 1
                context = {"table": bool(match["table"]), "id": f"embed-{self._numbers[page_url]}"}
                return renderer.render("embed.html", dag=view.dag, view=view, tasks=view.tasks, **context)
            text = match["text"] or Markup("<code>{}</code>").format(task or view.dag.id)
            return f'<a{match["before"]} href="{renderer.dag_url(view.dag.key, task)}"{match["after"]}>{text}</a>'

        return _MENTION.sub(fill, content) if '="dag' in content else content

    def _find(self, written: str) -> tuple[DagView, str | None]:
        name, _, task = map(unquote, written.partition("#"))
        keys = self._keys.get(name, [name])
        if len(keys) > 1:
            raise WrongName(f"several have that id. Name one of these instead: {', '.join(keys)}.")
        view = self._site.dag_views.get(keys[0])
        if view is None:
            raise WrongName(f"no {self._site.survey.nouns.one} has that id.{_hint(name, list(self._keys))}")
        ids = [each.id for each in view.dag.tasks]
        if task and task not in ids:
            raise WrongName(f"{name} has no task `{task}`.{_hint(task, ids)}")
        return view, task or None

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        keys = defaultdict(list)
        for dag in self._site.survey.dags:
            keys[dag.id].append(dag.key)
        return keys


def _hint(name: str, names: list[str]) -> str:
    hint = Spelling(names, likeness=0.6).hint(name)
    return f" {hint}" if hint else ""
