"""`inspect`: the call stack, signatures and members."""

from __future__ import annotations

import inspect
from collections.abc import Callable

from dagdocs.evaluator.attributes import find_attribute, get_attribute
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.containers import any_items, certain, get_item
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.gate import TYPES, pure
from dagdocs.evaluator.machine import Frame, Machine
from dagdocs.evaluator.objects import Method, Native, call
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.strings import with_holes
from dagdocs.evaluator.values import Undecided, Unknown, Value
from dagdocs.libraries.kit import Model, decided, each_of, exports, give_up, marker

_FRAME, _CODE = Model("frame"), Model("code")
_FRAME_INFO = Model("FrameInfo", TYPES[tuple])
_EMPTY = marker("_empty")
_KIND_NAMES = "POSITIONAL_ONLY POSITIONAL_OR_KEYWORD VAR_POSITIONAL KEYWORD_ONLY VAR_KEYWORD".split()
_KINDS: dict[str, Value] = {name: kind for kind, name in enumerate(_KIND_NAMES)}
_PARAMETER = Model("Parameter", empty=_EMPTY, **_KINDS)
_SIGNATURE = Model("Signature", empty=_EMPTY)


def _module_of_file(vm: Machine, file: str) -> Module:
    modules = [vm.importer.main, *vm.importer.modules.values()]
    found = next((module for module in modules if isinstance(module, Module) and module.file == file), None)
    return found or give_up(vm, "the module of this code")


def _outside(vm: Machine) -> Unknown:
    return vm.unknown("the code that imports the file is not known", kind="runtime")


def _frame(vm: Machine, frame: Frame | None) -> Value:
    if frame is None or frame.caller is None:  # the first is the machine's own
        return _outside(vm)
    code = _CODE.new(vm, co_filename=vm.files.absolute(frame.file))
    names = _module_of_file(vm, frame.file).all_names()
    return _FRAME.new(vm, f_code=code, f_lineno=frame.line, f_globals=names, f_back=_frame(vm, frame.caller))


def _get_frame(vm: Machine, depth: int = 0) -> Value:
    frame = _frame(vm, vm.frame)
    for _ in range(min(depth, vm.frame.depth)):
        frame = get_attribute(vm, frame, "f_back")
    return frame


def _frame_info(vm: Machine, frame: Value) -> Instance:
    file, line = certain(vm, frame).attrs["f_code"].attrs["co_filename"], frame.attrs["f_lineno"]
    info = _FRAME_INFO.new(vm, frame=frame, filename=file, lineno=line)
    info.payload = (frame, file, line, *(vm.unknown("dagdocs does not model all of a frame") for _ in range(3)))
    return info


def _stack(vm: Machine, context: Value = 1) -> list[Value]:
    frames, frame = [], _get_frame(vm)
    while isinstance(frame, Instance):
        frames.append(_frame_info(vm, frame))
        frame = frame.attrs["f_back"]
    return [*frames, any_items(vm, frame)]


def _get_module(vm: Machine, value: Value) -> Module:
    if isinstance(certain(vm, value), Module):
        return value  # type: ignore[no-any-return]
    if _FRAME.made(vm, value):
        return _module_of_file(vm, vm.files.locate(vm, value.attrs["f_code"].attrs["co_filename"]))
    name = get_attribute(vm, value, "__module__")
    return _get_module(vm, get_item(vm, vm.external("sys.modules"), name))


def _signature(vm: Machine, target: Value) -> Instance:
    bound = isinstance(target, Class | Method)
    function: Value = target.lookup("__init__") if isinstance(target, Class) else getattr(target, "function", target)
    while isinstance(function, Function) and "__wrapped__" in function.attrs:
        function = function.attrs["__wrapped__"]
    if not isinstance(certain(vm, function), Function):
        give_up(vm, "the signature of a library's callable")
    args = function.node.args
    groups = [args.posonlyargs, args.args, [args.vararg], args.kwonlyargs, [args.kwarg]]
    named = [(arg.arg, kind) for kind, group in enumerate(groups) for arg in group if arg][bound:]
    made = {n: _PARAMETER.new(vm, name=n, kind=kind, default=function.defaults.get(n, _EMPTY)) for n, kind in named}
    return _SIGNATURE.new(vm, parameters=made)


def _members(vm: Machine, target: Value, predicate: Value = None) -> list[Value]:
    names = certain(vm, call(vm, vm.external("builtins.dir"), [target]))
    pairs = [(name, get_attribute(vm, target, name)) for name in names]
    answers = [True if predicate is None else call(vm, predicate, [value]) for _, value in pairs]
    return [
        vm.maybe(pair, answer.cause) if isinstance(answer, Unknown) else pair
        for pair, answer in zip(pairs, answers, strict=True)
        if isinstance(answer, Unknown) or decided(vm, answer)
    ]


def _is(*kinds: type) -> Callable[..., Value]:
    def check(vm: Machine, value: Value) -> bool:
        if isinstance(value, Unknown):
            raise Undecided(value)
        return isinstance(value, kinds) or (type(value) is Native and give_up(vm, "the kind of a library's callable"))

    return check


def _get_doc(vm: Machine, value: Value) -> Value:
    text = find_attribute(vm, value, "__doc__", None)
    return None if text is None else call(vm, pure(inspect.cleandoc), [text])


MEMBERS = {
    **exports("sys", _getframe=_get_frame),
    **exports(
        "inspect",
        each_of("getfile getsourcefile", lambda vm, value: vm.files.absolute(_get_module(vm, value).file)),
        currentframe=_get_frame,
        stack=_stack,
        getframeinfo=_frame_info,
        getmodule=_get_module,
        getmembers=_members,
        signature=_signature,
        Parameter=_PARAMETER,
        Signature=_SIGNATURE,
        _empty=_EMPTY,
        isclass=_is(Class),
        isfunction=_is(Function),
        ismethod=_is(Method),
        ismodule=_is(Module),
        isroutine=_is(Function, Method),
        cleandoc=with_holes(inspect.cleandoc),
        getdoc=_get_doc,
    ),
}
