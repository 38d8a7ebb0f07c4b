"""Walks records by how their fields are published. Fields that cannot lead to what is wanted are skipped."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import chain, compress, count, groupby, islice
from operator import attrgetter, is_not
from typing import Any, TypeVar, cast, get_args, get_type_hints

from msgspec import Struct
from msgspec.structs import fields, replace

from dagdocs.model import Publishing

T = TypeVar("T")
Change = Callable[[list[Any]], list[Any]]
_Step = tuple[str, Change]  # by field
Texts = dict[Publishing, set[str]]


@cache
def declarations(record_type: type[Struct]) -> dict[str, Publishing]:
    """How each of the record's fields is published, by field name."""
    declared = {}
    for name in record_type.__struct_fields__:
        marks = getattr(_hints(record_type)[name], "__metadata__", ())
        declared[name] = next((mark for mark in marks if isinstance(mark, Publishing)), Publishing.UNDECLARED)
    return declared


class Rewriter:
    """Changes the fields of some kinds in a record, at any depth."""

    def __init__(self, changes: Mapping[Publishing, Change | None]) -> None:
        """A change gets the field's content in several records at once. None puts the default in its place."""
        self._changes = changes
        self._steps: Callable[[type], list[_Step]] = cache(self._steps_for)

    def __call__(self, value: T) -> T:
        return cast(T, self._all([value])[0])

    def _all(self, values: list[Any]) -> list[Any]:
        """The same list if nothing changes. Values of a type are taken together, so that few loops run in Python."""
        types = set(map(type, values))
        if len(types) != 1:
            rewritten = {kind: iter(self._all([value for value in values if type(value) is kind])) for kind in types}
            return [next(rewritten[type(value)]) for value in values] or values
        if types == {dict}:
            rows = self._all([tuple(value.values()) for value in values])
            return [dict(zip(value, row, strict=True)) for value, row in zip(values, rows, strict=True)]
        return self._tuples(values) if types == {tuple} else self._records(values)

    def _tuples(self, tuples: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        items = list(chain.from_iterable(tuples))
        if (rewritten := self._all(items)) is items:
            return tuples
        remaining = iter(rewritten)
        return [tuple(islice(remaining, len(old))) for old in tuples]

    def _records(self, records: list[Any]) -> list[Any]:
        for name, change in self._steps(type(records[0])):
            old = list(map(attrgetter(name), records))
            if (new := change(old)) is not old:
                records = records.copy()
                for index in compress(count(), map(is_not, old, new)):
                    records[index] = replace(records[index], **{name: new[index]})
        return records

    def _steps_for(self, value_type: type) -> list[_Step]:
        steps: list[_Step] = []
        for name, kind in declarations(value_type).items() if issubclass(value_type, Struct) else ():
            if kind in self._changes:
                steps.append((name, self._changes[kind] or partial(_reset, _default(value_type, name))))
            elif not _kinds_within(_hints(value_type)[name]).isdisjoint(self._changes):
                steps.append((name, self._all))
        return steps


def each(change: Callable[[Any], Any]) -> Change:
    """Changes contents one by one. None and () stay."""
    return lambda contents: [content if content is None or content == () else change(content) for content in contents]


def _reset(default: Any, contents: list[Any]) -> list[Any]:
    return contents if contents.count(default) == len(contents) else [default] * len(contents)


def texts_of(record: Struct) -> Texts:
    """Each distinct text in the record, by how it is published."""
    texts: Texts = {kind: set() for kind in Publishing}
    pending: dict[type, list[Any]] = defaultdict(list, {type(record): [record]})
    while pending:
        record_type, records = pending.popitem()
        for kind, names in _names_by_kind(record_type).items():
            found, values = texts[kind], _filled(records, names)
            for value in values:  # grows with the items of each container
                if isinstance(value, str):
                    found.add(value)
                elif type(value) is tuple:
                    values += value
                elif type(value) is dict:  # a private one holds digests, which are no text of the repository
                    values += value if kind is Publishing.PRIVATE else (*value, *value.values())
                elif isinstance(value, Struct):
                    pending[type(value)].append(value)
    return texts


def records_in(record: Struct, wanted: type[T]) -> Iterator[T]:
    """The records of one type that the record holds in its fields and their tuples, in no order."""
    pending: list[list[Any]] = [[record]]
    while pending:
        for value_type, values in groupby(pending.pop(), type):
            if value_type is wanted:
                yield from values
            elif value_type is tuple:
                pending.append(list(chain.from_iterable(values)))
            elif issubclass(value_type, Struct):
                pending.append(_filled(list(values), _names_leading(value_type, cast(type, wanted))))


@cache
def records_within(hint: Any) -> frozenset[type[Struct]]:
    """Every type of record that a value of this type can be or hold."""
    found: set[type[Struct]] = set()
    pending = list(_records_named(hint))
    while pending:
        record_type = pending.pop()
        if record_type not in found:
            found.add(record_type)
            pending += [inner for held in _hints(record_type).values() for inner in _records_named(held)]
    return frozenset(found)


def _filled(records: list[Any], names: list[str]) -> list[Any]:
    """What these fields of the records hold, apart from what is empty. No loop here runs in Python."""
    if not names:
        return []
    rows = map(attrgetter(*names), records)
    return list(filter(None, chain.from_iterable(rows) if len(names) > 1 else rows))


@cache
def _names_by_kind(record_type: type[Struct]) -> dict[Publishing, list[str]]:
    names: dict[Publishing, list[str]] = {}
    for name, kind in declarations(record_type).items():
        names.setdefault(kind, []).append(name)
    return names


@cache
def _names_leading(record_type: type[Struct], wanted: type) -> list[str]:
    return [name for name, hint in _hints(record_type).items() if wanted in records_within(hint)]


def _kinds_within(hint: Any) -> set[Publishing]:
    return {kind for record_type in records_within(hint) for kind in declarations(record_type).values()}


def _default(record_type: type[Struct], name: str) -> Any:
    field = next(field for field in fields(record_type) if field.name == name)
    if field.required:
        raise TypeError(f"{record_type.__name__}.{name} is not published, so it needs a default.")
    return field.default_factory() if callable(field.default_factory) else field.default


def _records_named(hint: Any) -> Iterator[type[Struct]]:
    if isinstance(hint, type) and issubclass(hint, Struct):
        yield hint
    for argument in get_args(hint):
        yield from _records_named(argument)


@cache
def _hints(record_type: type[Struct]) -> dict[str, Any]:
    return get_type_hints(record_type, include_extras=True)
