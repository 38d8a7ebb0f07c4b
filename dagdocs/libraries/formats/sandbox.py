"""Renders a template in Jinja's sandbox. It sees copies of plain data, and all else through the evaluator's gate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from types import CodeType
from typing import Any

import jinja2
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from dagdocs.evaluator.attributes import find_attribute
from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.containers import get_item, items_of, length
from dagdocs.evaluator.gate import ATOMS, HostType, admit, is_raised, plain
from dagdocs.evaluator.limits import timed
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.operators import SYMBOLS, binary
from dagdocs.evaluator.strings import to_text
from dagdocs.evaluator.values import MISSING, Undecided, Unknown, Value
from dagdocs.libraries.kit import decided, give_up, send

_OPTIONS = """block_end_string block_start_string comment_end_string comment_start_string keep_trailing_newline
line_comment_prefix line_statement_prefix lstrip_blocks newline_sequence trim_blocks variable_end_string
variable_start_string""".split()
_HANDLED = {*_OPTIONS, *"auto_reload autoescape cache_size extensions filters globals loader tests undefined".split()}
_EXTENSIONS = {"jinja2.ext.do", "jinja2.ext.loopcontrols"}
_OPERATIONS = {symbol: name for name, symbol in SYMBOLS.items()}


class _Guest:
    """A value of the evaluated code."""

    def __init__(self, vm: Machine, value: Value) -> None:
        self._vm = vm
        self._value = value

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        named = {name: _inward(value) for name, value in kwargs.items()}
        return _outward(self._vm, call(self._vm, self._value, _inward(args), named))

    def __iter__(self) -> Iterator[Any]:
        yield from _outward(self._vm, items_of(self._vm, self._value))

    def __len__(self) -> int:
        return int(length(self._vm, self._value))

    def __bool__(self) -> bool:
        return decided(self._vm, self._value)

    def __str__(self) -> str:
        return str(to_text(self._vm, self._value, "s"))

    def __repr__(self) -> str:
        return str(to_text(self._vm, self._value, "r"))

    def __eq__(self, other: object) -> bool:
        return bool(self._value == _inward(other))

    def __hash__(self) -> int:
        return hash(self._value)


def _outward(vm: Machine, value: Value) -> Any:
    vm.charge(1)
    if isinstance(value, Unknown):
        raise Undecided(value)
    if isinstance(unwrap(value), dict):
        return {_outward(vm, key): _outward(vm, item) for key, item in unwrap(value).items()}
    if type(value) in (list, tuple):
        return type(value)(_outward(vm, item) for item in value)
    return value if type(value) in ATOMS else _Guest(vm, value)


def _inward(value: Any) -> Value:
    if isinstance(value, _Guest):
        return value._value
    if type(value) is dict:
        return {_inward(key): _inward(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_inward, value))
    if type(value) in ATOMS:
        return value
    raise TypeError("a template hands one of Jinja's own objects to the code")


class _Context(Context):
    def resolve_or_missing(self, key: str) -> Any:
        """An unknown matters only to a template that names it."""
        value = super().resolve_or_missing(key)
        return _outward(value._vm, value._value) if isinstance(value, _Guest) else value


class _Sandbox(SandboxedEnvironment):
    context_class = _Context
    intercepted_binops = frozenset({"*", "**"})
    vm: Machine
    syntax: str  # all of its set-up on which the code of a template depends

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return _outward(self.vm, binary(self.vm, _OPERATIONS[operator], _inward(left), _inward(right)))

    def getattr(self, obj: Any, attribute: str) -> Any:
        if not isinstance(obj, _Guest):
            return super().getattr(obj, attribute)
        found = find_attribute(self.vm, obj._value, attribute)
        return self.undefined(name=attribute) if found is MISSING else _outward(self.vm, found)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if not isinstance(obj, _Guest):
            return super().getitem(obj, argument)
        try:
            with self.vm.trying():
                return _outward(self.vm, get_item(self.vm, obj._value, _inward(argument)))
        except Raised as error:
            if is_raised(error, LookupError) or is_raised(error, TypeError):
                return self.getattr(obj, str(argument))
            raise


def _environment(vm: Machine, settings: Mapping[str, Value]) -> _Sandbox:
    extensions = plain(vm, settings.get("extensions", ()))
    undefined = settings.get("undefined")
    if (
        settings.keys() - _HANDLED
        or not _EXTENSIONS.issuperset(extensions)
        or not isinstance(undefined, HostType | None)
    ):
        give_up(vm, "this set-up of Jinja")
    escape = plain(vm, settings.get("autoescape", False))
    options = {name: plain(vm, settings[name]) for name in _OPTIONS if name in settings}
    sandbox = _Sandbox(
        **options,
        extensions=extensions,
        undefined=getattr(jinja2, undefined.name if undefined else "Undefined"),
        autoescape=jinja2.select_autoescape(*escape[0], **escape[1]) if isinstance(escape, tuple) else bool(escape),
        loader=jinja2.FunctionLoader(lambda name: plain(vm, send(vm, settings["loader"], "_source", name))),
        optimized=False,
    )
    sandbox.vm = vm
    sandbox.filters["random"] = sandbox.globals["lipsum"] = lambda *_, **__: give_up(vm, "random text")
    sandbox.filters |= _outward(vm, settings["filters"])
    sandbox.tests |= _outward(vm, settings["tests"])
    sandbox.syntax = repr((options, extensions, escape, [*sandbox.filters], [*sandbox.tests]))
    return sandbox


@lru_cache(256)
def _code_of(syntax: str, source: str, name: str | None) -> list[CodeType]:
    """Keeps a template's code once a sandbox has compiled it."""
    return []


@timed
def _render(sandbox: _Sandbox, source: str, name: str | None, context: dict[str, _Guest]) -> str:
    code = _code_of(sandbox.syntax, source, name)
    if not code:
        code.append(sandbox.compile(source, name))
    return sandbox.template_class.from_code(sandbox, code[0], sandbox.globals).render(context)


def render(vm: Machine, settings: Mapping[str, Value], source: str, name: Value, context: Mapping[str, Value]) -> Value:
    """A failure may be the sandbox's doing, so it is never a certain error."""
    sandbox = _environment(vm, settings)
    try:
        return admit(vm, _render(sandbox, source, name, {plain(vm, k): _Guest(vm, v) for k, v in context.items()}))
    except jinja2.TemplateError as error:
        unknown = vm.unknown("a template does not render in Jinja's sandbox")
        if not vm.catching or isinstance(error, jinja2.exceptions.SecurityError):
            return unknown
        raise vm.error(type(error), "the template does not render", unknown.cause) from None
