"""Compares the settings, arguments and code of two DAGs, tasks or edges. Where they are written is no difference."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from dagdocs import schedules
from dagdocs.diff import wording
from dagdocs.diff.changes import Aspect, Difference
from dagdocs.model import CODE, DEPLOYED, Argument, Asset, Change, Dag, Edge, Link, Schedule, Task, Unknown

DESCRIPTIVE = frozenset({"title", "name", "description", "doc", "tags", "owners", "owner", "group docs"})
YES = "yes"  # a flag that is on, as a `Difference` gives it
LOGICAL_DATE, LAG = "logical date", "timetable's interval"

_LAYOUT = re.compile(r"""[\s'"(),\\]""")
_OF_SCHEDULE = {"cron", "interval", "is_schedule_active", "paused", "rrule", "schedule", "schedules"}
_Show = Callable[[Any], str]


def dag_differences(before: Dag, after: Dag, *, tasks_differ: bool = True) -> list[Difference]:
    parameters = _by_name(before.parameters, "params."), _by_name(after.parameters, "params.")
    found = [
        *_settings(before, after, _DAG_SETTINGS),
        *_default_catchup(before, after),
        *_logical_date(before.schedule, after.schedule),
        *_lag(before, after),
        *_group_docs(before, after),
        *_arguments("parameter", *parameters, before.digests, after.digests),
        *_arguments("argument", _by_name(before.arguments), _by_name(after.arguments), before.digests, after.digests),
    ]
    if before.body and after.body:
        found += _settings(before.body, after.body, {"connections": _names, "variables": _names})
    found += _deployment_options(before, after, {each.name for each in found})
    # The tasks show what becomes of the defaults.
    return [each for each in found if not (tasks_differ and each.name.startswith("default_args"))]


def body_differences(before: Dag, after: Dag) -> tuple[Difference, ...]:
    """A flow's body runs too, so an edit of it counts even where the graph stays the same."""
    old, new = ((dag.digests or {}).get(CODE) for dag in (before, after))
    if old and new and old != new:
        return (Difference("code", after.id, "changed"),)
    return tuple(_data(before.body, after.body)) if before.body and after.body else ()


def task_differences(before: Task, after: Task) -> list[Difference]:
    arguments = _by_name(before.arguments), _by_name(after.arguments)
    found = [*_code(before, after), *_arguments("argument", *arguments, before.digests, after.digests)]
    # A setting is left out where an argument already shows it, or where it follows from a rename.
    said = {each.name.removeprefix("execution_") for each in found if each.before or each.after}
    if before.id != after.id:
        said |= {"name", "group"}
    is_cosmos = (after.operator_path or "").startswith("cosmos.")
    if before.operator_path is None and is_cosmos:  # a manifest of dagdocs 0.1 has no path, and none of its assets
        said.add("outlets")
    return [each for each in _settings(before, after, _TASK_SETTINGS) if each.name not in said] + (
        found or _data(before, after)
    )


def shows_data(task: Task) -> bool:
    """Whether its data was looked for, and may be named."""
    return task.gaps is not None and all(gap.kind != "hidden" for gap in task.gaps)


def _data(before: Task, after: Task) -> list[Difference]:
    """With a saved manifest as the base, other tables may be the only trace of an edit."""
    if before.digests is not None or not (shows_data(before) and shows_data(after)):
        return []
    shown = dict.fromkeys(("reads", "writes"), lambda listed: _names(data.name for data in listed))
    return list(_settings(before, after, shown))


def edge_differences(before: Edge, after: Edge) -> list[Difference]:
    return list(_settings(before, after, {"label": str, "state_only": _flag, "mapped": _flag}))


def _settings(before: object, after: object, shown: Mapping[str, _Show]) -> Iterator[Difference]:
    for name, show in shown.items():
        values = getattr(before, name), getattr(after, name)
        if values[0] != values[1]:
            old, new = (_text(value, show) for value in values)
            if _essence(name, values[0], old) != _essence(name, values[1], new):
                yield Difference("setting", name, _change(old, new), old, new)


def _text(value: object, show: _Show) -> str | None:
    if value is None:
        return None
    if isinstance(value, Unknown):
        return "unknown"
    return show(value) or None


def _essence(name: str, value: object, text: str | None) -> object:
    """What to compare of a setting: not its layout, which a code formatter changes."""
    if text and name == "condition":
        return _LAYOUT.sub("", text)
    if isinstance(value, Schedule) and value.kind != "unknown":
        # In words, `@daily` and `0 0 * * *` are the same. Why a schedule is conditional makes no difference.
        return schedules.describe(replace(value, text=None) if value.kind == "conditional" else value)
    return text.split() if text and name in ("doc", "description") else text


def _change(old: object, new: object) -> Change:
    if old is None:
        return "added"
    return "removed" if new is None else "changed"


def _default_catchup(before: Dag, after: Dag) -> Iterator[Difference]:
    """Where catchup is on by default, many deployments turn that off, so writing it out may be what turns it on."""
    words = {True: YES, False: "the deployment's default", None: None}
    old, new = (words[dag.catchup_given] for dag in (before, after))
    if before.catchup is after.catchup is True and old and new and old != new:
        yield Difference("setting", "catchup", "changed", old, new)


def _logical_date(before: Schedule, after: Schedule) -> Iterator[Difference]:
    if (before.crons or before.seconds) and (after.crons or after.seconds):
        old, new = (
            "start of the last interval" if each.data_interval else "start of the run" for each in (before, after)
        )
        if old != new:
            yield Difference("setting", LOGICAL_DATE, "changed", old, new)


def _lag(before: Dag, after: Dag) -> Iterator[Difference]:
    old, new = before.schedule.lag, after.schedule.lag
    may_be_lacking = old == 0 and before.digests is None  # a saved manifest may be older than the field
    if old != new and not may_be_lacking:
        was, now = ("unknown" if lag is None else _signed_duration(lag) for lag in (old, new))
        yield Difference("setting", LAG, "changed", was, now)


def _deployment_options(before: Dag, after: Dag, said: set[str]) -> Iterator[Difference]:
    """Those of a flow's deployments that no other difference shows, such as a work pool."""
    if before.digests is None or after.digests is None or before.deployments != after.deployments:
        return
    for key in sorted(before.digests.keys() | after.digests.keys()):
        option, old, new = key.removeprefix(DEPLOYED), before.digests.get(key), after.digests.get(key)
        if key != option and old != new and ("schedule" if option in _OF_SCHEDULE else option) not in said:
            yield Difference("setting", f"deployment's {option}", _change(old, new))


def _group_docs(before: Dag, after: Dag) -> Iterator[Difference]:
    was = {group.id: (group.doc or "").split() for group in before.groups}
    now = {group.id: (group.doc or "").split() for group in after.groups}
    if any(was[id] != now[id] for id in was.keys() & now.keys()):
        yield Difference("setting", "group docs", "changed")


def _code(before: Task, after: Task) -> Iterator[Difference]:
    old, new = ((task.digests or {}).get(CODE) for task in (before, after))
    renamed = before.function != after.function
    edited = old != new if old and new else renamed  # without digests, only the name can be compared
    if edited:
        names = (before.function, after.function) if renamed else (None, None)
        yield Difference("code", after.function or after.operator, "changed", *names)


def _by_name(arguments: Iterable[Argument], prefix: str = "") -> dict[str, Argument]:
    return {prefix + argument.name: argument for argument in arguments}


def _arguments(
    aspect: Aspect,
    before: dict[str, Argument],
    after: dict[str, Argument],
    old_digests: dict[str, str] | None,
    new_digests: dict[str, str] | None,
) -> Iterator[Difference]:
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        digests = (old_digests or {}).get(name), (new_digests or {}).get(name)
        values = _published(old), _published(new)
        if old and new:
            visibly_differs = None not in values and values[0] != values[1]
            differs = digests[0] != digests[1] if all(digests) else visibly_differs
            if not differs:
                continue
            if not visibly_differs:  # the difference lies in a masked or hidden part
                values = None, None
        argument = new or before[name]
        kind: Aspect = "template" if argument.template else aspect
        yield Difference(
            kind, argument.template or argument.name, _change(old, new), values[0], values[1], _keys(old, new)
        )


def _keys(before: Argument | None, after: Argument | None) -> tuple[str, ...]:
    if not (before and after and before.parts and after.parts):
        return ()
    differing = set(before.parts.split()) ^ set(after.parts.split())
    return tuple(sorted({part.rpartition("~")[0] for part in differing}))


def _published(argument: Argument | None) -> str | None:
    return _text(argument.value, str) if argument else None


def _flag(value: bool) -> str:
    return YES if value else "no"


def _names(values: Iterable[str]) -> str:
    return ", ".join(sorted(set(values)))


def _assets(assets: Iterable[Asset]) -> str:
    return _names(" at ".join(dict.fromkeys(filter(None, (asset.name, asset.uri)))) for asset in assets)


def _link(link: Link) -> str:
    text = f"{link.kind} {_text(link.dag, str)}"
    if tasks := _text(link.tasks, _names) or _text(link.group, str):
        text += f": {tasks}"
    if link.offset:
        text += f" (offset {_text(link.offset, _signed_duration)})"
    return text


def _signed_duration(seconds: float) -> str:
    return f"-{schedules.duration(-seconds)}" if seconds < 0 else schedules.duration(seconds)


_DAG_SETTINGS: dict[str, _Show] = {
    "status": str,
    "schedule": wording.schedule,
    "catchup": _flag,
    "start_date": str,
    "end_date": str,
    "owners": _names,
    "tags": _names,
    "alerts": _flag,
    "variables": _names,
    "title": str,
    "description": str,
    "doc": str,
}
_TASK_SETTINGS: dict[str, _Show] = {
    "operator": str,
    "name": str,
    "group": str,
    "kind": lambda kind: kind if kind in ("setup", "teardown") else "",  # the others follow from the operator
    "mapped": _flag,
    "condition": str,
    "trigger_rule": str,
    "retries": str,
    "owner": str,
    "pool": str,
    "timeout": schedules.duration,
    "alerts": _flag,
    "links": lambda links: "; ".join(sorted(map(_link, links))),
    "inlets": _assets,
    "outlets": _assets,
    "connections": _names,
    "variables": _names,
    "doc": str,
}
