"""Plugs the model into the evaluator under Airflow's public names.

Most names have had several import paths, so they are told by their last part.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence

from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.gate import exception_type
from dagdocs.evaluator.host_classes import model_class, new
from dagdocs.evaluator.machine import Library, Machine
from dagdocs.evaluator.object_and_type import OBJECT
from dagdocs.evaluator.objects import Native
from dagdocs.evaluator.values import MISSING, Value
from dagdocs.frameworks.airflow.authoring import assets, chains, config, decorators, facts, refusals
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.authoring.dag_arguments import timetable_class
from dagdocs.frameworks.airflow.authoring.group import Group
from dagdocs.frameworks.airflow.authoring.linking import Composite
from dagdocs.frameworks.airflow.authoring.operators import is_operator, operator_class
from dagdocs.frameworks.airflow.authoring.outputs import Output
from dagdocs.frameworks.airflow.authoring.params import Param
from dagdocs.frameworks.airflow.authoring.setups import Block
from dagdocs.frameworks.airflow.authoring.state import State, Version, state_of

_VERSION_FLAG = re.compile(r"AIRFLOW_V_(\d+)_(\d+)(?:_(\d+))?_PLUS")
# `airflow.models.dag` is a module, and `airflow.decorators.dag` a decorator.
_HOMES_OF_DECORATORS = re.compile(
    r"airflow(\.sdk|\.providers\.common\.compat\.sdk|\.models\.dag|\.sdk\.definitions\.dag|.*\.decorators?(\.\w+)?)"
)


def _identity(vm: Machine, value: Value) -> Value:
    return value


def _wrapped_block(vm: Machine, tasks: Value) -> Block:
    block = new(vm, Block)
    block.payload = tasks
    return block


def _current_group(vm: Machine, dag: Value = None) -> Value:
    dag = dag or state_of(vm).dag
    return dag and dag.current_group()


def _parsing_context(vm: Machine) -> Value:
    """As when the scheduler parses the whole file."""
    return Class("AirflowParsingContext", [OBJECT], {"dag_id": None, "task_id": None})


def _empty_class(name: str) -> Callable[[Machine], Class]:
    def make(vm: Machine) -> Class:
        cls = Class(name, [OBJECT])
        cls.unseen = vm.unknown(f"dagdocs does not model `{name}`")
        return cls

    return make


_CURRENT_DAG = Native(lambda vm: state_of(vm).dag, "get_current_dag")
_CURRENT_GROUP = Native(_current_group, "get_current_task_group")

_DECORATORS = decorators.DECORATORS | {
    "asset": assets.AssetDecorator(),
    "dag": decorators.DAG,
    "task_group": decorators.TASK_GROUP,
}
# By their last one or two parts.
_SHARED: dict[str, Value] = {
    **{name: Native(getattr(chains, name), effects=True) for name in ("chain", "chain_linear", "cross_downstream")},
    **{name: config.Enumeration(name) for name in "DagRunState State TaskInstanceState TriggerRule WeightRule".split()},
    **{name: Native(_identity, name) for name in ("apply_defaults", "poke_mode_only", "literal", "ParamsDict")},
    **{
        f"{kind}All": Native(lambda vm, *parts: assets.Condition.of(vm, "all", parts), "All")
        for kind in ("Asset", "Dataset")
    },
    **{
        f"{kind}Any": Native(lambda vm, *parts: assets.Condition.of(vm, "any", parts), "Any")
        for kind in ("Asset", "Dataset")
    },
    **{error.__name__: exception_type(error) for error in facts.IMPORTED_ERRORS},
    "conf.get": Native(config.option, "conf.get"),
    "conf.getboolean": config.typed_option(lambda text: text.lower() in ("t", "true", "1")),
    "conf.getint": config.typed_option(int),
    "context_wrapper": Native(_wrapped_block, "context_wrapper"),
    "DagContext.get_current": _CURRENT_DAG,
    "DagContext.get_current_dag": _CURRENT_DAG,
    "TaskGroupContext.get_current": _CURRENT_GROUP,
    "TaskGroupContext.get_current_task_group": _CURRENT_GROUP,
    "get_current_context": Native(config.current_context, "get_current_context"),
    "get_parsing_context": Native(_parsing_context),
    "get_airflow_home": Native(lambda vm: vm.files.cwd, "get_airflow_home"),
    "is_venv_installed": Native(lambda vm: True, "is_venv_installed"),
    "timezone.datetime": Native(config.aware_datetime),
}
_PER_FILE: dict[str, Callable[[Machine], Value]] = {
    "DAG": lambda vm: model_class(vm, Dag),
    "TaskGroup": lambda vm: model_class(vm, Group),
    "DependencyMixin": lambda vm: model_class(vm, Composite),
    "TaskMixin": lambda vm: model_class(vm, Composite),
    "Label": lambda vm: model_class(vm, chains.Label),
    "EdgeModifier": lambda vm: model_class(vm, chains.Label),
    "XComArg": lambda vm: model_class(vm, Output),
    "PlainXComArg": lambda vm: model_class(vm, Output),
    "Param": lambda vm: model_class(vm, Param),
    "Asset": assets.asset_class,
    "Dataset": lambda vm: model_class(vm, assets.Dataset),
    "AssetAlias": lambda vm: model_class(vm, assets.AssetAlias),
    "DatasetAlias": lambda vm: model_class(vm, assets.AssetAlias),
    "Variable": lambda vm: vm.once("Variable", lambda: config.variable_class(vm)),
    **{name: _empty_class(name) for name in ("SkipMixin", "BranchMixIn", "LoggingMixin")},
    "XCom.__name__": lambda vm: "BaseXCom",
    "airflow.__version__": config.version_text,
    "version.version": config.version_text,
    "AIRFLOW_HOME": lambda vm: vm.files.cwd,
    "settings.DAGS_FOLDER": config.dags_folder,
    "settings.PLUGINS_FOLDER": lambda vm: f"{vm.files.cwd}/plugins",
    "module_loading.import_string": lambda vm: vm.external("pkgutil.resolve_name"),
    "days_ago": lambda vm: vm.external("datetime.datetime").own("now"),
    "timezone.utcnow": lambda vm: vm.external("datetime.datetime").own("now"),
    "timezone.utc": lambda vm: vm.external("datetime.UTC"),
    "dates.datetime": lambda vm: vm.external("datetime.datetime"),
    "dates.timedelta": lambda vm: vm.external("datetime.timedelta"),
    "timezone.parse": lambda vm: vm.external("pendulum.parse"),
}


def member(vm: Machine, dotted: str) -> Value:
    """What a name under `airflow` stands for, apart from operators."""
    module, _, name = dotted.rpartition(".")
    if name in _DECORATORS:
        return _DECORATORS[name] if _HOMES_OF_DECORATORS.fullmatch(module) else MISSING
    if flag := _VERSION_FLAG.fullmatch(name):
        return config.release(vm) >= tuple(int(part or 0) for part in flag.groups())
    if name == "__name__" and state_of(vm).table.is_named_as_imported(module):
        return module.rpartition(".")[2]
    if name == "Variable" and module.startswith("airflow.sdk"):
        return config.variable_class(vm, is_sdk=True)
    if name.endswith(("Timetable", "TimeSchedule")):
        return timetable_class(vm, name)
    if module.startswith("airflow.providers") and "compat" not in module:
        return MISSING
    for key in (f"{module.rpartition('.')[2]}.{name}", name):
        if key in _SHARED or key in _PER_FILE:
            return _SHARED[key] if key in _SHARED else _PER_FILE[key](vm)
    return MISSING


class Airflow(Library):
    def __init__(
        self, version: str | None, options: Iterable[tuple[str, str]], pins: tuple[tuple[str, str], ...] = ()
    ) -> None:
        self.version = version
        self.options = dict(options)
        self.pins = pins

    def start(self, vm: Machine) -> None:
        vm.once(State, lambda: State(Version(self.version), self.options, self.pins))

    def resolve(self, vm: Machine, dotted: str) -> Value:
        if dotted.startswith("airflow."):
            state = state_of(vm)
            if f"{dotted.rpartition('.')[0]}.*" in state.imported and state.table.lacking(dotted):
                return MISSING  # another `import *` may bring it
            _note_style(state.version, dotted)
            if (found := member(vm, dotted)) is not MISSING:
                refusals.check_attribute(vm, dotted)
                return found
        return operator_class(vm, dotted) if is_operator(vm, dotted) else MISSING

    def value_maker(self, vm: Machine, callee: Value) -> Value:
        if isinstance(callee, Class) and callee.library and issubclass(callee.host_class, assets.Asset):
            state = state_of(vm)
            return callee.host_class, *vars(state.version).values(), len(state.refusals)
        return MISSING

    def check_import(self, vm: Machine, module: str, names: Sequence[str]) -> None:
        if module.partition(".")[0] == "airflow":
            state = state_of(vm)
            paths = [f"{module}.{name}" for name in names]
            state.imported.update(paths)
            for path in (module, *paths):
                _note_style(state.version, path)
            refusals.check_import(vm, module, names)


def _note_style(version: Version, path: str) -> None:
    if facts.NEW_IN_3.fullmatch(path):
        version.hint = 3
    elif facts.FROM_1.fullmatch(path):
        version.has_old_imports = True
    elif facts.NEW_IN_2.fullmatch(path):
        version.has_new_imports = True
