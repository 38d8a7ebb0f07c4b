"""Dependencies, tasks and DAGs that the code states, and that Airflow silently does not get."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from dagdocs.evaluator.findings import finding
from dagdocs.evaluator.interpreter import Evaluation
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.syntax import parse
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.outputs import Output
from dagdocs.frameworks.airflow.authoring.state import state_of
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.faults.suspect import Suspect
from dagdocs.frameworks.unknown_tags import may_be_edited
from dagdocs.model import Finding, Place
from dagdocs.sources import read_bytes

LOST_DEPENDENCY, OUTSIDE = "lost-dependency", "never-scheduled"

# A quick test for a shift inside brackets.
_NESTED_SHIFT = re.compile(rb"(?:>>|,|stream\()\s*+[\[(](?:[^\[\]()>]|\[[^\[\]]*+\]|\([^()]*+\)){0,2000}+>>")
_MOST_SOURCES = 50  # of one task, among which pairs are compared


def check(suspect: Suspect) -> Iterator[Finding]:
    if suspect.described.edges and not (suspect.dag.doubts or suspect.vm.doubts):
        yield from _nested_chains(suspect)
    if not (suspect.dag.doubts or suspect.vm.doubts):
        yield from _groups_wired_early(suspect)


def _groups_wired_early(suspect: Suspect) -> Iterator[Finding]:
    for group in suspect.dag.groups.values():
        for other, upstream, site in group.linked_while_empty:
            inside = {task.id for task in group.tasks()}
            ends = other.ends(leaves=upstream)
            reached = {each.id for end in ends for each in end.get_flat_relatives(upstream=not upstream)}
            if inside and ends and inside.isdisjoint(reached) and inside.isdisjoint(end.id for end in ends):
                message = f"The group `{group.id}` is linked before it has tasks, so they do not get the dependency."
                remedy = "Link the group after its `with` block."
                yield suspect.warning(LOST_DEPENDENCY, None, message, remedy, site.place)


def _nested_chains(suspect: Suspect) -> Iterator[Finding]:
    """In `a >> [b >> c]`, the list holds only `c`. The edge from `b` is made first, and `b` gets none from `a`."""
    dag = suspect.dag
    files = {edge.site.place.file for targets in dag.downstream.values() for edge in targets.values()}
    for file in sorted(files):
        for first, last in _lines_with_nested_chains(read_bytes(suspect.vm.files.sources, file)):
            for sources in list(dag.upstream.values()):
                places = ((dag.tasks[name], edge.site.place) for name, edge in sources.items())
                here = [task for task, place in places if place.file == file and first <= place.line <= last]
                if lost := next(_unlinked(here[:_MOST_SOURCES]), None):
                    inner, outer = lost
                    message = f"`{inner.id}` does not wait for `{outer.id}`: a chain in brackets stands for its end."
                    remedy = "List the chain's first task, and write the chain on a line of its own."
                    yield suspect.warning(LOST_DEPENDENCY, inner, message, remedy, Place(file, first))
                    break


def _unlinked(sources: list[Task]) -> Iterator[tuple[Task, Task]]:
    for inner in sources[:1]:
        before = {task.id for task in inner.get_flat_relatives(upstream=True)}
        yield from ((inner, outer) for outer in sources[1:][-1:] if outer.id not in before)


@lru_cache(maxsize=64)
def _lines_with_nested_chains(source: bytes) -> list[tuple[int, int]]:
    nodes = ast.walk(parse(source).tree) if _NESTED_SHIFT.search(source) else ()
    statements = (node for node in nodes if isinstance(node, ast.Expr | ast.Assign))
    return [(node.lineno, node.end_lineno or node.lineno) for node in statements if _has_nested_chain(node)]


def _has_nested_chain(statement: ast.AST) -> bool:
    for node in ast.walk(statement):
        match node:
            case ast.BinOp(op=ast.RShift(), right=target):
                targets = [target]
            case ast.Call(func=ast.Name("chain"), args=[_, *targets]):
                pass
            case ast.Call(func=ast.Attribute(attr="set_downstream"), args=targets):
                pass
            case _:
                continue
        items = (item for target in targets for item in getattr(target, "elts", [target]))
        if any(isinstance(item, ast.BinOp) and isinstance(item.op, ast.RShift) for item in items):
            return True
    return False


def left_out(evaluation: Evaluation, collected: Sequence[Dag]) -> Iterator[Finding]:
    """The tasks that are in no DAG, and the DAGs that Airflow does not find."""
    vm, state = evaluation.vm, state_of(evaluation.vm)
    if evaluation.error or vm.doubts or state.likely_dag_calls:
        return
    for task in state.made_outside if collected else ():
        if task.dag is None and task.guard is None and not (task.is_assumed or _may_be_used(evaluation, task)):
            message = f"Task `{task.id}` is in no DAG, so it never runs."
            found = finding(OUTSIDE, "warning", vm.file, task.site, message, collected[0].id)
            yield replace(found, remedy="Pass `dag=`, or make it inside the DAG's `with` block.")
    ids = {dag.id for dag in collected}
    for dag in state.dags if not vm.guesses else ():
        is_meant = "auto_register" in dag.attrs or dag.has_unseen_base or may_be_edited(vm, dag)
        if dag.id not in ids and dag.tasks and not (is_meant or _is_of_a_module(evaluation, dag)):
            # Its id is left out, since the settings may exclude it.
            message = "A DAG is made here, but no global variable keeps it, so Airflow does not find it."
            remedy = "Store each DAG under a name of its own, as with `globals()[dag_id] = dag`."
            yield replace(finding(OUTSIDE, "warning", vm.file, dag.site, message), remedy=remedy)


def _may_be_used(evaluation: Evaluation, task: Task) -> bool:
    """An operator outside a DAG also serves as a helper, whose `execute` other code calls."""
    vm = evaluation.vm
    if task.site.place.file != vm.file and _is_of_a_module(evaluation, task):
        return True
    source = read_bytes(vm.files.sources, task.site.place.file)
    names = [name for name, value in evaluation.module.scope.names.items() if _is(value, task)]
    is_named_again = any(len(re.findall(rb"\b%b\b(?![\"'])" % name.encode(), source)) > 1 for name in names)
    return is_named_again or _lends_a_method(source, task) or task.has_unknown_arguments or may_be_edited(vm, task)


def _lends_a_method(source: bytes, task: Task) -> bool:
    """As in `on_failure_callback=Notify(task_id="n").send`."""
    methods = {"execute"}.union(*(base.members for base in task.cls.mro if not base.library))
    return any(f").{name}".encode() in source for name in methods)


def _is_of_a_module(evaluation: Evaluation, made: Dag | Task) -> bool:
    """Whether a module that the file imports holds it, or made it for itself."""
    modules = [module for module in evaluation.vm.importer.modules.values() if type(module) is Module]
    is_held = any(_is(value, made) for module in modules for value in module.scope.names.values())
    line = read_bytes(evaluation.vm.files.sources, evaluation.vm.file).splitlines()[made.site.line - 1 : made.site.line]
    return is_held or b"".join(line).lstrip().startswith((b"from ", b"import "))


def _is(value: Value, made: Dag | Task) -> bool:
    return value is made or (isinstance(value, Output) and any(task is made for task in value.tasks))
