"""PyYAML. Every loader is the safe one, and a value with any other tag is unknown."""

from __future__ import annotations

import posixpath
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.gate import ATOMS, exception_type, pure, rebuilt
from dagdocs.evaluator.limits import MAX_ITEMS, check_size
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Native, call
from dagdocs.evaluator.values import Set, Value
from dagdocs.libraries.kit import Model, each_of, exports, give_up, itself, nothing
from dagdocs.libraries.system.streams import content_of, emit
from dagdocs.libraries.times import standard  # noqa: F401  (documents hold dates)

_STANDARD_TAGS = "tag:yaml.org,2002:"


class _Tagged(NamedTuple):
    tag: str


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    pass


_Loader.add_constructor(None, lambda loader, node: _Tagged(node.tag))


def expanded_size(node: yaml.Node, sizes: dict[int, int]) -> int:
    """How many nodes there would be if each alias were written out."""
    if isinstance(node, yaml.ScalarNode):
        return 1
    if id(node) not in sizes:
        sizes[id(node)] = MAX_ITEMS  # what a node that holds itself counts as
        children = node.value if isinstance(node, yaml.SequenceNode) else [part for pair in node.value for part in pair]
        sizes[id(node)] = 1 + sum(expanded_size(child, sizes) for child in children)
        check_size(sizes[id(node)], MAX_ITEMS, "items")
    return sizes[id(node)]


@lru_cache(512)
def _parse(content: str | bytes, single: bool, typed: bool) -> list[Any]:
    loader = _Loader(content) if typed else yaml.BaseLoader(content)
    try:
        nodes = (
            [loader.get_single_node()]
            if single
            else list(iter(lambda: loader.check_node() and loader.get_node(), False))
        )
        check_size(sum(expanded_size(node, {}) for node in nodes if node), MAX_ITEMS, "items")
        return [node and loader.construct_document(node) for node in nodes]
    finally:
        loader.dispose()


def _copy(vm: Machine, value: Value, copies: dict[int, Value]) -> Value:
    kind = type(value)
    if kind in ATOMS:
        return value
    if id(value) in copies:
        return copies[id(value)]
    if kind is _Tagged:
        copy: Value = vm.unknown(f"dagdocs does not model the YAML tag `{value.tag[:40]}`")
    elif kind is dict:
        copy = {_copy(vm, key, copies): _copy(vm, item, copies) for key, item in value.items()}
    elif kind in (list, tuple, set):
        copy = (Set if kind is set else kind)(_copy(vm, item, copies) for item in value)
    else:
        copy = value
    copies[id(value)] = copy
    return copy


def documents(vm: Machine, stream: Value, *, single: bool = True, typed: bool = True) -> list[Value]:
    """A stream's documents, as copies that the evaluated code may change."""
    content = content_of(vm, stream)
    if not isinstance(content, str | bytes):
        give_up(vm, "YAML that comes from neither text nor a file")
    try:
        parsed = _parse(content, single, typed)
    except yaml.MarkedYAMLError as error:
        raise Raised(vm.site, type(error), _with_place(error, stream)) from None
    except (yaml.YAMLError, ValueError) as error:
        raise rebuilt(vm, error, []) from None
    return [_copy(vm, document, {}) for document in parsed]


def _with_place(error: yaml.MarkedYAMLError, stream: Value) -> str:
    """The problem and its place on one line, since a finding keeps only the first."""
    if error.problem_mark is None:
        return str(error)
    path = stream.attrs.get("name") if isinstance(stream, Instance) else None
    name = posixpath.basename(path) if isinstance(path, str) else "the YAML"
    return f"{error.problem}, in line {error.problem_mark.line + 1} of {name}"


def _changes(vm: Machine) -> list[str]:
    """The ways in which the evaluated code has changed how ordinary YAML is read."""
    return vm.once(_changes, list)


def _load(vm: Machine, stream: Value, Loader: Value = None, single: bool = True) -> list[Value]:
    if _changes(vm):
        give_up(vm, _changes(vm)[0])
    untyped = isinstance(Loader, Class) and _BASE_LOADER.of(vm) in Loader.mro
    return documents(vm, stream, single=single, typed=not untyped)


def _add_constructor(vm: Machine, tag: Value, *args: Value, **kwargs: Value) -> None:
    """Note a constructor. One for plain mappings changes no value: it keeps order, or refuses repeated keys."""
    name = tag.removeprefix(_STANDARD_TAGS) if type(tag) is str else tag
    if type(name) is str and name in ("bool", "float", "int", "null", "seq", "str", "timestamp"):
        _changes(vm).append("a YAML constructor for a standard type")


def _add_resolver(vm: Machine, /, *args: Value, **kwargs: Value) -> None:
    _changes(vm).append("an implicit YAML resolver")


_HOOKS = {
    "add_constructor": _add_constructor,
    "add_implicit_resolver": _add_resolver,
    **each_of("add_multi_constructor add_representer add_multi_representer", nothing),
}
_CLASS_HOOKS: dict[str, Value] = {name: Native(hook, name) for name, hook in _HOOKS.items()}
_BASE_LOADER = Model("BaseLoader", **_CLASS_HOOKS)
_LOADER = Model("Loader", **_CLASS_HOOKS)


def _dumper(function: Any) -> Value:
    def dump(vm: Machine, data: Value, stream: Value = None, **options: Value) -> Value:
        if "Dumper" in options:
            give_up(vm, "a choice of YAML dumper")
        text = call(vm, pure(function), [data], options)
        if type(text) is str and "!!python/" in text:
            text = vm.unknown("dagdocs does not model how YAML writes Python's objects")
        return text if stream is None else emit(vm, stream, Native(itself), text)

    return dump


MEMBERS = {
    **exports(
        "yaml yaml.loader yaml.cyaml oyaml",
        each_of("Loader SafeLoader FullLoader UnsafeLoader CLoader CSafeLoader CFullLoader CUnsafeLoader", _LOADER)
        | each_of("BaseLoader CBaseLoader", _BASE_LOADER),
    ),
    **exports(
        "yaml oyaml",
        _HOOKS
        | each_of("load safe_load full_load unsafe_load", lambda vm, stream, Loader=None: _load(vm, stream, Loader)[0])
        | each_of(
            "load_all safe_load_all full_load_all unsafe_load_all",
            lambda vm, stream, Loader=None: iter(_load(vm, stream, Loader, single=False)),
        )
        | {name: _dumper(getattr(yaml, name)) for name in ("dump", "safe_dump", "dump_all", "safe_dump_all")},
    ),
    **exports("yaml yaml.error", YAMLError=exception_type(yaml.YAMLError)),
}
