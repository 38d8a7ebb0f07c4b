"""The DAGs of a dag-factory configuration."""

from __future__ import annotations

from datetime import timedelta

from dagdocs.evaluator.host_classes import model_class
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import Unknown, Value
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.dag_demands import dag_keywords
from dagdocs.frameworks.airflow.declarative.building import (
    Config,
    adding_doubt,
    member_of_file,
    noting_missing_dags,
    only,
    pinned_before,
    step,
    without,
)
from dagdocs.frameworks.airflow.declarative.dagfactory.arguments import converted, is_from_1, schedule
from dagdocs.frameworks.airflow.declarative.dagfactory.configs import PACKAGE, Source
from dagdocs.frameworks.airflow.declarative.dagfactory.tasks import Graph
from dagdocs.frameworks.airflow.declarative.documents import place_of, read_text
from dagdocs.libraries.system import disk

MARK = "is_dagfactory_auto_generated"
_PASSED_ON = frozenset(
    """
    access_control catchup dag_display_name dagrun_timeout default_args description doc_md end_date
    is_paused_upon_creation max_active_runs max_active_tasks on_failure_callback on_success_callback params
    render_template_as_native_obj sla_miss_callback start_date template_searchpath
    """.split()
)


def build_dags(source: Source) -> Config:
    vm, dags = source.vm, {}
    configs = source.dags()
    source.infer_release()
    for name, config in configs.items():
        with step(vm, place_of(vm, config), noting_missing_dags(vm)):
            dags[name] = _dag(vm, name, converted(vm, source.settings(config)), source.is_old)
    return dags


def _dag(vm: Machine, name: Value, config: Config, is_old: bool) -> Dag:
    if is_old and "tasks" not in config:
        raise vm.error(KeyError, "a DAG has no `tasks`")
    if config.get("schedule_interval") is not None and is_from_1(vm):
        vm.complain(ValueError, "dag-factory takes `schedule` in place of `schedule_interval` since 1.0")
    arguments = only(config, _PASSED_ON & dag_keywords(vm))
    if is_old:
        arguments = without(arguments, frozenset({"start_date", "end_date"}))
    with step(vm, vm.place, lambda unknown: arguments.update(schedule=unknown)):
        arguments |= _schedule(vm, config, is_old)
    with step(vm, vm.place, lambda unknown: arguments.update(doc_md=unknown)):
        arguments |= _documentation(vm, config)
    if "schedule" in arguments and "schedule" not in dag_keywords(vm):
        arguments["schedule_interval"] = arguments.pop("schedule")
    dag: Dag = call(vm, model_class(vm, Dag), [name], arguments)
    dag.attrs["tags"] = _tags(vm, config.get("tags"))  # they are assigned, which escapes the checks of `DAG()`
    dag.attrs[MARK] = True
    with step(vm, vm.place, adding_doubt(dag, "The DAG's tasks are not known")):
        Graph(dag, config).build()
    return dag


def _tags(vm: Machine, tags: Value) -> Value:
    if isinstance(tags, Unknown) or pinned_before(vm, PACKAGE, 0, 21):
        return tags
    return list(dict.fromkeys([*(tags or ()), "dagfactory"]))


def _schedule(vm: Machine, config: Config, is_old: bool) -> Config:
    for key in ("timetable", "schedule"):
        if config.get(key) is not None:
            return {key: schedule(vm, config[key])}
    return {"schedule": schedule(vm, config.get("schedule_interval", timedelta(days=1)))} if is_old else {}


def _documentation(vm: Machine, config: Config) -> Config:
    """dag-factory also appends the whole configuration, which is left out here because it shows every value."""
    if config.get("doc_md_python_callable_file") is not None:
        function = member_of_file(vm, config["doc_md_python_callable_file"], config["doc_md_python_callable_name"])
        return {"doc_md": call(vm, function, (), config.get("doc_md_python_arguments"))}
    path = config.get("doc_md_file_path")
    return {} if path is None else {"doc_md": read_text(vm, disk.path_text(vm, path))}
