"""The groups, tasks and dependencies of one dag-factory DAG."""

from __future__ import annotations

import re
from functools import partial
from graphlib import CycleError, TopologicalSorter

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.containers import get_item
from dagdocs.evaluator.host_classes import model_class
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import Undecided, Unknown, Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.signatures import base_signature, traits_of
from dagdocs.frameworks.airflow.declarative.building import (
    Config,
    adding_doubt,
    at,
    imported,
    known,
    link,
    mapping,
    placeholder,
    sequence,
    shown,
    step,
    without,
)
from dagdocs.frameworks.airflow.declarative.dagfactory.arguments import converted, datasets, take_function
from dagdocs.frameworks.airflow.declarative.documents import place_of, placed
from dagdocs.libraries.kit import send

_OWN_KEYS = frozenset("decorator dependencies group_name operator parent_group_name task_group_name".split())
_FUNCTIONS = {"python_callable": "", "response_check": "", "success": "success_check", "failure": "failure_check"}
_RESULT = re.compile(r"""\+([\w.-]+)(?:\[['"](.*)['"]\])?""")
_OUTPUT = re.compile(r"(.+?)\.output.*|.*XcomArg.*?\(+(.*?)\).*")


class Cycle(ValueError):
    rule = "cycle"


_WITH_FUNCTIONS = ("ExternalTaskSensor", "HttpOperator", "HttpSensor", "SimpleHttpOperator", "SqlSensor")


def _by_name(vm: Machine, value: Value, what: str, key: str) -> Config:
    """Tasks and groups come as a mapping, or as a list of mappings that hold their own names."""
    if not isinstance(value, list):
        return mapping(vm, value, what)
    found: Config = {}
    for entry in sequence(vm, value, what):
        with at(vm, place_of(vm, entry)):
            if key not in mapping(vm, entry, f"each of {what}"):
                raise vm.error(ValueError, f"each of {what} needs a `{key}`")
            if entry[key] in found:
                vm.complain(facts.DuplicateTaskIdFound, f"the id '{shown(entry[key])}' is already used in this DAG")
        found[entry[key]] = entry
    return found


def _takes_functions(vm: Machine, operator: Value) -> bool:
    """dag-factory loads them for Python operators and a few sensors, from which an unseen class may derive."""
    if not isinstance(operator, Class) or traits_of(vm, operator).signature is None:
        return True
    return any(base.library and (base.name in _WITH_FUNCTIONS or "Python" in base.name) for base in operator.mro)


