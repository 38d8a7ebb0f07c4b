"""The code that Airflow calls around a task or a run: callbacks, notifiers, `pre_execute` and `post_execute`."""

from __future__ import annotations

from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.objects import Method
from dagdocs.evaluator.values import Value
from dagdocs.extract.bodies.callbacks import Callbacks, Parameters, call_back
from dagdocs.extract.bodies.machine import BodyMachine
from dagdocs.extract.from_evaluator import function_of
from dagdocs.extract.records import Callback, Render
from dagdocs.frameworks.airflow import bodies
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.links import LinkingIdioms
from dagdocs.libraries.functions import Partial

# What Airflow passes to each.
ON_EVENTS: dict[str, Parameters] = {
    **{f"on_{event}_callback": ("context",) for event in ("execute", "failure", "retry", "skipped", "success")},
    "sla_miss_callback": ("dag", "task_list", "blocking_task_list", "slas", "blocking_tis"),
}
_AROUND_THE_WORK: dict[str, Parameters] = {"pre_execute": ("context",), "post_execute": ("context", "result")}
_READ_ELSEWHERE = {"python_callable", "execution_date_fn"}


def callbacks_of(holder: Dag | Task) -> tuple[Callback, ...]:
    """A library's operator is also taken to call any other function that it is given, such as a `handler`."""
    known = holder.vm.once(Callbacks, lambda: Callbacks(holder.vm, LinkingIdioms(), _start))
    is_plain_task = isinstance(holder, Task) and not bodies.own_method(holder)
    found: list[Callback] = []
    for name, value in holder.attrs.items():
        if name in ON_EVENTS:
            found += known.among(value, ON_EVENTS[name])
        elif name in _AROUND_THE_WORK:
            found += known.among(value, _AROUND_THE_WORK[name], is_work=True)
        elif is_plain_task and type(value) in (Function, Partial) and name not in _READ_ELSEWHERE:
            found += known.among(value, ())
    for name, parameters in _AROUND_THE_WORK.items() if is_plain_task and not holder.cls.library else ():
        if function_of(method := holder.cls.lookup(name)):
            found += known.among(Method(method, holder), parameters, is_work=True)
    return tuple(found)


def _start(callee: Value, parameters: Parameters, render: Render, vm: BodyMachine) -> None:
    if isinstance(callee, Instance) and function_of(notify := callee.cls.lookup("notify")):
        callee = Method(notify, callee)
    with bodies.on_a_worker(vm, render, {"shared": {}, "own": {}}):
        vm.context |= {key: vm.at_run_time(key) for key in sorted(bodies.RARE_KEYS)}
        call_back(vm, callee, parameters)
