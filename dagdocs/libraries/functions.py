"""`functools`."""

from __future__ import annotations

from functools import cmp_to_key

from dagdocs.evaluator.attributes import find_attribute, is_instance, set_attribute
from dagdocs.evaluator.builtin_types import callback
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.containers import iterate, sure
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.gate import allow, plain
from dagdocs.evaluator.loops import guarded
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args, Keywords, Method, Native, Object, StaticMethod, call
from dagdocs.evaluator.operators import negate
from dagdocs.evaluator.unseen_decorators import UnseenWrapper
from dagdocs.evaluator.values import MISSING, Maybe, Namespace, Unknown, Value, join
from dagdocs.libraries.kit import decided, exports, give_up, send

_COPIED = ("__module__", "__name__", "__qualname__", "__doc__")


class Wrapper(Object):
    """A callable that stands before `func`, and has attributes of its own."""

    def __init__(self, func: Value, **attrs: Value) -> None:
        super().__init__()
        self.func = func
        self.name = getattr(func, "name", "function")
        self.attrs = Namespace(attrs)

    def attribute(self, vm: Machine, name: str) -> Value:
        if name in self.attrs:
            return self.attrs[name]
        return self.func if name == "__wrapped__" else find_attribute(vm, self.func, name)

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        vm.store(self.attrs, name, value)

    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        return self if instance is MISSING else Method(self, instance)


class Partial(Wrapper):
    def __init__(self, func: Value, args: Args, keywords: Keywords) -> None:
        super().__init__(func, args=tuple(args), keywords=keywords)
        self.attrs["func"] = func

    def attribute(self, vm: Machine, name: str) -> Value:
        return self.attrs.get(name, None if name == "__doc__" else MISSING)

    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        return self

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        return call(vm, self.func, [*self.attrs["args"], *args], self.attrs["keywords"] | kwargs)


class _PartialMethod(Partial):
    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        args = [instance, *self.attrs["args"]]
        return self if instance is MISSING else Partial(self.func, args, self.attrs["keywords"])


class _Cached(Wrapper):
    """A cached function. It does cache, since a cached factory gives the same task to each caller."""

    def __init__(self, func: Value) -> None:
        super().__init__(func, cache_clear=Native(self._clear, "cache_clear"))
        self.results: dict[Value, Value] = {}

    def _clear(self, vm: Machine) -> None:
        vm.touch(self.results)
        self.results.clear()

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        key = (tuple(args), tuple(kwargs.items()))
        try:
            result = self.results.get(key, MISSING)
        except TypeError as error:
            raise vm.error(TypeError, str(error)) from None
        if result is MISSING or type(result) is Maybe:
            vm.store(self.results, key, result := call(vm, self.func, args, kwargs))
        return result


def _cache(vm: Machine, maxsize: Value = None, typed: Value = False) -> Value:
    if isinstance(maxsize, Object):
        return _Cached(maxsize)
    return Native(lambda vm, function: _Cached(function), "lru_cache")


class CachedProperty(Wrapper):
    def bound_to(self, vm: Machine, instance: Value, owner: Value) -> Value:
        if not isinstance(instance, Instance):
            return self
        vm.store(instance.attrs, self.name, value := call(vm, self.func, [instance]))
        return value


class _Dispatcher(Wrapper):
    def __init__(self, func: Value, position: int) -> None:
        super().__init__(func, register=Native(self._register, "register", effects=True))
        self.position = position
        self.cases: list[tuple[Value, Value]] = []

    def _register(self, vm: Machine, cls: Value, func: Value = MISSING) -> Value:
        if isinstance(cls, Function):
            hints = [arg.annotation for arg in cls.node.args.args if arg.annotation]
            cls, func = vm.evaluate(hints[0], cls.scope), cls
        if func is MISSING:
            return Native(lambda vm, func: self._register(vm, cls, func), "register", effects=True)
        self.cases.append((cls, func))
        return func

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        return call(vm, call(vm, Native(self._choose, self.name, effects=True), [args[self.position]]), args, kwargs)

    def _choose(self, vm: Machine, value: Value) -> Value:
        fitting = [case for case in self.cases if decided(vm, is_instance(vm, value, case[0]))]
        return max(fitting, key=lambda case: len(getattr(case[0], "mro", ())))[1] if fitting else self.func


