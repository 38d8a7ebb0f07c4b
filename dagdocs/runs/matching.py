"""Which task each instance belongs to. Where an export gives no ids, that is deduced or left open, never guessed."""

import re
from collections.abc import Sequence

from dagdocs.model import Dag, Task
from dagdocs.runs.records import Instance

_SUFFIX = re.compile(r"-(?:[0-9a-f]{3}|\d+|[0-9a-f]{8}-\d+)$")  # what Prefect adds to a task's name
_HOLE = re.compile(r"\{[^{}]*\}")


class Names:
    """Looks up a DAG's tasks by id, name, function or pattern of run names."""

    def __init__(self, dag: Dag) -> None:
        self._tasks = {task.id: task for task in dag.tasks}
        self._named: dict[str, set[str]] = {}
        self._running: dict[str | None, set[str]] = {}
        self._templates: dict[str, set[str]] = {}
        for task in dag.tasks:
            self._named.setdefault(task.name, set()).add(task.id)
            self._running.setdefault(task.function, set()).add(task.id)
            for template in _templates(task):
                self._templates.setdefault(template, set()).add(task.id)

    def candidates(self, instance: Instance) -> set[str]:
        if instance.task is not None:
            return {instance.task} & self._tasks.keys()
        plain = _SUFFIX.sub("", instance.name)
        found = self._named.get(instance.name, set()) | self._named.get(plain, set())
        found = found or {
            id
            for template, ids in self._templates.items()
            if _fills(instance.name, template) or _fills(plain, template)
            for id in ids
        }
        if instance.function is None:
            return found
        same_function = self._running.get(instance.function, set())
        if found & same_function:
            return found & same_function
        return found if plain in self._named else set(same_function)


def _templates(task: Task) -> list[str]:
    """The patterns of a task's run names. One that is all holes says nothing."""
    given = [argument.value for argument in task.arguments if argument.name == "task_run_name"]
    names = [name for name in given if isinstance(name, str)] + ([task.name] if _HOLE.search(task.name) else [])
    return [name for name in names if _HOLE.sub("", name).strip(" -_")]


def _fills(name: str, template: str) -> bool:
    """Whether `name` is the template with its holes filled. Atomic groups keep the match linear."""
    first, *rest = _HOLE.split(template)
    pattern = re.escape(first) + "".join(f"(?>.*?{re.escape(part)})" for part in rest[:-1])
    return re.fullmatch(pattern + (f".*{re.escape(rest[-1])}" if rest else ""), name) is not None


def public_name(instance: Instance) -> str:
    """What to call an instance that has no task. A name made by `task_run_name` may hold a parameter's value."""
    if instance.task or instance.function:
        return instance.task or instance.function or ""
    return _SUFFIX.sub("", instance.name) if re.search("-[0-9a-f]{3}$", instance.name) else "(a run with its own name)"


def repeats(task: Task) -> bool:
    return task.mapped or task.condition is not None


def narrow(dag: Dag, instances: Sequence[Instance], candidates: list[set[str]]) -> None:
    """Rule out the candidates that contradict an instance's inputs, or that another instance is sure to be."""
    numbers = {key: n for n, instance in enumerate(instances) for key in (instance.key, instance.alias) if key}
    links = [
        (numbers[given.instance], number, given.parameter)
        for number, instance in enumerate(instances)
        for given in instance.inputs
        if given.instance in numbers
    ]
    feeds: dict[tuple[str, str | None], set[str]] = {}
    for edge in dag.edges:
        for parameter in (edge.label or "wait_for", None):
            feeds.setdefault((edge.source, parameter), set()).add(edge.target)
    single = {task.id for task in dag.tasks if not repeats(task)}

    while True:
        before = sum(map(len, candidates))
        for source, target, parameter in [*links, *reversed(links)]:
            fed = {id: feeds.get((id, parameter), set()) & candidates[target] for id in candidates[source]}
            if any(fed.values()):  # a run can record a dependency that the source does not have
                candidates[source] = {id for id, targets in fed.items() if targets}
                candidates[target] = set().union(*fed.values())
        taken = single & {id for ids in candidates if len(ids) == 1 for id in ids}
        for number, ids in enumerate(candidates):
            candidates[number] = ids - taken or ids
        if sum(map(len, candidates)) == before:
            return
