"""One argument: first what its structured value refers to, and last its text."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

from msgspec import Struct

from dagdocs.extract import templates
from dagdocs.extract.digests import key_digests
from dagdocs.extract.fields import as_label, as_list, unknown
from dagdocs.extract.idioms import Idioms, UseKind, uses_of
from dagdocs.extract.records import NO_DEFAULT
from dagdocs.extract.values import (
    Alternatives,
    Attributes,
    Call,
    Code,
    TextWithHoles,
    Undetermined,
    Uses,
    as_text,
    content_digest,
    parts,
)
from dagdocs.model import Argument, Unknown
from dagdocs.sources import digest

_MORE_THAN_THEIR_TEXT = (Code, Call, Attributes, Undetermined)
_SIMPLE = frozenset({bool, int, float, timedelta})
Endings = tuple[str, ...]
Files = dict[str, templates.File]  # by the name as written


class Extracted(Struct, gc=False):
    arguments: tuple[Argument, ...]  # the argument, then the further template files that it brings in
    digests: dict[str, str]  # of each of those
    uses: Uses | None = None


class ArgumentReader:
    """Reads the arguments of one DAG. Its tasks share most of their values, so each is read once."""

    def __init__(self, idioms: Idioms, loader: templates.Loader, *, names_keys: bool = True) -> None:
        self._names_keys = names_keys
        self.idioms = idioms
        self.loader = loader
        self._done: dict[tuple[str, object, Endings], Extracted] = {}

    def read(self, name: str, value: Any, endings: Endings = ()) -> Extracted:
        """`endings` are those of the template files that this argument may name, beyond the usual ones."""
        key = (name, value if type(value) is str else id(value), endings)  # the record keeps its values alive
        if key not in self._done:
            self._done[key] = self._read(name, value, endings)
        return self._done[key]

    def _read(self, name: str, value: Any, endings: Endings) -> Extracted:
        if value is NO_DEFAULT:
            return _alone(name, None)
        found = _named(self.idioms.in_call("", (), {name: value}))
        if type(value) is str and "{" not in value and not self._names_a_file(name, value, endings):
            return _alone(name, value, uses_of(found) if found else None)
        if type(value) in _SIMPLE:
            return _alone(name, as_text(value))
        inside = list(parts(value))
        found += self._in_calls(inside)
        strings = [as_label(part) or "" for part in inside if isinstance(part, str | TextWithHoles)]
        files, expressions = self._templates(name, strings, endings)
        for expression in expressions:
            found += self.idioms.in_template(expression)
        if any(isinstance(part, Attributes) for part in inside):  # Airflow renders few objects' attributes
            found = [each for each in found if each[0] != "pulls"]
        arguments = self._as_arguments(name, value, files)
        digests = {each.name: _text_digest(each.value) for each in arguments}
        if any(isinstance(part, _MORE_THAN_THEIR_TEXT) for part in inside):  # such as the code of a callback
            digests[name] = content_digest(value)
        return Extracted(arguments, digests, uses_of(found) if found else None)

    def _in_calls(self, inside: list[Any]) -> Iterator[tuple[UseKind, str]]:
        skipped: set[int] = set()
        for part in inside:
            if isinstance(part, Undetermined) and not self.idioms.follows_results:
                skipped.update(map(id, parts(part)))
            elif isinstance(part, Call) and id(part) not in skipped:
                yield from _named(self.idioms.in_call(part.path, part.args, part.kwargs))
            elif isinstance(part, Attributes):
                yield from _named(self.idioms.in_call(part.name, (), part.values))

    def _names_a_file(self, name: str, text: str, endings: Endings) -> bool:
        if name in self.idioms.public_arguments:  # the file's text would be published with it
            return False
        return text.endswith(self.idioms.file_endings(name) + endings) and len(text) < 250 and text.isprintable()

    def _templates(self, name: str, strings: list[str], endings: Endings) -> tuple[Files, list[str]]:
        """The files that the strings name or include, and the Jinja expressions of both."""
        files: Files = {}
        expressions: list[str] = []
        for text in strings:  # grows with each file that is found
            named = [text] if self._names_a_file(name, text, endings) else []
            for expression in templates.expressions(text):
                expressions.append(expression)
                named += templates.includes(expression)
            for written in named:
                if written not in files and (file := self.loader.load(written)):
                    files[written] = file
                    strings.append(file.text)
        return files, expressions

    def _as_arguments(self, name: str, value: Any, files: Files) -> tuple[Argument, ...]:
        if isinstance(value, str) and value in files:
            file = files.pop(value)
            own = Argument(name, file.text, file.path)
        else:
            own = Argument(name, self._text(name, value), parts=key_digests(value) if self._names_keys else "")
        return (own, *(Argument(f"{name}[{written}]", file.text, file.path) for written, file in files.items()))

    def _text(self, name: str, value: Any) -> str | Unknown:
        if isinstance(value, Undetermined):
            return unknown(value)
        label = as_label(value)
        # A name is on the public list for its usual values, not for whatever an object may have been given.
        return as_text(value, brief=name in self.idioms.public_arguments) if label is None else label


def _alone(name: str, text: str | None, uses: Uses | None = None) -> Extracted:
    return Extracted((Argument(name, text),), {name: _text_digest(text)}, uses)


def _text_digest(text: str | Unknown | None) -> str:
    """Why a value is unknown does not count: that may name a line, and moving code is no change."""
    return digest(text.encode(errors="surrogatepass") if isinstance(text, str) else b"\0")


def _named(found: Iterable[tuple[UseKind, Any]]) -> list[tuple[UseKind, str]]:
    """Each name that the values give or may give. One that a template decides is not known yet."""
    named = []
    for kind, value in found:
        options = value.options if isinstance(value, Alternatives) else as_list(value)
        named += [(kind, name) for name in map(as_label, options) if name and "{{" not in name]
    return named
