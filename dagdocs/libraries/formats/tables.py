"""TOML and CSV."""

import csv
import tomllib
from collections.abc import Iterator

from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.containers import items_of
from dagdocs.evaluator.gate import call_host, exception_type, plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native
from dagdocs.evaluator.values import Value
from dagdocs.libraries.kit import Model, delegated, each_of, exports, give_up, nothing
from dagdocs.libraries.system import disk
from dagdocs.libraries.system.streams import content_of
from dagdocs.libraries.times import standard  # noqa: F401  (TOML holds dates)


def _toml_text(vm: Machine, source: Value) -> Value:
    content = content_of(vm, source)
    return call_host(vm, tomllib.loads, [content.decode() if isinstance(content, bytes) else content])


def _toml_file(vm: Machine, source: Value) -> Value:
    return _toml_text(vm, source if isinstance(source, Instance) else disk.read(vm, source))


def _csv_rows(vm: Machine, lines: Value, /, *args: Value, **options: Value) -> Iterator[Value]:
    rows: Iterator[Value] = call_host(vm, csv.reader, plain(vm, [items_of(vm, lines), *args]), plain(vm, options))
    return rows


def _start_csv(vm: Machine, self: Instance, f: Value, *args: Value, **options: Value) -> Value:
    def read(*args: Value, **options: Value) -> Value:
        reader = csv.DictReader(*args, **options)
        return reader.fieldnames, list(reader)

    names, rows = call_host(vm, read, plain(vm, [items_of(vm, f), *args]), plain(vm, options))
    self.attrs.update(fieldnames=names, _names=names, _rows=iter(rows))
    return self


def _csv_records(vm: Machine, self: Instance) -> Value:
    if self.attrs["fieldnames"] is not self.attrs["_names"]:
        give_up(vm, "a change to the field names of a CSV reader")
    return self.attrs["_rows"]


_DICT_READER = Model(
    "DictReader",
    __new__=Native(lambda vm, cls, /, *args, **options: _start_csv(vm, Instance(vm, cls), *args, **options)),
    __iter__=_csv_records,
    __next__=lambda vm, self: call_host(vm, next, [_csv_records(vm, self)]),
)


MEMBERS = {
    **exports(
        "toml tomli tomllib tomlkit",
        each_of("loads parse", _toml_text)
        | each_of("TOMLDecodeError TomlDecodeError", exception_type(tomllib.TOMLDecodeError)),
        load=_toml_file,
    ),
    **exports(
        "csv",
        delegated(csv, "QUOTE_ALL QUOTE_MINIMAL QUOTE_NONE QUOTE_NONNUMERIC"),
        reader=_csv_rows,
        DictReader=_DICT_READER,
        field_size_limit=nothing,
    ),
}
