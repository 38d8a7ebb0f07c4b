"""Environment variables. They come from the settings and from the evaluated code, never from this process."""

import re

from dagdocs.evaluator.containers import any_items, entries_of, make_dict, sure
from dagdocs.evaluator.gate import plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.strings import concatenate, to_text
from dagdocs.evaluator.values import MISSING, Maybe, Unknown, Value, join
from dagdocs.libraries.kit import Model, PerFile, send


def getenv(vm: Machine, key: Value, default: Value = MISSING) -> Value:
    name = plain(vm, key)
    if name not in vm.inputs.declared["env"] and (path := _deployment_path(vm, name)):
        return path
    value = vm.inputs.get(vm, "env", name, default)
    if type(value) is Maybe:  # the code sets it on some paths only
        return join([value.value, Unknown(value.cause) if default is MISSING else default], value.cause)
    return value


def _deployment_path(vm: Machine, name: str) -> str | None:
    if name == vm.files.conventions.folder_variable:
        return vm.files.absolute(vm.files.folder)
    return vm.files.cwd if name == vm.files.conventions.home_variable else None


def required(vm: Machine, key: Value) -> Value:
    """`os.environ[key]`. The variable is taken to be set, unless the code is ready for its absence."""
    value = getenv(vm, key)
    if not isinstance(value, Unknown):
        return value
    if vm.catching:
        vm.inputs.lacking.append(value)
        vm.possible_errors.append((vm.error(KeyError, "the environment variable is not set"), value.cause))
    return value


def is_set(vm: Machine, key: Value) -> Value:
    value = getenv(vm, key)
    return (value.present or value.derive()) if isinstance(value, Unknown) else value is not None


def putenv(vm: Machine, key: Value, value: Value) -> None:
    vm.store(vm.inputs.declared["env"], plain(vm, key), value)


def _setdefault(vm: Machine, _: Value, key: Value, default: Value) -> Value:
    value = getenv(vm, key, default)
    putenv(vm, key, value)
    return value


def _pop(vm: Machine, _: Value, key: Value, default: Value = MISSING) -> Value:
    value = getenv(vm, key, default)
    putenv(vm, key, vm.unknown("the code removes an environment variable", kind="runtime"))
    return value


def _update(vm: Machine, _: Value, source: Value = (), /, **more: Value) -> None:
    for key, value in [*entries_of(vm, source), *more.items()]:
        if not isinstance(key, Unknown):
            putenv(vm, key, value)


def _copy(vm: Machine, _: Value) -> Value:
    rest = any_items(
        vm, vm.unknown("the whole environment is not known", "Read each variable by its name.", kind="runtime")
    )
    return make_dict(vm, [(sure(rest), rest), *vm.inputs.declared["env"].items()])


def expand_variables(vm: Machine, path: Value) -> Value:
    pieces = re.split(r"\$(\w+|\{[^}]*\})", str(plain(vm, path)))
    return concatenate(vm, [to_text(vm, getenv(vm, p.strip("{}"))) if i % 2 else p for i, p in enumerate(pieces)])


def expand_user(vm: Machine, path: Value) -> Value:
    text = str(plain(vm, path))
    home = vm.files.conventions.user_home
    if home and text.startswith(home) and "HOME" not in vm.inputs.declared["env"]:
        return vm.files.cwd + text.removeprefix(home)
    return concatenate(vm, [to_text(vm, getenv(vm, "HOME")), text[1:]]) if text.startswith("~") else text


_ENVIRON = Model(
    "environ",
    get=lambda vm, _, key, default=MISSING: getenv(vm, key, default),
    __getitem__=lambda vm, _, key: required(vm, key),
    __setitem__=lambda vm, _, key, value: putenv(vm, key, value),
    __delitem__=_pop,
    __contains__=lambda vm, _, key: is_set(vm, key),
    __iter__=_copy,
    setdefault=_setdefault,
    pop=_pop,
    update=_update,
    copy=_copy,
    keys=lambda vm, self: send(vm, _copy(vm, self), "keys"),
    values=lambda vm, self: send(vm, _copy(vm, self), "values"),
    items=lambda vm, self: send(vm, _copy(vm, self), "items"),
)
ENVIRON = PerFile(_ENVIRON.new)
