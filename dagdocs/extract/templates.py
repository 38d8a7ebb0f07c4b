"""Jinja templates: the files that hold them, and what they refer to."""

import ast
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from dagdocs.extract.code import pulled_by
from dagdocs.extract.conversions import as_label, as_list
from dagdocs.sources import Sources, text_of

_SCRIPTS = (".sql", ".hql", ".sh", ".bash")
# Under any other argument, such a name is more likely to be data, or a key, than a template.
_DOCUMENTS = (".json", ".yaml", ".yml", ".html")
_DOCUMENT_ARGUMENTS = {"application_file", "body", "configuration", "html_content", "job_flow_overrides", "json"}
_DOCUMENT_ARGUMENTS |= {"pod_template_file", "steps"}

_OPENING = re.compile(r"\{[{#]|\{%(?:[-+]?\s*raw\s*-?%\})?")
_CLOSING = {"{{": re.compile(r"\}\}"), "{#": re.compile(r"#\}"), "{%": re.compile(r"%\}")}
_END_OF_RAW = re.compile(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_KEY = r"""(?:(?:\.get\(|\[)\s*['"]([^'"{}]+)['"]\s*[,)\]]|\.(?!get\()(\w+))"""
_VARIABLE = re.compile(rf"(?<![\w.'\"])var\.(?:value|json){_KEY}")
_CONNECTION = re.compile(rf"(?<![\w.'\"])conn{_KEY}")
_PULL = re.compile(r"xcom_pull\((?:[^()]|\([^()]*\)){0,2000}\)")
_INCLUDE = re.compile(r"""^[-+]?\s*(?:include|import|from|extends)\s+['"]([^'"]+)['"]""")


def expressions(template: str) -> Iterator[str]:
    """The insides of `{{ }}` and `{% %}`, without comments and raw blocks."""
    position = 0
    while opening := _OPENING.search(template, position):
        closing = _CLOSING.get(opening[0], _END_OF_RAW).search(template, opening.end())
        if not closing:
            return
        if opening[0] in ("{{", "{%"):
            yield template[opening.end() : closing.start()]
        position = closing.end()


def variables(expression: str) -> list[str]:
    return [quoted or dotted for quoted, dotted in _VARIABLE.findall(expression)] if "var." in expression else []


def connections(expression: str) -> list[str]:
    return [quoted or dotted for quoted, dotted in _CONNECTION.findall(expression)] if "conn" in expression else []


def includes(expression: str) -> list[str]:
    return _INCLUDE.findall(expression)


def pulls(expression: str) -> Iterator[str]:
    for call in _PULL.findall(expression):
        try:
            node = ast.parse(call.replace("\\", ""), mode="eval").body
        except (SyntaxError, ValueError, MemoryError):  # Jinja's own syntax, as in `'load_' ~ table`
            continue
        if isinstance(node, ast.Call):
            yield from (task for task in pulled_by(node) if "{" not in task)


def names_a_file(argument: str, text: str) -> bool:
    if not text.endswith(_SCRIPTS + _DOCUMENTS if argument in _DOCUMENT_ARGUMENTS else _SCRIPTS):
        return False
    return len(text) < 250 and text.isprintable()


def may_refer(argument: str, text: str) -> bool:
    """A quick test that most strings fail, which spares them the functions above."""
    in_jinja = "{" in text and ("{%" in text or "var." in text or "conn" in text or "xcom_pull" in text)
    return in_jinja or names_a_file(argument, text)


class Loader:
    """Finds files as a DAG's Jinja environment does: beside the DAG's file, then in `template_searchpath`."""

    def __init__(self, sources: Sources, folder: str, file: str, searchpath: Any) -> None:
        self.sources = sources
        self.folder = folder
        self.file = file
        self.searchpath = searchpath

    def load(self, name: str) -> tuple[str, str] | None:
        """A template's path and text."""
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if ".." in parts or not name.isprintable():
            return None
        return self._first(posixpath.join(folder, *parts) for folder in self._folders)

    def load_path(self, path: str) -> tuple[str, str] | None:
        """The same for a path that Airflow opens directly."""
        return self.load(path) or self._first(self._candidates(path))

    @cached_property
    def _folders(self) -> list[str]:
        folders = [posixpath.dirname(self.file)]
        for path in filter(None, map(as_label, as_list(self.searchpath))):
            folders += [place for place in self._candidates(path) if self.sources.kind(place) == "folder"][:1]
        return folders

    def _candidates(self, path: str) -> Iterator[str]:
        """Where a path of the deployment may lie in the checkout: its longest ending first."""
        parts = [part for part in posixpath.normpath(path).split("/") if part not in ("", ".", "..")]
        if not path.isprintable() or len(path) > 250:
            return
        for start in range(len(parts)):
            for base in dict.fromkeys(("", posixpath.dirname(self.folder), self.folder)):
                yield posixpath.join(base, *parts[start:])
        if parts[-1:] == ["dags"]:
            yield self.folder

    def _first(self, paths: Iterator[str]) -> tuple[str, str] | None:
        for path in paths:
            if (content := self.sources.read(path)) is not None:
                return path, text_of(content)
        return None
