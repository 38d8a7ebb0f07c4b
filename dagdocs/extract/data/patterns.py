"""From a rule's pattern and a call's structured arguments to the texts that they stand for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import count, islice, product
from typing import Any, NamedTuple

from msgspec import Struct

from dagdocs.extract.data import rules
from dagdocs.extract.data.gaps import Gaps
from dagdocs.extract.data.rendering import is_template, render
from dagdocs.extract.templates import Loader
from dagdocs.extract.values import Alternatives, Attributes, Call, TextWithHoles, Undetermined
from dagdocs.model import Asset, Place
from dagdocs.settings import FIELD

MAX_TEXTS = 2000  # from one pattern

_TABLE_REFERENCE = (("projectId", "project_id"), ("datasetId", "dataset_id"), ("tableId", "table_id"))  # BigQuery's
_PLACEHOLDER = re.compile(r"\{(\w*)\}")


class Text(Struct, frozen=True, gc=False):
    text: str
    is_sure: bool = True  # false for one of several, among which something unknown chooses


class Filler:
    def __init__(self, known: Mapping[str, Any], loader: Loader, gaps: Gaps) -> None:
        """`known` has the values that the task's templates can name."""
        self._known, self._loader, self._gaps = known, loader, gaps
        self.was_cut = False

    def rendered(self, text: str, place: Place | None = None) -> list[Text]:
        """One for each way in which the text can fall, if it is a template."""
        if not is_template(text):
            return [Text(text)]
        rendered = render(text, self._known, self._loader)
        if not rendered.is_whole:
            self._gaps.add("unparsed", "a template could not be rendered in full", place)
        return [Text(way, len(rendered.texts) == 1) for way in rendered.texts]

    def fill(self, pattern: str, call: Call) -> list[Text]:
        """Nothing if an argument that the pattern needs is absent."""
        columns: list[list[Text]] = []
        for piece in _pieces(pattern):
            if isinstance(piece, str):
                if columns and piece.startswith("/"):  # a folder may end in a slash of its own
                    columns[-1] = [Text(each.text.removesuffix("/"), each.is_sure) for each in columns[-1]]
                columns.append([Text(piece)])
            elif texts := self._field(piece, call):
                columns.append(texts)
            elif piece.is_optional:
                columns.append([Text("")])
            else:
                return []
        if len(columns) == 1 and len(columns[0]) == 1:
            return columns[0]
        is_crossed = sum(len(column) > 1 for column in columns) > 1  # which items belong together is not known
        rows = list(islice(product(*columns), MAX_TEXTS + 1))
        self.was_cut |= len(rows) > MAX_TEXTS
        return [
            Text("".join(each.text for each in row), not is_crossed and all(each.is_sure for each in row))
            for row in rows[:MAX_TEXTS]
        ]

    def first(self, patterns: rules.Patterns, call: Call) -> list[Text]:
        for pattern in patterns:
            if texts := self.fill(pattern, call):
                return texts
        return []

    def one(self, patterns: rules.Patterns, call: Call) -> str | None:
        texts = self.first(patterns, call)
        return texts[0].text if len(texts) == 1 else None

    def _field(self, field: _Field, call: Call) -> list[Text]:
        for path in field.paths:
            if path == "@":
                texts = self._of_call(call.receiver) if call.receiver else []
            elif path.startswith("@."):
                given = (_option(each, path[2:]) for each in chain(call.receiver))
                texts = self.texts(next(filter(None, given), None), field.label)
            else:
                texts = self.texts(argument(call, path), field.label)
            if texts:
                return texts
        return []

    def texts(self, value: Any, label: str) -> list[Text]:
        """`label` names the hole of an unknown value that has no name of its own."""
        match value:
            case str():
                return self.rendered(value) if value else []
            case None | bool():
                return [Text("")] if value else []
            case TextWithHoles():
                return self.rendered(value.text)
            case int() | float():
                return [Text(str(value))]
            case list():
                return [text for item in value for text in self.texts(item, label)]
            case Alternatives():
                return [Text(each.text, False) for each in self.texts(list(value.options), label)]
            case dict():
                parts = [self.texts(value.get(camel, value.get(snake)), snake) for camel, snake in _TABLE_REFERENCE]
                return [Text(".".join(part[0].text for part in parts if part))] if parts[-1] else []
            case Asset(uri=str(uri)):
                return [Text(uri)]
            case Call():
                return self._of_call(value) or [Text(f"{{{label}}}")]
            case Undetermined():
                call = result_of(value)
                return (self._of_call(call) if call else []) or [Text(f"{{{value.label or label}}}")]
        return [Text(f"{{{label}}}")]

    def _of_call(self, call: Call) -> list[Text]:
        if call.name == "format" and call.receiver:  # as in psycopg's `SQL("…").format(table=Identifier("t"))`
            return [Text(self._formatted(each.text, call), each.is_sure) for each in self._of_call(call.receiver)]
        rule = rules.of_call(call.path)
        return self.first(rule.text, call) if rule else []

    def _formatted(self, template: str, call: Call) -> str:
        positions = count()

        def filled(placeholder: re.Match[str]) -> str:
            texts = self.texts(argument(call, placeholder[1] or str(next(positions))), placeholder[1] or "value")
            return texts[0].text if len(texts) == 1 else placeholder[0]

        return _PLACEHOLDER.sub(filled, template)


def result_of(value: Any) -> Call | None:
    """The unseen call whose result the value is."""
    if isinstance(value, Undetermined) and value.call:
        return value.call if value.path in (f"{value.call.path}()", f"{value.call.path}().reference") else None
    return value if isinstance(value, Call) else None


def argument(value: Any, path: str) -> Any:
    """What a dotted path of names and positions leads to, or None."""
    if not path or value is None:
        return value
    key, _, rest = path.partition(".")
    if call := result_of(value):
        if key == "__tablename__":  # SQLAlchemy takes a table wherever it takes a model
            return call if call.name.lower() == "table" else None
        if key.isdecimal():
            return argument(call.args[int(key)], rest) if int(key) < len(call.args) else None
        return argument(call.kwargs.get(key), rest)
    match value:
        case (dict() as named) | Attributes(values=named):
            return argument(named.get(key), rest)
        case list():
            return [found for item in value if (found := argument(item, path)) is not None] or None
        case Alternatives():
            return Alternatives(tuple(argument(option, path) for option in value.options), value.reason)
    return None


def _option(call: Call, name: str) -> Any:
    """A keyword argument, or what Spark's `.option(name, value)` sets."""
    return argument(call, "1" if call.name == "option" and call.args[:1] == (name,) else name)


def chain(call: Call | None) -> Iterator[Call]:
    """The call, and those that made its receiver."""
    while call:
        yield call
        call = call.receiver


class _Field(NamedTuple):
    paths: list[str]
    is_optional: bool
    label: str


@cache
def _pieces(pattern: str) -> list[str | _Field]:
    pieces: list[str | _Field] = []
    for index, piece in enumerate(FIELD.split(pattern)):
        if index % 2:
            paths = piece.removesuffix("?").split("|")
            label = next((re.sub(r"\W", "_", path.rpartition(".")[2]).strip("_") for path in paths if path != "@"), "")
            pieces.append(_Field(paths, piece.endswith("?"), label if label.isidentifier() else "value"))
        elif piece:
            pieces.append(piece)
    return pieces
