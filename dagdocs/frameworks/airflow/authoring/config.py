"""Variables, Airflow's own settings and version, and its enumerations."""

from __future__ import annotations

import json

from dagdocs.evaluator.classes import Class, Instance, unwrap
from dagdocs.evaluator.gate import TYPES, call_host
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.object_and_type import OBJECT
from dagdocs.evaluator.objects import Keywords, Native, Object, StaticMethod, call
from dagdocs.evaluator.values import MISSING, Unknown, Value
from dagdocs.frameworks.airflow.authoring.facts import AirflowException
from dagdocs.frameworks.airflow.authoring.state import state_of


def get_variable(
    vm: Machine, key: Value, default_var: Value = MISSING, deserialize_json: Value = False, **more: Value
) -> Value:
    key, default = unwrap(key), more.get("default", default_var)
    vm.io.append((vm.site, f'Variable.get("{key}")' if isinstance(key, str) else "Variable.get"))
    value = vm.inputs.get(vm, "variables", key, default)
    if isinstance(value, Unknown):
        if default is MISSING:
            value.present = True
            vm.inputs.lacking.append(value)
            vm.may_fail(value.cause)
        return value
    if key not in vm.inputs.declared["variables"]:
        return value
    text = value if isinstance(value, str) else json.dumps(value)
    return call_host(vm, json.loads, [text]) if deserialize_json else text


def get_sdk_variable(vm: Machine, /, *args: Value, **kwargs: Value) -> Value:
    value = get_variable(vm, *args, **kwargs)
    if "default_var" in kwargs:
        vm.complain(TypeError, "the `Variable.get` of `airflow.sdk` takes `default`, and not `default_var`")
    return value


def set_variable(vm: Machine, /, *args: Value, **kwargs: Value) -> None:
    vm.io.append((vm.site, "Variable.set"))


def variable_class(vm: Machine, is_sdk: bool = False) -> Class:
    get = StaticMethod(Native(get_sdk_variable if is_sdk else get_variable, "get"))
    write = StaticMethod(Native(set_variable, "set"))
    cls = Class("Variable", [OBJECT], {"get": get, "setdefault": get, "set": write, "update": write, "delete": write})
    cls.unseen = vm.unknown("dagdocs does not model all of `Variable`")
    return cls


def current_context(vm: Machine) -> Value:
    """A task's body gets its context before this is reached."""
    error = RuntimeError if state_of(vm).version.major >= 3 else AirflowException
    vm.complain(error, "`get_current_context` is called as the file is imported, when no task runs")
    return vm.unknown("no task runs", kind="mistake")


def dags_folder(vm: Machine) -> str:
    return vm.files.absolute(vm.files.folder)


def option(vm: Machine, section: Value, key: Value, fallback: Value = MISSING, **others: Value) -> Value:
    """`conf.get`: an option is declared as its environment variable."""
    section, key = str(section).upper(), str(key).upper()
    folders = {"DAGS_FOLDER": dags_folder(vm), "PLUGINS_FOLDER": f"{vm.files.cwd}/plugins"}
    if section == "CORE" and key in folders:
        return folders[key]
    return vm.inputs.get(vm, "env", f"AIRFLOW__{section}__{key}", fallback)


def typed_option(convert: Value) -> Native:
    def get(vm: Machine, /, *args: Value, **kwargs: Value) -> Value:
        value = option(vm, *args, **kwargs)
        return convert(value) if isinstance(value, str) else value

    return Native(get, "conf.get")


def version_text(vm: Machine) -> str:
    return ".".join(map(str, release(vm)))


def release(vm: Machine) -> tuple[int, ...]:
    version = state_of(vm).version
    if len(version.given) < 2:
        vm.assume(
            f"The version of Airflow is not declared, and is taken to be {'.'.join(map(str, version.release[:2]))}."
        )
    return version.release


class Enumeration(Object):
    """One of Airflow's string enumerations, whose values are the lower-case names."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.cls = Class(
            name, [TYPES[str]], {"__str__": Native(lambda vm, member: member.payload, "__str__", binds=True)}
        )

    def attribute(self, vm: Machine, name: str) -> Value:
        if not name.isupper():
            return super().attribute(vm, name)
        return None if name == "NONE" else vm.once((self, name), lambda: self._member(vm, name))

    def _member(self, vm: Machine, name: str) -> Instance:
        member = Instance(vm, self.cls)
        member.payload = name.lower()
        member.attrs.update(name=name, value=member.payload)
        return member

    def invoke(self, vm: Machine, args: Value, kwargs: Keywords) -> Value:
        value = unwrap(args[0])
        return self.attribute(vm, value.upper()) if isinstance(value, str) else value


def aware_datetime(vm: Machine, /, *args: Value, **kwargs: Value) -> Value:
    """`airflow.utils.timezone.datetime`."""
    return call(vm, vm.external("datetime.datetime"), args, {"tzinfo": vm.external("datetime.UTC"), **kwargs})
