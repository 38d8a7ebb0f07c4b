"""Applies the cluster policies of `airflow_local_settings.py` to a file's DAGs, as Airflow does after loading."""

import posixpath
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from dagdocs.evaluator.gate import is_raised
from dagdocs.evaluator.limits import MAX_STEPS, Limit
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import Cause, Undecided, Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.dag import Dag

_UNREAD = "A cluster policy may change or refuse the DAG"


def apply(vm: Machine, file: str, dags: Sequence[Dag]) -> None:
    """What goes wrong is no error, since only a deployment shows that Airflow finds the file."""
    version, folder = dags[0].state.version, posixpath.dirname(file)
    if folder and folder == vm.files.folder and version.surely_from(2, 10, 1):
        return  # Airflow no longer looks for it among the DAGs
    module = Module("airflow_local_settings", file, [])
    vm.importer.path.append(vm.files.absolute(folder))
    _run(vm, dags, partial(vm.importer.load, vm, module))
    names: dict[str, Value] = module.scope.names
    if isinstance(public := names.get("__all__"), list | tuple):
        names = {name: names[name] for name in public if type(name) is str and name in names}
    of_dags, of_tasks = names.get("dag_policy"), names.get("task_policy")
    if of_tasks is None and version.major < 3:
        of_tasks = names.get("policy")
    if of_dags is None and of_tasks is None:
        if any(star.cause.kind == "unseen" for star in module.stars):
            vm.assume(f"What `{file}` imports with `*` is taken to hold no cluster policy.")
        return
    vm.assume(f"The cluster policies in `{file}` are taken to be deployed, and are applied.")
    for dag in dags:
        _run(vm, [dag], partial(_call_policies, dag, of_dags, of_tasks))


def _call_policies(dag: Dag, of_dags: Value, of_tasks: Value) -> None:
    if of_dags is not None:
        call(dag.vm, of_dags, [dag], {})
    for task in [*dag.tasks.values()] if of_tasks is not None else ():
        call(dag.vm, of_tasks, [task], {})


def _run(vm: Machine, dags: Sequence[Dag], action: Callable[[], object]) -> None:
    earlier, raised = len(vm.possible_errors), None
    with vm.aside(MAX_STEPS):
        vm.lenient, vm.frame.line = False, dags[0].site.line
        try:
            with vm.trying():  # so that a `raise` under an unknown condition is noted
                action()
        except Raised as error:
            raised = error
        except (Limit, RecursionError, Undecided):
            vm.add_doubt(vm.cause("it could not be followed to its end", kind="limit"))
        doubts, assumptions = vm.doubts, vm.assumptions
    vm.assumptions |= assumptions
    for possible, cause in vm.possible_errors[earlier:]:
        reason = f"whether a cluster policy refuses a DAG is not known, since {cause.reason}"
        vm.load_risks.append((possible.site, replace(cause, reason=reason, place=possible.site.place)))
    for dag in dags:
        dag.doubts += [(site, cause, _UNREAD) for site, cause in doubts]
        if raised:
            _note(dag, raised)


def _note(dag: Dag, error: Raised) -> None:
    """The exception's message is left out, as it may hold any value."""
    if is_raised(error, facts.AirflowClusterPolicyViolation):
        message = f"The file probably fails to import: a cluster policy refuses the DAG `{dag.id}`."
        dag.warnings.append(("likely-import-error", error.site, message, "Make the DAG meet the policy."))
    elif is_raised(error, facts.AirflowClusterPolicySkipDag):
        dag.doubts.append((error.site, Cause("a cluster policy skips it", error.site.place), "The DAG may not exist"))
    else:
        cause = error.uncertainty or Cause("it seems to raise an error", error.site.place, kind="mistake")
        dag.doubts.append((error.site, cause, _UNREAD))
