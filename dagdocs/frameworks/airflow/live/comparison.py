"""Where a static and a live reading differ. A value that the static one calls unknown differs from nothing."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, structs

from dagdocs.model import Asset, AssetCondition, Catalog, Dag, Schedule, Unknown
from dagdocs.schedules.cron import parse

_DAG_FIELDS = ("schedule", "catchup", "tags", "title", "description")
_TASK_FIELDS = ("operator", "kind", "group", "mapped", "trigger_rule", "retries", "owner", "pool", "timeout", "alerts")
_ASSET_FIELDS = ("inlets", "outlets")


class Difference(Struct, frozen=True):
    file: str
    dag: str | None
    subject: str  # such as "task load: retries"
    static: str
    live: str


def differences(static: Catalog, live: Catalog) -> list[Difference]:
    """By file, then DAG. The DAGs of a file that either reading refuses are not compared."""
    errors = [_errors(static), _errors(live)]
    found = [
        Difference(file, None, "file", *(side.get(file, "loads") for side in errors))
        for file in errors[0].keys() ^ errors[1].keys()
    ]
    ours, theirs = _dags(static), _dags(live)
    for key in ours.keys() | theirs.keys():
        if key in ours and key in theirs:
            found += [Difference(*key, *row) for row in _compare(ours[key], theirs[key])]
        elif key[0] not in errors[0] and key[0] not in errors[1]:
            found.append(Difference(*key, "DAG", _presence(key in ours), _presence(key in theirs)))
    return sorted(found, key=lambda each: (each.file, each.dag or ""))


def _errors(catalog: Catalog) -> dict[str, str]:
    return {each.file: f"fails: {each.message}" for each in reversed(catalog.findings) if each.is_load_failure}


def _dags(catalog: Catalog) -> dict[tuple[str, str], Dag]:
    return {(dag.file, dag.id): dag for dag in catalog.dags if dag.status != "failed" and not dag.stand_in}


def _presence(present: bool) -> str:
    return "present" if present else "absent"


def _compare(static: Dag, live: Dag) -> Iterator[tuple[str, str, str]]:
    if list(map(parse, static.schedule.crons)) == list(map(parse, live.schedule.crons)):  # timetables expand presets
        live = structs.replace(live, schedule=structs.replace(live.schedule, crons=static.schedule.crons))
    yield from _fields("", static, live, _DAG_FIELDS)
    ours, theirs = ({task.id: task for task in dag.tasks} for dag in (static, live))
    for task in ours | theirs:
        if task in ours and task in theirs:
            # A loaded DAG does not have the assets of Cosmos, which names them only as a task runs.
            assets = () if (ours[task].operator_path or "").startswith("cosmos.") else _ASSET_FIELDS
            yield from _fields(f"task {task}: ", ours[task], theirs[task], (*_TASK_FIELDS, *assets, "links"))
        else:
            yield f"task {task}", _presence(task in ours), _presence(task in theirs)
    drawn, real = ({(edge.source, edge.target): edge for edge in dag.edges} for dag in (static, live))
    for ends in drawn | real:
        subject = f"edge {' >> '.join(ends)}"
        if ends in drawn and ends in real:
            yield from _fields(f"{subject}: ", drawn[ends], real[ends], ("label",))
        else:
            yield subject, _presence(ends in drawn), _presence(ends in real)


def _fields(prefix: str, static: Struct, live: Struct, names: tuple[str, ...]) -> Iterator[tuple[str, str, str]]:
    for name in names:
        ours, theirs = getattr(static, name), getattr(live, name)
        if ours != theirs and not _is_uncertain(ours) and _text(ours) != _text(theirs):
            yield prefix + name, _text(ours), _text(theirs)


def _is_uncertain(value: Any) -> bool:
    match value:
        case Unknown() | Asset(uncertain=True) | Schedule(kind="unknown" | "conditional"):
            return True
        case Struct():
            return _is_uncertain(structs.astuple(value))
    return isinstance(value, tuple) and any(map(_is_uncertain, value))


def _text(value: Any) -> str:
    """One spelling for values that mean the same: Airflow normalises URIs, and its default time zone is UTC."""
    match value:
        case None | ():
            return "none"
        case tuple():
            return ", ".join(sorted(map(_text, value)))
        case int() | float() if not isinstance(value, bool):
            return f"{value:.15g}"
        case Asset():
            return (value.uri or value.name or "").rstrip("/")
        case AssetCondition():
            return f"{value.needs} of ({_text(value.assets + value.conditions)})"
        case Schedule():
            return _text_of_fields(structs.replace(value, timezone=None) if value.timezone == "UTC" else value)
        case Struct():
            return _text_of_fields(value)
    return str(value)


def _text_of_fields(value: Struct) -> str:
    return " ".join(name if item is True else _text(item) for name, item in structs.asdict(value).items() if item)
