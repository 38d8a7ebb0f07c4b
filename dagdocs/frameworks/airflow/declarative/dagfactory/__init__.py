"""dag-factory: `DagFactory` from before 1.0, and `load_yaml_dags` of every release."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.containers import set_item
from dagdocs.evaluator.exceptions import instance_of
from dagdocs.evaluator.host_classes import exposed, model_class
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Native, call
from dagdocs.evaluator.values import MISSING, REST, Cause, Undecided, Value
from dagdocs.frameworks.airflow.authoring.state import state_of
from dagdocs.frameworks.airflow.declarative.building import (
    Config,
    known,
    noting_missing_dags,
    pinned_before,
    start_of,
    step,
)
from dagdocs.frameworks.airflow.declarative.dagfactory.configs import PACKAGE, Source
from dagdocs.frameworks.airflow.declarative.dagfactory.dags import MARK, build_dags
from dagdocs.frameworks.airflow.declarative.documents import read_text
from dagdocs.frameworks.airflow.ignore import IgnoreFiles
from dagdocs.libraries.system import disk

# The methods through which the real class gets its configuration. The model reads it without them.
_CONFIGURING = frozenset(
    "_global_default_args _load_config _load_dag_config _load_yaml_config get_dag_configs get_default_config".split()
)


def _register(vm: Machine, dags: Config, namespace: Value) -> None:
    for name, dag in dags.items():
        set_item(vm, namespace, name, dag)


class Factory(Instance):
    source: Source

    @exposed("__init__")
    def construct(self, config_filepath: Value = None, config: Value = None, *args: Value, **options: Value) -> None:
        options |= zip(("default_args_config_path", "default_args_config_dict"), args, strict=False)
        self.source = Source(self.vm, config_filepath, options.get("config_dict", config), options)
        self.source.is_old |= self.cls.mro[-2].name == "DagFactory"

    @exposed(computed=True)
    def config(self) -> Value:
        return self.source.config

    @exposed()
    def get_dag_configs(self) -> Config:
        return self.source.dags()

    @exposed()
    def get_default_config(self) -> Value:
        return self.source.config.get("default", {})

    @exposed()
    def build_dags(self) -> Config:
        if "config" in self.attrs:
            self.source.config = self.attrs["config"]
        dags = build_dags(self.source)
        if overridden := [
            name for cls in self.cls.mro if not cls.library for name in _CONFIGURING & cls.members.keys()
        ]:
            reason = f"dagdocs does not follow an override of `DagFactory.{min(overridden)}`"
            cause = self.vm.cause(reason, "Edit the factory's `config` instead, or use the live reader.")
            state_of(self.vm).likely_dag_calls.append((self.vm.site, cause))
            for dag in dags.values():
                dag.add_doubt(cause, "The DAG may differ from its configuration file")
        return dags

    @exposed()
    def register_dags(self, dags: Value, globals: Value) -> None:
        _register(self.vm, dags, globals)

    @exposed("generate_dags", "_generate_dags")
    def generate_dags(self, globals: Value) -> None:
        with step(self.vm, self.vm.place, noting_missing_dags(self.vm)):
            # A subclass may override either method.
            dags = call(self.vm, get_attribute(self.vm, self, "build_dags"))
            call(self.vm, get_attribute(self.vm, self, "register_dags"), [dags, globals])

    @exposed()
    def clean_dags(self, globals: Value) -> None:
        """Removes the DAGs that another factory has registered, unless this one has their ids too."""
        if made := [name for name, value in globals.items() if isinstance(value, Instance) and MARK in value.attrs]:
            for name in set(made) - self.source.dags().keys():
                set_item(self.vm, globals, name)


def load_yaml_dags(vm: Machine, globals_dict: Value, dags_folder: Value = None, *args: Value, **options: Value) -> None:
    with step(vm, vm.place, noting_missing_dags(vm)):
        if REST in options:
            raise Undecided(options[REST])
        third = "default_args_config_path" if pinned_before(vm, PACKAGE, 1) else "config_filepath"
        options |= zip(["suffix" if args and isinstance(args[0], list) else third], args, strict=False)
        path, config = options.get("config_filepath"), options.get("config_dict")
        if path is not None or config is not None:
            _register(vm, build_dags(Source(vm, path, config, options)), globals_dict)
            return
        folder = vm.files.absolute(vm.files.folder) if dags_folder is None else disk.path_text(vm, dags_folder)
        suffixes = tuple(known(options.get("suffix")) or (".yaml", ".yml"))
        for path in _config_files(vm, vm.files.normalised(folder), suffixes):
            with step(vm, start_of(vm, path), noting_missing_dags(vm)):
                load = _load_or_fail if pinned_before(vm, PACKAGE, 0, 20) else _load_or_skip
                _register(vm, load(vm, path, options), globals_dict)


def _config_files(vm: Machine, folder: str, suffixes: tuple[str, ...]) -> Iterator[str]:
    if disk.look_up(vm, folder) != "folder":
        raise Undecided(
            vm.unknown(f"`{vm.files.locate(vm, folder)}` is not in the repository", "Commit it.", kind="absent")
        )
    syntax = "regexp" if state_of(vm).version.surely_before(3) else None
    ignore = IgnoreFiles(vm.files.locate(vm, folder), vm.files.sources, syntax)
    for parent, _, names in disk.walk(vm, folder):
        for path in (posixpath.join(parent, name) for name in names if name.endswith(suffixes)):
            if pinned_before(vm, PACKAGE, 1, 1) or not ignore.hides(vm.files.locate(vm, path)):
                yield path


def _load_or_fail(vm: Machine, path: str, options: Config) -> Config:
    return build_dags(Source(vm, path, None, options))


def _load_or_skip(vm: Machine, path: str, options: Config) -> Config:
    """In a folder, dag-factory only logs a file that fails. That is worth a finding if the file was meant for it."""
    made = state_of(vm).dags
    before = len(made)
    try:
        with vm.trying():
            return _load_or_fail(vm, path, options)
    except Raised as error:
        del made[before:]
        text = read_text(vm, path)
        if "tasks:" in text and ("operator:" in text or "decorator:" in text):
            why = error.message if error.public else f"it raises {instance_of(vm, error).name}"
            skipped = Cause(
                f"dag-factory skips `{vm.place.file}`, because {why}", error.site.place, "Correct it.", kind="mistake"
            )
            state_of(vm).likely_dag_calls.append((vm.site, error.uncertainty or skipped))
        return {}


def member(vm: Machine, name: str) -> Value:
    if name in ("DagFactory", "_DagFactory"):
        return model_class(vm, Factory, name)
    return Native(load_yaml_dags, effects=True) if name == "load_yaml_dags" else MISSING
