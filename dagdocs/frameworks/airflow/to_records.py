"""From the evaluated objects to the records that both readers share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

from msgspec.structs import replace

from dagdocs import model
from dagdocs.evaluator.branches import Guard, uncertain_guard
from dagdocs.evaluator.classes import Instance, unwrap
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Object
from dagdocs.evaluator.values import MISSING, Unknown, Value
from dagdocs.extract import records, values
from dagdocs.extract.fields import as_assets, as_doc, as_label
from dagdocs.extract.from_evaluator import Converter, class_path
from dagdocs.frameworks.airflow.authoring import assets, facts
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.dag_arguments import Timetable
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.operators import import_path
from dagdocs.frameworks.airflow.authoring.outputs import Output
from dagdocs.frameworks.airflow.authoring.params import Param
from dagdocs.frameworks.airflow.authoring.signatures import template_endings, templated_fields
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.bodies import RUN_METHODS, follow
from dagdocs.frameworks.airflow.callbacks import callbacks_of
from dagdocs.frameworks.airflow.idioms import DOCUMENTS, IDIOMS
from dagdocs.frameworks.airflow.to_model.params import PARAM
from dagdocs.frameworks.airflow.uris import fingerprint
from dagdocs.frameworks.parse_time_io import io_calls

_NOT_ARGUMENTS = {"task_id", "is_setup", "is_teardown", "template_fields", "auto_register"}
_TIMETABLE_ARGUMENTS = {"Cron": ("cron", "timezone"), "Delta": ("delta",), "Asset": ("assets",)}


class AirflowConverter(Converter):
    def of_object(self, value: Object, depth: int) -> Any:
        match value:
            case Dag():
                return value.id
            case Output():
                return values.Opaque(f"output of {', '.join(task.id for task in value.tasks) or 'the mapped group'}")
            case Task() | Group():
                return values.Opaque(value.id)
            case Param():
                return self.convert(value.attrs.get("value"), depth)
            case assets.Asset():
                return self._asset(value)
            case assets.Condition():
                return self._condition(value, depth)
            case Timetable():
                return self._timetable(value, depth)
        return super().of_object(value, depth)

    def _asset(self, asset: assets.Asset) -> model.Asset:
        name, uri = (unwrap(asset.attrs.get(key)) for key in ("name", "uri"))
        uncertain = any(not isinstance(part, str | None) for part in (name, uri))
        name, uri = (
            p.shown if isinstance(p, Unknown) else p if isinstance(p, str | None) else "{uri}" for p in (name, uri)
        )
        if isinstance(asset, assets.AssetAlias):
            return model.Asset(name, alias=True, uncertain=uncertain)
        if uri and assets.DERIVED in asset.attrs:
            return model.Asset(name, uri, uncertain=uncertain, derived=fingerprint(uri))
        return model.Asset(name, uri, watched=asset.attrs.get("watchers") is not None, uncertain=uncertain)

    def _condition(self, condition: assets.Condition, depth: int) -> model.AssetCondition:
        parts = [self.convert(part, depth) for part in condition.parts]
        nested = tuple(part for part in parts if isinstance(part, model.AssetCondition))
        return model.AssetCondition("any" if condition.needs == "any" else "all", as_assets(parts), nested)

    def _timetable(self, timetable: Timetable, depth: int) -> values.Timetable:
        """Only Airflow's own classes are known to mean what their arguments say."""
        name, args = timetable.name, list(timetable.args)
        given = dict(timetable.attrs) if timetable.cls.library else {}
        if timetable.cls.library and args:
            names = next((names for word, names in _TIMETABLE_ARGUMENTS.items() if word in name), ())
            given |= zip(names, [args] if "Multiple" in name else args, strict=False)
        if "datasets" in given:
            given["assets"] = given["datasets"]
        if "timezone" in given:
            given["timezone"] = _zone_name(given["timezone"])
        wanted = ("cron", "timezone", "delta", "interval", "assets", "timetable")
        return values.Timetable(name, {key: self.convert(given[key], depth) for key in wanted if key in given})

    def arguments(self, holder: Instance) -> dict[str, Any]:
        return {
            name: value if type(value) in values.ATOMS else self(value)
            for name, value in holder.attrs.items()
            if name not in _NOT_ARGUMENTS and name[0] != "_"
        }

    def task(self, task: Task, guard: Guard | None) -> records.TaskRecord:
        operator = unwrap(task.cls.lookup("custom_operator_name"))
        own = [] if task.cls.library else [self.code(task.cls.lookup(name)) for name in RUN_METHODS]
        hole = None if task.hole is None else f"its id depends on an unknown: {task.hole.cause.reason}"
        return records.TaskRecord(
            id=task.id,
            name=task.label,
            operator="unknown" if task.is_placeholder else operator if isinstance(operator, str) else task.cls.name,
            operator_path=_operator_path(task),
            classes=task.traits.classes,
            arguments=self.arguments(task),
            file_endings=_file_endings(task),
            group=(task.group and task.group.id) or None,
            mapped=task.mapped,
            kind=_kind(task),
            condition=guard.condition if guard else hole,
            place=task.site.place,
            inherited=frozenset(task.inherited),
            code=tuple(replace(method, digest=self.digests.of(task.cls)) for method in own if method),
            follow=partial(follow, task),
            callbacks=callbacks_of(task),
        )

    def group(self, group: Group) -> model.Group:
        name = as_label(self(group.attrs.get("group_display_name"))) or group.label
        doc = as_doc(self(group.attrs.get("doc_md"))) or as_doc(self(group.attrs.get("tooltip")))
        return model.Group(group.id, name, (group.parent and group.parent.id) or None, doc, group.mapped)

    def dag(self, dag: Dag, assumptions: tuple[str, ...]) -> records.DagRecord:
        vm = dag.vm
        arguments = {name: value for name, value in self.arguments(dag).items() if name in facts.DAG_PARAMETERS}
        if not arguments.get("default_args"):
            arguments.pop("default_args", None)
        params = dag.attrs.get("params")
        if isinstance(params, dict) and isinstance(arguments.get("params"), dict):
            for name, param in params.items():
                if isinstance(param, Param) and isinstance(name, str):
                    arguments["params"] = arguments["params"] | {name: values.Attributes(PARAM, self.arguments(param))}
        return records.DagRecord(
            id=dag.id,
            file=vm.file,
            line=dag.site.line,
            arguments=arguments,
            tasks=[self.task(task, task_doubt(dag, task)) for task in dag.tasks.values()],
            edges=[
                model.Edge(
                    source, target, as_label(self(edge.label)), uncertain=own_doubt(dag, edge.guards) is not None
                )
                for source, targets in dag.downstream.items()
                for target, edge in targets.items()
            ],
            groups=[self.group(group) for group in dag.groups.values()],
            timezone=_zone_of(dag),
            connections=tuple(sorted(set(_connections_at_import(vm)))),
            variables=tuple(sorted(vm.inputs.variables_read)),
            env=tuple(sorted(vm.inputs.env_read)),
            version=".".join(map(str, dag.state.version.given)) or None,
            callbacks=callbacks_of(dag),
            assumptions=assumptions,
            unchecked=tuple(sorted(dag.state.unchecked)),
        )


