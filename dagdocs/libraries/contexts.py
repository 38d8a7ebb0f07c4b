"""`contextlib`."""

from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.containers import sure
from dagdocs.evaluator.exceptions import catches, enter, leave
from dagdocs.evaluator.generators import Generator
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Args, Keywords, Native, call
from dagdocs.evaluator.values import MISSING, Value
from dagdocs.libraries.functions import Partial, Wrapper
from dagdocs.libraries.kit import Model, each_of, exports, give_up, itself, nothing, send


def _thrown(vm: Machine, exception: Value) -> Raised | None:
    return None if exception is None else Raised(vm.site, exception)


class _Within(Wrapper):
    """A function that a context manager decorates."""

    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        manager = send(vm, self.attrs["manager"], "_recreate_cm")
        enter(vm, manager)
        try:
            result = call(vm, self.func, args, kwargs)
        except Raised as error:
            if leave(vm, manager, error):
                return None
            raise
        leave(vm, manager, None)
        return result


_DECORATOR = Model(
    "ContextDecorator", whole=True, _recreate_cm=itself, __call__=lambda vm, self, func: _Within(func, manager=self)
)


def _start(vm: Machine, self: Instance) -> Value:
    generator = self.attrs["gen"] = call(vm, self.attrs["make"])
    if not isinstance(generator, Generator):
        give_up(vm, "a context manager that is not made from a generator")
    if (value := generator.resume(None)) is MISSING:
        raise vm.error(RuntimeError, "generator didn't yield")
    return sure(value)


def _finish(vm: Machine, self: Instance, kind: Value, exception: Value, traceback: Value) -> bool:
    error = _thrown(vm, exception)
    try:
        while self.attrs["gen"].resume(error) is not MISSING:  # each arm of an unknown branch may yield
            error = None
    except Raised as raised:
        if raised.value is not exception:
            raise
        return False
    return exception is not None


_FROM_GENERATOR: Model = Model(
    "GeneratorContextManager",
    _DECORATOR,
    __enter__=Native(_start, "__enter__", binds=True, effects=True),
    __exit__=_finish,
    _recreate_cm=lambda vm, self: _FROM_GENERATOR.new(vm, make=self.attrs["make"]),
)


class _ManagerMaker(Wrapper):
    def invoke(self, vm: Machine, args: Args, kwargs: Keywords) -> Value:
        return _FROM_GENERATOR.new(vm, make=Partial(self.func, args, kwargs))


def _push(vm: Machine, self: Instance, exit: Value) -> None:
    vm.touch(self.attrs["exits"])
    self.attrs["exits"].append(exit)


def _enter_context(vm: Machine, self: Instance, manager: Value) -> Value:
    value = enter(vm, manager)
    _push(vm, self, manager)
    return value


def _callback(vm: Machine, self: Instance, function: Value, /, *args: Value, **kwargs: Value) -> Value:
    _push(vm, self, _CALLBACK.new(vm, function=Partial(function, args, kwargs)))
    return function


def _unwind(vm: Machine, self: Instance, kind: Value = None, exception: Value = None, traceback: Value = None) -> bool:
    error, exits = _thrown(vm, exception), self.attrs["exits"]
    vm.store(self.attrs, "exits", [])
    for manager in reversed(exits):
        error = None if leave(vm, sure(manager), error) else error
    return error is None


_CALLBACK = Model("callback", __exit__=lambda vm, self, *_: nothing(vm, call(vm, self.attrs["function"])))
_EXIT_STACK = Model(
    "ExitStack",
    __init__=lambda vm, self: self.attrs.update(exits=[]),
    __enter__=itself,
    __exit__=_unwind,
    close=_unwind,
    enter_context=_enter_context,
    callback=_callback,
)
_SUPPRESS = Model(
    "suppress",
    __init__=lambda vm, self, *kinds: self.attrs.update(kinds=kinds),
    __enter__=nothing,
    __exit__=lambda vm, self, _, value, __: (
        (e := _thrown(vm, value)) is not None and catches(vm, self.attrs["kinds"], e)
    ),
)
_NULL = Model(
    "nullcontext",
    __init__=lambda vm, self, enter_result=None: self.attrs.update(enter_result=enter_result),
    __enter__=lambda vm, self: self.attrs["enter_result"],
    __exit__=nothing,
)

MEMBERS = exports(
    "contextlib",
    each_of("aclosing closing nullcontext redirect_stderr redirect_stdout", _NULL)
    | each_of("asynccontextmanager contextmanager", lambda vm, function: _ManagerMaker(function)),
    AbstractContextManager=Model("AbstractContextManager", whole=True, __enter__=itself, __exit__=nothing),
    ContextDecorator=_DECORATOR,
    ExitStack=_EXIT_STACK,
    suppress=_SUPPRESS,
)
