"""`configparser`."""

import configparser
from collections.abc import Iterable
from pathlib import PurePosixPath

from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.gate import TYPES, call_host, exception_type, plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native
from dagdocs.evaluator.values import MISSING, Undecided, Value
from dagdocs.libraries.kit import Model, PerFile, exports, give_up, nothing, send
from dagdocs.libraries.system import disk
from dagdocs.libraries.system.streams import content_of, open_file

_CHANGES = "__setitem__ add_section read_dict read_string remove_option remove_section set".split()
_MAKERS = PerFile(lambda vm: {})  # by instance; evaluated code could read an attribute


def _parser(vm: Machine, self: Instance) -> Value:
    """A real parser that has been through the same changes, which are kept as a list so that they follow branches."""
    transform = self.attrs.get("optionxform", self.cls.lookup("optionxform"))
    if transform not in (MISSING, TYPES[str]):
        give_up(vm, "this `optionxform`")
    changes = plain(vm, self.attrs["_changes"])

    def build() -> Value:
        parser = _MAKERS.of(vm)[self.serial]()
        if transform is not MISSING:
            parser.optionxform = str
        for name, args in changes:
            call_host(vm, {known: getattr(parser, known) for known in _CHANGES}[name], args)
        return parser

    return vm.once((self.serial, repr(changes)), build)


def _change(name: str) -> Value:
    def run(vm: Machine, self: Instance, /, *args: Value) -> None:
        send(vm, self.attrs["_changes"], "append", (name, args))

    return run


def _read_ini(vm: Machine, self: Instance, filenames: Value, encoding: Value = None) -> Value:
    try:
        paths = plain(vm, filenames)
        found = [p for p in ([paths] if isinstance(paths, str | PurePosixPath) else paths) if disk.is_file(vm, p)]
        texts = [content_of(vm, open_file(vm, path, encoding=encoding)) for path in found]
        if not found:
            disk.read(vm, paths)  # a deployment may well have it
    except Undecided as signal:
        _change("read_string")(vm, self, signal.unknown)
        raise
    for text in texts:
        _change("read_string")(vm, self, text)
    return found


def _query(name: str) -> Value:
    def run(vm: Machine, self: Instance, /, *args: Value, **kwargs: Value) -> Value:
        parser, section = _parser(vm, self.attrs.get("parser", self)), self.attrs.get("name")
        method = getattr(parser if section is None else parser[section], name)
        return call_host(vm, lambda *a, **k: _as_data(method(*a, **k)), plain(vm, args), plain(vm, kwargs))

    return run


def _as_data(result: Value) -> Value:
    if isinstance(result, configparser.SectionProxy):
        return dict(result)
    if isinstance(result, str) or not isinstance(result, Iterable):
        return result
    return (tuple if type(result) is tuple else list)(map(_as_data, result))


def _section(vm: Machine, self: Instance, name: Value) -> Instance:
    call_host(vm, _parser(vm, self).__getitem__, [plain(vm, name)])
    return _SECTION.new(vm, parser=self, name=name)


_QUERIES = {
    name: _query(name)
    for name in "__contains__ __iter__ __len__ get getboolean getfloat getint items keys values".split()
}
_SECTION = Model(
    "SectionProxy",
    __getitem__=_query("__getitem__"),
    __setitem__=lambda vm, self, key, value: send(vm, self.attrs["parser"], "set", self.attrs["name"], key, value),
    **_QUERIES,
)
_INTERPOLATIONS = {
    host.__name__: host for host in (configparser.BasicInterpolation, configparser.ExtendedInterpolation)
}


def _parser_model(host: type[configparser.RawConfigParser]) -> Model:
    def new(vm: Machine, cls: Value, /, *args: Value, **options: Value) -> Instance:
        args, options = plain(vm, args), plain(vm, options)
        if style := options.get("interpolation"):
            options["interpolation"] = _INTERPOLATIONS[style]()
        instance = Instance(vm, cls)
        instance.attrs["_changes"] = []
        _MAKERS.of(vm)[instance.serial] = lambda: host(*args, **options)
        return instance

    return Model(
        host.__name__,
        __new__=Native(new, "__new__"),
        __getitem__=_section,
        read=_read_ini,
        read_file=lambda vm, self, f: _change("read_string")(vm, self, send(vm, f, "read")),
        write=nothing,
        **_QUERIES,
        **{name: _query(name) for name in ("has_option", "has_section", "options", "sections")},
        **{name: _change(name) for name in _CHANGES},
    )


_ERRORS = "Error MissingSectionHeaderError NoOptionError NoSectionError ParsingError".split()

MEMBERS = exports(
    "configparser",
    {name: exception_type(getattr(configparser, name)) for name in _ERRORS}
    | {name: lambda vm, _name=name: _name for name in _INTERPOLATIONS},
    ConfigParser=_parser_model(configparser.ConfigParser),
    RawConfigParser=_parser_model(configparser.RawConfigParser),
)