def _connections_at_import(vm: Machine) -> Iterator[str]:
    calls = list(io_calls(vm))
    for call in calls:  # grows with the calls that made each receiver
        calls += [call.receiver] if call.receiver else []
        used = IDIOMS.in_call(call.path, call.args, call.kwargs)
        yield from (name for kind, name in used if kind == "connections" and type(name) is str)


def _file_endings(task: Task) -> dict[str, tuple[str, ...]]:
    """Those of the files that each templated argument may name."""
    endings = template_endings(task, DOCUMENTS)
    return dict.fromkeys(templated_fields(task), endings) if endings else {}


def _kind(task: Task) -> model.TaskKind:
    """Only what the operator's classes cannot tell."""
    if task.is_placeholder:
        return "placeholder"
    if task.is_setup:
        return "setup"
    return "teardown" if task.is_teardown else "task"


def _operator_path(task: Task) -> str | None:
    if task.is_placeholder:
        return None
    return import_path(task.vm, task.cls) if task.cls.library else class_path(task.cls)


def own_doubt(dag: Dag, guards: list[Guard | None]) -> Guard | None:
    """Why part of a DAG may be absent although the DAG exists."""
    guard = uncertain_guard(guards)
    return None if guard and dag.guard and any(guard is outer for outer in dag.guard.chain()) else guard


def task_doubt(dag: Dag, task: Task) -> Guard | None:
    return task.guard and own_doubt(dag, [twin.guard for twin in (task, *dag.twins.get(task.id, ()))])


def _zone_of(dag: Dag) -> Value:
    """That of its start date. Before Airflow 3, a naive one gives way to the one in `default_args`."""
    start, defaults = dag.attrs.get("start_date"), dag.attrs.get("default_args")
    is_naive = isinstance(start, datetime) and start.tzinfo is None
    if isinstance(defaults, dict) and (start is None or (is_naive and dag.state.version.major < 3)):
        start = defaults.get("start_date")
    if isinstance(start, str):
        with suppress(ValueError):
            start = datetime.fromisoformat(start)
    return _zone_name(start.tzinfo) if isinstance(start, datetime) else None


def _zone_name(zone: Value) -> Value:
    if zone is None or zone is MISSING or isinstance(zone, str | Unknown):
        return zone
    name = getattr(zone, "key", None) or getattr(zone, "zone", None) or zone.tzname(None) or "UTC"
    return name.removeprefix("UTC") or "UTC"
