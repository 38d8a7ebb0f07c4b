"""The DAGs that Airflow collects from an evaluated file, and what a trial compares of them."""

import re
from collections.abc import Hashable

from dagdocs.evaluator.branches import uncertain_guard
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.guesses import Shape
from dagdocs.evaluator.interpreter import Evaluation
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import Unknown, options
from dagdocs.frameworks.airflow import checks
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.state import state_of
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.to_records import AirflowConverter, own_doubt, task_doubt
from dagdocs.model import has_holes

_HOLE = re.compile(r"\{[^{}]*\}")


def collected(evaluation: Evaluation) -> list[Dag]:
    """Of a file that was not read to its end, all the DAGs that it made."""
    vm, state = evaluation.vm, state_of(evaluation.vm)
    dags = _one_turn_each(state.dags)
    if any(getattr(module, "file", None) == vm.file for module in vm.importer.modules.values()):
        # A file that imports itself, as a package's `__init__.py` may, runs twice and replaces its own DAGs.
        dags = list({(dag.id, dag.site.place): dag for dag in dags}.values())
    if not vm.files.folder and vm.file.startswith(("test/", "tests/")):  # no deployment loads what a test imports
        dags = [dag for dag in dags if dag.site.place.file == vm.file]
    found = _held_by(evaluation.module)
    if evaluation.error:
        modules = (module for module in vm.importer.modules.values() if isinstance(module, Module))
        imported = {key for module in modules for key in _held_by(module)} - found.keys()
        return [dag for dag in dags if dag.registered or id(dag) not in imported]
    if evaluation.limited or vm.doubts:
        return dags
    if not state.version.surely_before(2, 4):
        found |= {id(dag): dag for dag in dags if dag.registered}
    found |= {id(dag): dag for dag in dags if dag.has_unseen_base}  # its class may register it, or only wrap a DAG
    pending = list(found.values())
    for dag in pending:
        children = (task.attrs.get("subdag") for task in dag.tasks.values())
        pending += [found.setdefault(id(c), c) for c in children if isinstance(c, Dag) and id(c) not in found]
    return [dag for dag in dags if id(dag) in found or dag.guard]


def _held_by(module: Module) -> dict[int, Dag]:
    held = (option for value in module.scope.names.values() for option in options(value))
    return {id(value): value for value in held if isinstance(value, Dag)}


def _one_turn_each(dags: list[Dag]) -> list[Dag]:
    """A list may hold several runs of unknown items. A loop over it makes a like DAG for each, and one is enough."""
    first: dict[Hashable, Dag] = {}
    for dag in dags:
        key: Hashable = id(dag)
        if has_holes(dag.id) and dag.guard and any(guard.choice.loop for guard in dag.guard.chain()):
            key = (dag.site.line, dag.site.place, *(_HOLE.sub("{}", name) for name in (dag.id, *dag.tasks)))
        first.setdefault(key, dag)
    return list(first.values())


def shapes(evaluation: Evaluation) -> list[Shape]:
    convert = AirflowConverter()
    return [_shape(dag, convert) for dag in collected(evaluation)]


def _shape(dag: Dag, convert: AirflowConverter) -> Shape:
    parts: set[Hashable] = {(name, task_doubt(dag, task) is None) for name, task in dag.tasks.items()}
    for source, targets in dag.downstream.items():
        parts.update((source, target, own_doubt(dag, edge.guards) is None) for target, edge in targets.items())
    causes = [*checks.doubts(dag), *(cause for _, cause in dag.vm.doubts)]
    schedule = dag.attrs.get("schedule")
    return Shape(
        id=dag.id,
        line=dag.site.line,
        uncertain=uncertain_guard([dag.guard]) is not None,
        partial=bool(causes),
        parts=parts,
        schedule=convert(schedule),
        refused=any(checks.cycle(dag)) or any(checks.rule_after_setup(dag)),
        settings=frozenset(cause.setting for cause in causes),
        schedule_setting=schedule.cause.setting if isinstance(schedule, Unknown) else None,
        unknown_arguments={name for task in dag.tasks.values() for name in _unknown_arguments(task)},
    )


def _unknown_arguments(task: Task) -> list[str]:
    """Those of its operator, and those of its function."""
    given = dict(task.attrs)
    function, args, kwargs = given.get("python_callable"), given.get("op_args"), given.get("op_kwargs")
    if type(function) is Function and isinstance(args, list | tuple):
        given |= zip(function.positional, args, strict=False)
    if type(kwargs) is dict:
        given |= kwargs
    return [name for name, value in given.items() if isinstance(value, Unknown) and type(name) is str]
