"""The tables and objects that a task reads and writes, from what it was given and from the calls that it makes."""

from collections.abc import Iterable
from typing import Any

from dagdocs.evaluator.values import REST
from dagdocs.extract.data import rules
from dagdocs.extract.data.search import Origin, Search
from dagdocs.extract.data.surroundings import Surroundings
from dagdocs.extract.records import Found, TaskRecord
from dagdocs.extract.values import Call, Undetermined
from dagdocs.model import Gap, Place, Work

__all__ = ["Surroundings", "find_data", "in_calls"]

_NOT_FOLLOWED = "its Python code was not followed"


def find_data(
    task: TaskRecord,
    surroundings: Surroundings,
    calls: Iterable[tuple[Call, Place]] | None = None,
    gaps: Iterable[Gap] = (),
) -> Found:
    """`calls` are the unseen calls that the task's code makes, or None if that code was not run.

    Give every call, also those inside a chain, and those that make an operator. The command that a `@task.bash`
    returns is `Call("BashOperator", kwargs={"bash_command": …, "env": …})`. An attribute that the code sets on an
    unseen object, as in `config.destination = table`, counts if it is among the `kwargs` of the call that made it.
    `gaps` say where the code could not be followed.
    """
    search = Search(surroundings, task.template_values, task.place)
    for code in task.code:
        search.runs[Work("function", code.name, code.place)] = None
    if task.found:
        search.take(task.found, Origin(Call(task.operator), task.place, "argument"))
    classes = task.classes or (task.operator,)
    is_known = bool(task.found) or _in_operator(search, classes, task.arguments, task.place, is_own=bool(task.code))
    for call, place in calls or ():
        _in_call(search, call, place)
    if surroundings.settings.data_rules:
        is_known |= search.apply_own_rules((task.operator, *task.classes), Call(task.operator, (), task.arguments))
    if task.code and calls is None:
        search.gaps.add("unseen", _NOT_FOLLOWED)
    elif task.kind == "placeholder":
        search.gaps.add("unseen", "it stands for tasks that dagdocs could not see")
    elif not task.code and not is_known and task.kind != "parameter":
        search.by_names(Origin(Call(task.operator, (), task.arguments), task.place, "argument"))
        search.gaps.add("unseen", f"dagdocs does not know which data `{task.operator}` touches")
    for gap in gaps:
        search.gaps.add(gap.kind, gap.reason, gap.place)
    return search.found()


def in_calls(surroundings: Surroundings, calls: Iterable[tuple[Call, Place]]) -> Found:
    """The data of code that belongs to no one task."""
    search = Search(surroundings, {}, None)
    for call, place in calls:
        _in_call(search, call, place)
    return search.found()


def _in_operator(
    search: Search, classes: tuple[str, ...], arguments: dict[str, Any], place: Place | None, is_own: bool = False
) -> bool:
    """Whether its class has a rule."""
    rule = rules.of_operator(classes, is_own)
    if rule == rules.NO_DATA:
        return True
    origin = Origin(Call(".".join(classes), (), arguments), place, "argument")
    if rule is None:
        if not rules.arguments_of(general := rules.operators()["any"]).isdisjoint(arguments):
            search.apply(general, origin)
        if "image" in arguments and ("cmds" in arguments or "arguments" in arguments):
            search.apply(rules.operators()["container"], origin)
    elif is_own and classes[0] in rules.operators():  # it may only share the name, and its code is followed
        search.apply(rule, origin)
    else:
        search.apply_in_full(rule, origin)
    return rule is not None


def _in_call(search: Search, call: Call, place: Place) -> None:
    if rule := rules.of_call(call.path):
        # Another method may have the same name, and takes other arguments.
        is_that_method = bool(call.args or call.kwargs) and not rules.is_for_any_object(call.path)
        is_open = REST in call.kwargs or (is_that_method and not _is_on_its_own_model(call))
        apply = search.apply_in_full if is_open else search.apply
        apply(rule, Origin(call, place, "code"))
    elif call.name.endswith(("Operator", "Sensor")):
        _in_operator(search, (call.name,), call.kwargs, place)


def _is_on_its_own_model(call: Call) -> bool:
    """As when a framework's session queries that framework's tables, which are left out as system catalogs are."""
    model = call.args[0] if call.args else None
    path = (model.path if isinstance(model, Undetermined) else None) or ""
    return "(" not in path and path.partition(".")[0] == call.path.partition(".")[0]
