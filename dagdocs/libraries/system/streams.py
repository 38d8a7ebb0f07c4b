"""`open` and `io`. A stream is its content and a position, both of which follow the arms of a branch."""

import codecs
import io
import os
from collections.abc import Iterator

from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.gate import call_host, plain
from dagdocs.evaluator.limits import MAX_TEXT, check_size
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import Undecided, Unknown, Value
from dagdocs.libraries.kit import Model, delegated, each_of, exports, itself, nothing, send
from dagdocs.libraries.system import disk


def _state(vm: Machine, self: Instance) -> tuple[Value, int]:
    return plain(vm, self.attrs["_content"]), plain(vm, self.attrs["_position"])


def _read(vm: Machine, self: Instance, size: int | None = -1) -> Value:
    content, start = _state(vm, self)
    piece = content[start : None if size is None or size < 0 else start + size]
    vm.store(self.attrs, "_position", start + len(piece))
    return piece


def _read_line(vm: Machine, self: Instance) -> Value:
    content, start = _state(vm, self)
    end = content.find("\n" if isinstance(content, str) else b"\n", start)
    return _read(vm, self, end + 1 - start if end >= 0 else -1)


def _lines(vm: Machine, self: Instance) -> Iterator[Value]:
    content, _ = _state(vm, self)
    return iter(lambda: _read_line(vm, self), content[:0])


def _next(vm: Machine, self: Instance) -> Value:
    return call_host(vm, next, [_lines(vm, self)])


def _seek(vm: Machine, self: Instance, offset: int, whence: int = 0) -> int:
    content, position = _state(vm, self)
    position = {os.SEEK_SET: 0, os.SEEK_CUR: position, os.SEEK_END: len(content)}[whence] + offset
    vm.store(self.attrs, "_position", position)
    return position


def _write(vm: Machine, self: Instance, piece: Value) -> Value:
    try:
        (content, start), piece = _state(vm, self), plain(vm, piece)
    except Undecided as signal:
        vm.store(self.attrs, "_content", signal.unknown.derive())
        raise
    check_size(len(content) + len(piece), MAX_TEXT, "characters")
    vm.charge(len(content) // 10_000)
    vm.store(self.attrs, "_content", content[:start] + piece + content[start + len(piece) :])
    vm.store(self.attrs, "_position", start + len(piece))
    return len(piece)


def _write_lines(vm: Machine, self: Instance, lines: Value) -> None:
    _write(vm, self, send(vm, "", "join", lines))


_STREAM = Model(
    "IOBase",
    read=_read,
    readline=_read_line,
    readlines=lambda vm, self: list(_lines(vm, self)),
    seek=_seek,
    tell=lambda vm, self: self.attrs["_position"],
    getvalue=lambda vm, self: self.attrs["_content"],
    write=_write,
    writelines=_write_lines,
    __iter__=_lines,
    __next__=_next,
    __enter__=itself,
    **each_of("__exit__ close flush", nothing),
)


def _in_memory(name: str, empty: Value) -> Model:
    def initialise(vm: Machine, self: Instance, initial_value: Value = None, newline: Value = None) -> None:
        self.attrs.update(_content=empty if initial_value is None else initial_value, _position=0)

    return Model(name, _STREAM, __init__=initialise)


def open_file(
    vm: Machine, file: Value, mode: Value = "r", buffering: Value = -1, *args: Value, **options: Value
) -> Instance:
    mode = plain(vm, mode)
    if set(mode) & set("wax+"):
        disk.write(vm, file)
        return _STREAM.new(vm, name=file, _content=vm.unknown("the code writes this file", kind="runtime"), _position=0)
    content = disk.read(vm, file)
    if "b" not in mode:
        content = call_host(vm, _decode, [content, *plain(vm, args)], plain(vm, options))
    return _STREAM.new(vm, name=disk.path_text(vm, file), mode=mode, _content=content, _position=0)


def _decode(content: bytes, encoding: str | None = None, errors: str | None = None, newline: str | None = None) -> str:
    return io.TextIOWrapper(io.BytesIO(content), encoding or "utf-8", errors, newline).read()


def content_of(vm: Machine, source: Value) -> Value:
    """The text or bytes that a parser is given, directly or as a stream."""
    is_stream = isinstance(source, Instance) and not isinstance(source.payload, str | bytes)
    return plain(vm, send(vm, source, "read") if is_stream else source)


def emit(vm: Machine, stream: Value, function: Value, /, *args: Value, **kwargs: Value) -> None:
    """Write what a function returns."""
    if not isinstance(stream, Unknown):
        send(vm, stream, "write", call(vm, function, args, kwargs))


def _open_encoded(
    vm: Machine, filename: Value, mode: Value = "r", encoding: Value = None, errors: Value = None
) -> Value:
    return open_file(vm, filename, mode.replace("b", ""), -1, encoding, errors, "" if encoding else None)


MEMBERS = {
    **exports("builtins io", open=open_file),
    **exports("io", IOBase=_STREAM, StringIO=_in_memory("StringIO", ""), BytesIO=_in_memory("BytesIO", b"")),
    **exports("codecs", delegated(codecs, "BOM_UTF8"), open=_open_encoded),
}
