"""Arguments as stable, readable text, and what their templates and functions refer to."""

from typing import Any

from msgspec import Struct

from dagdocs.extract import templates
from dagdocs.extract.conversions import as_label, as_list
from dagdocs.extract.records import Code, Either, as_text
from dagdocs.model import Argument, Unknown
from dagdocs.sources import digest


class Shown(Struct, gc=False):
    """One argument, with the template files that it brings in."""

    arguments: tuple[Argument, ...]
    digest: str | None = None  # set when the text leaves something out: the code of a callback
    connections: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    pulls: tuple[str, ...] = ()


class Presenter:
    """Shows the arguments of one DAG. Its tasks share most of their values, so each is shown once."""

    def __init__(self, loader: templates.Loader) -> None:
        self.loader = loader
        self._shown: dict[tuple[str, object], Shown] = {}

    def show(self, name: str, value: Any) -> Shown:
        key = (name, value if type(value) is str else id(value))  # the record keeps its values alive
        if key not in self._shown:
            self._shown[key] = self._show(name, value)
        return self._shown[key]

    def _show(self, name: str, value: Any) -> Shown:
        if type(value) is str and "conn_id" not in name and not templates.may_refer(name, value):
            return Shown((Argument(name, value),))
        leaves: list[str | Code] = []
        text = as_text(value, leaves)
        strings = [leaf for leaf in leaves if isinstance(leaf, str)]
        functions = [leaf for leaf in leaves if isinstance(leaf, Code)]
        files, expressions = self._templates(name, strings)
        if isinstance(value, str) and value in files:
            own = Argument(name, files[value][1], files.pop(value)[0])
        else:
            own = Argument(name, value if isinstance(value, str | Unknown) else as_label(value) or text)
        shown = Shown((own, *(Argument(f"{name}[{written}]", body, path) for written, (path, body) in files.items())))
        if name.endswith(("conn_id", "conn_ids")):
            shown.connections = _connection_ids(value)
        for expression in expressions:
            shown.connections += tuple(templates.connections(expression))
            shown.variables += tuple(templates.variables(expression))
            shown.pulls += tuple(templates.pulls(expression))
        if functions:
            shown.digest = digest(ascii([text, *(function.digest for function in functions)]).encode())
        return shown

    def _templates(self, name: str, strings: list[str]) -> tuple[dict[str, tuple[str, str]], list[str]]:
        """The files that the strings name or include, by the name as written, and the Jinja expressions of all."""
        files: dict[str, tuple[str, str]] = {}
        expressions: list[str] = []
        for text in strings:  # grows with each file that is found
            inside = list(templates.expressions(text)) if "{" in text else []
            expressions += inside
            named = [text] if templates.names_a_file(name, text) else []
            for written in named + [included for each in inside for included in templates.includes(each)]:
                if written not in files and (found := self.loader.load(written)):
                    files[written] = found
                    strings.append(found[1])
        return files, expressions


def _connection_ids(value: Any) -> tuple[str, ...]:
    options = value.options if isinstance(value, Either) else as_list(value)
    return tuple(name for name in map(as_label, options) if name and "{{" not in name)