def innermost(callee: Value) -> tuple[Value, int]:
    """What `inspect.signature` would describe, and how many of its parameters are already given."""
    given = 0
    for _ in range(100):  # `__wrapped__` can lead in a circle
        if isinstance(callee, Function | Wrapper) and "__wrapped__" in callee.attrs:
            callee = callee.attrs["__wrapped__"]
        elif isinstance(callee, Wrapper):
            callee, given = callee.func, given + (len(callee.attrs["args"]) if isinstance(callee, Partial) else 0)
        elif isinstance(callee, Method | UnseenWrapper | StaticMethod):
            callee, given = callee.function, given + isinstance(callee, Method)
        elif isinstance(callee, Class):
            callee, given = callee.lookup("__init__"), given + 1
        elif isinstance(callee, Instance):
            callee = callee.attrs.get("__wrapped__") or callee.special("__call__")
        else:
            break
    return callee, given


def update_wrapper(vm: Machine, wrapper: Value, wrapped: Value, *args: Value, **kwargs: Value) -> Value:
    own = wrapped.attrs if isinstance(wrapped, Function) else {}
    copied = {name: find_attribute(vm, wrapped, name) for name in _COPIED} | own | {"__wrapped__": wrapped}
    for name, value in copied.items():
        if value is not MISSING:
            set_attribute(vm, wrapper, name, value)
    return wrapper


def _reduce(vm: Machine, function: Value, iterable: Value, initial: Value = MISSING) -> Value:
    total = initial
    for item in iterate(vm, iterable):
        vm.charge(1)
        if total is MISSING:
            total = join([sure(item), item.derive()], item.cause) if type(item) is Maybe else item
        elif type(item) is Maybe:
            results = guarded(vm, item, (call(vm, function, args) for args in [(total, item.value)]))
            total = Unknown(item.cause) if item.repeated else join([total, *map(sure, results)], item.cause)
        else:
            total = call(vm, function, [total, item])
    if total is MISSING:
        raise vm.error(TypeError, "reduce() of empty iterable with no initial value")
    return total


def _total_ordering(vm: Machine, cls: Class) -> Class:
    """Derive the missing comparisons from `==` and from `<` or `>`."""

    def derived(root: str, inverted: bool, or_equal: bool) -> Native:
        def compare(vm: Machine, self: Value, other: Value) -> Value:
            if (answer := send(vm, self, root, other)) is NotImplemented:
                return answer
            if self == other:
                return or_equal
            return negate(vm, answer) if inverted else answer

        return Native(compare, binds=True)

    defined = [name for name in ("lt", "gt", "le", "ge") if cls.lookup(f"__{name}__") is not MISSING]
    if not defined:
        give_up(vm, "an order that comes from a library's class")
    for name in {"lt", "gt", "le", "ge"} - {*defined}:
        cls.members[f"__{name}__"] = derived(f"__{defined[0]}__", name[0] != defined[0][0], name[1] == "e")
    return cls


def _key_maker(vm: Machine, mycmp: Value) -> Native:
    key = cmp_to_key(lambda a, b: plain(vm, callback(vm, mycmp)(a, b)))
    return Native(lambda vm, value: key(value), "key")


allow(type(cmp_to_key(max)), make=None)

MEMBERS = {
    **exports(
        "functools",
        cache=_cache,
        lru_cache=_cache,
        cmp_to_key=_key_maker,
        partial=lambda vm, func, /, *args, **keywords: Partial(func, args, keywords),
        partialmethod=lambda vm, func, /, *args, **keywords: _PartialMethod(func, args, keywords),
        reduce=Native(_reduce, "reduce", effects=True),
        singledispatch=lambda vm, func: _Dispatcher(func, 0),
        singledispatchmethod=lambda vm, func: _Dispatcher(func, 1),
        total_ordering=_total_ordering,
        update_wrapper=update_wrapper,
        wraps=lambda vm, wrapped, *_, **__: Native(lambda vm, wrapper: update_wrapper(vm, wrapper, wrapped), "wraps"),
    ),
    **exports("functools cached_property", cached_property=lambda vm, func: CachedProperty(func)),
}