class Graph:
    def __init__(self, dag: Dag, config: Config) -> None:
        self.vm, self.dag = dag.vm, dag
        self.tasks = self._settings(config.get("tasks"), "`tasks`", "task_id")
        self.groups = self._settings(config.get("task_groups"), "`task_groups`", "group_name")
        self.made_tasks: Config = {}
        self.made_groups: Config = {}

    def _settings(self, value: Value, what: str, key: str) -> Config:
        vm, entries = self.vm, _by_name(self.vm, value, what, key).items()
        return {name: placed(vm, mapping(vm, own, f"each of {what}"), place_of(vm, own)) for name, own in entries}

    def build(self) -> None:
        vm = self.vm
        parents = {name: [own.get("parent_group_name")] for name, own in self.groups.items()}
        for name in self._in_order(parents, "groups"):
            with at(vm, place_of(vm, self.groups[name])):
                self._add_group(name, self.groups[name])
        listed = {name: own.get("dependencies") for name, own in self.tasks.items()}
        for name in self._in_order({k: v if isinstance(v, list) else [] for k, v in listed.items()}, "tasks"):
            with step(vm, place_of(vm, self.tasks[name]), partial(self._stand_in, name)):
                self._add_task(name, self.tasks[name])
        for name, own in (self.tasks | self.groups).items():
            with step(
                vm, place_of(vm, own), adding_doubt(self.dag, f"The dependencies of `{shown(name)}` are not known")
            ):
                for other in sequence(vm, own.get("dependencies"), "`dependencies`"):
                    link(self.dag, self._node(other), self._node(name))

    def _in_order(self, before: dict[Value, list[Value]], things: str) -> list[Value]:
        sorter: TopologicalSorter[Value] = TopologicalSorter(dict.fromkeys(before, ()))
        for name, others in before.items():
            sorter.add(name, *(other for other in others if isinstance(other, str) and other in before))
        try:
            return list(sorter.static_order())
        except CycleError as error:
            path = " → ".join(f"`{shown(name)}`" for name in error.args[1][:12])
            raise self.vm.error(Cycle, f"the {things} form a cycle: {path}") from None

    def _group(self, name: Value) -> Value:
        if name is not None and name not in self.made_groups:
            self.vm.complain(KeyError, f"there is no task group `{known(name)}`")
        return self.made_groups.get(name)

    def _add_group(self, name: Value, config: Config) -> None:
        arguments = converted(self.vm, without(config, _OWN_KEYS))
        arguments |= {"group_id": name, "dag": self.dag, "parent_group": self._group(config.get("parent_group_name"))}
        self.made_groups[name] = call(self.vm, model_class(self.vm, Group), (), arguments)

    def _node(self, name: Value) -> Value:
        if name in self.made_groups:
            return self.made_groups[name]
        if name not in self.tasks:
            raise self.vm.error(KeyError, f"a dependency names `{known(name)}`, which is no task or group of the DAG")
        group = self.made_groups.get(self.tasks[name].get("task_group_name"))
        if group and ("decorator" in self.tasks[name] or not group.prefixes):
            message = f"dag-factory cannot link `{shown(name)}`, since it does not find it under its group's prefix"
            self.vm.complain(KeyError, message)
        return self.made_tasks.get(name, [])

    def _stand_in(self, name: Value, unknown: Unknown) -> None:
        group = self.made_groups.get(self.tasks[name].get("task_group_name"))
        self.made_tasks[name] = placeholder(self.dag, group, shown(name), unknown)

    def _add_task(self, name: Value, config: Config) -> None:
        vm = self.vm
        arguments = converted(vm, without(config, _OWN_KEYS)) | {"task_id": name, "dag": self.dag}
        if self.groups and (group := self._group(config.get("task_group_name"))):
            arguments["task_group"] = group
        arguments |= {key: datasets(vm, arguments[key]) for key in ("inlets", "outlets") if key in arguments}
        for entry in sequence(vm, arguments.pop("variables_as_arguments", None), "`variables_as_arguments`"):
            arguments[entry["attribute"]] = send(vm, vm.external("airflow.models.Variable"), "get", entry["variable"])
        mapped, fixed = (mapping(vm, arguments.pop(key, None), f"`{key}`") for key in ("expand", "partial"))
        if "operator" in config:
            made = self._from_operator(imported(vm, known(config["operator"])), arguments | fixed, mapped)
        elif "decorator" in config:
            made = self._from_decorator(imported(vm, known(config["decorator"])), arguments, fixed, mapped)
        else:
            raise vm.error(ValueError, f"the task `{shown(name)}` needs an `operator` or a `decorator`")
        if isinstance(made, Unknown):
            raise Undecided(made)
        self.made_tasks[name] = made

    def _from_operator(self, operator: Value, arguments: Config, mapped: Config) -> Value:
        vm = self.vm
        if _takes_functions(self.vm, operator):
            for key, stem in _FUNCTIONS.items():
                if key == "python_callable" or key not in arguments:
                    take_function(vm, arguments, key, stem)
        if not mapped:
            return call(vm, operator, (), arguments)
        outputs = {key: self._output(value) for key, value in mapped.items()}
        return send(vm, send(vm, operator, "partial", **arguments), "expand", **outputs)

    def _output(self, value: Value) -> Value:
        """What an operator is expanded over: `TASK.output` and `XcomArg(TASK)` name a task by its full id."""
        match = _OUTPUT.fullmatch(value) if isinstance(value, str) else None
        task = match and self.dag.tasks.get(match[1] or match[2])
        return get_attribute(self.vm, task, "output") if task else value

    def _from_decorator(self, decorator: Value, arguments: Config, fixed: Config, mapped: Config) -> Value:
        vm = self.vm
        take_function(vm, arguments, "python_callable")
        if (function := arguments.pop("python_callable", None)) is None:
            raise vm.error(ValueError, "a task with a `decorator` needs a `python_callable`")
        taken = frozenset(getattr(function, "positional", arguments.keys() - base_signature(vm).parameters))
        task = call(vm, call(vm, decorator, (), without(arguments, taken)), [function])
        if mapped:
            return send(vm, send(vm, task, "partial", **self._results(fixed)), "expand", **self._results(mapped))
        return call(vm, task, (), self._results({key: value for key, value in arguments.items() if key in taken}))

    def _results(self, arguments: Config) -> Config:
        """`+TASK` and `+TASK["key"]` stand for what a task returns."""
        results = dict(arguments)
        for key, value in arguments.items():
            if isinstance(value, str) and (match := _RESULT.fullmatch(value)):
                if match[1] not in self.made_tasks:
                    raise self.vm.error(KeyError, f"`{key}` takes the result of a task that is not made before it")
                result = self.made_tasks[match[1]]
                results[key] = get_item(self.vm, result, match[2]) if match[2] else result
        return results
