"""The dbt project of a Cosmos DAG or group, loaded as its `load_method` says, and the nodes that are to be drawn."""

from __future__ import annotations

import posixpath
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import replace

from dagdocs.evaluator.values import Cause, Undecided, Unknown, Value
from dagdocs.extract import dbt
from dagdocs.extract.data.selections import of_nodes
from dagdocs.extract.records import Found
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.declarative.building import Config, known, pinned_before, sequence
from dagdocs.frameworks.airflow.declarative.cosmos import custom_parser, profiles, selection
from dagdocs.frameworks.airflow.declarative.cosmos.configs import PACKAGE, as_data, data_of, setting
from dagdocs.libraries.system import disk
from dagdocs.model import DBT_NOT_FOUND, Gap

_COMMIT = "Commit dbt's `manifest.json`, which `dbt parse` writes, and give it to `ProjectConfig` as `manifest_path`."


class Project:
    def __init__(self, dag: Dag, options: Config) -> None:
        self.vm, self.dag, self.sources = dag.vm, dag, dag.vm.files.sources
        self.config, self.render = options.get("project_config"), options.get("render_config")
        self._profile = options.get("profile_config")
        self._holders = (self.config, self.render, options.get("execution_config"))
        self.is_custom = False
        self._manifest: dbt.Project | None = None
        self._doubts: dict[str, Cause] = {}  # by their reasons, since many nodes may share one

    @property
    def name(self) -> Value:
        if (folder := setting(self.render, "dbt_project_path") or setting(self.config, "dbt_project_path")) is None:
            return setting(self.config, "project_name")
        return PurePosixPath(disk.path_text(self.vm, folder)).stem

    def load(self) -> tuple[dbt.Nodes, dbt.Nodes]:
        """The nodes that Cosmos knows of, and those of them that are selected."""
        try:
            self._check_path()
            nodes, selected = self._load()
        except dbt.Unreadable as error:
            raise Undecided(Unknown(error.cause)) from None
        for cause in self._doubts.values():
            self.dag.add_doubt(replace(cause, remedy=cause.remedy or _COMMIT), "The dbt tasks may differ")
        return nodes, selected

    def _load(self) -> tuple[dbt.Nodes, dbt.Nodes]:
        method = setting(self.render, "load_method", "automatic")
        if method == "dbt_manifest" or (method == "automatic" and setting(self.config, "manifest_path")):
            return self._from_manifest()
        if method == "custom" or (method == "automatic" and self._profile is None):
            return self._from_custom_parser()
        if method == "dbt_ls_file":
            file = self._file(setting(self.render, "dbt_ls_path"), "Commit it.")
            nodes = dbt.read_listing(self.sources, file, self._folder).nodes
        else:
            nodes = self._listed_by_dbt()
        return nodes, nodes

    def _from_manifest(self) -> tuple[dbt.Nodes, dbt.Nodes]:
        try:
            file = self._file(setting(self.config, "manifest_path"), _COMMIT)
        except Undecided as signal:
            if self._folder is None:
                raise
            self._doubt(signal.unknown.cause)  # a deployment writes it, most likely from this project
            if setting(self.render, "selector"):
                nodes = self._listed_by_dbt()
                return nodes, nodes
            project = self._parsed()
        else:
            project = self._manifest = dbt.read_manifest(self.sources, file, self._folder)
        if (name := setting(self.render, "selector")) is None:
            return project.nodes, self._chosen(project, self._statements("select"), self._statements("exclude"))
        if name not in project.selectors:
            raise Undecided(self.vm.unknown(f"the dbt manifest has no selector `{name}`", _COMMIT, kind="mistake"))
        return project.nodes, self._chosen(project, *selection.statements_of(name, project.selectors))

    def _from_custom_parser(self) -> tuple[dbt.Nodes, dbt.Nodes]:
        self.is_custom = True
        models, seeds = (
            PurePosixPath(disk.path_text(self.vm, setting(self.config, f"{kind}_relative_path", kind))).stem
            for kind in ("models", "seeds")
        )
        variables = data_of(self.config, "dbt_vars") or {}
        project = dbt.once(self.sources, custom_parser.parse, self._folder_to_parse(), models, seeds, variables)
        self._doubt(*project.doubts)
        return project.nodes, self._chosen(project, self._statements("select"), self._statements("exclude"))

    def _listed_by_dbt(self) -> dbt.Nodes:
        project, include, exclude = self._parsed(), self._statements("select"), self._statements("exclude")
        found = dbt.select(project, self.vm.place, include, exclude, setting(self.render, "selector"))
        self._doubt(*found.doubts)
        for guess in project.guesses:
            if guess.setting is None or not self.vm.follows(guess.setting, guess):
                self._doubt(guess)
        self._doubt(*(node.doubts["materialized"] for node in found.nodes if "materialized" in node.doubts))
        for criterion in found.unmatched if not self._doubts else ():
            self._warn_of_selection(criterion)
        return {node.id: node for node in sorted(found.nodes, key=lambda node: node.id)}

    def _chosen(self, project: dbt.Project, select: list[str], exclude: list[str]) -> dbt.Nodes:
        """By Cosmos's own rules."""
        folder = PurePosixPath()
        with suppress(Undecided):
            folder = PurePosixPath(self._path() or "")
        wide_names = not pinned_before(self.vm, PACKAGE, 1, 14)
        try:
            chosen, unmatched = selection.chosen(project, folder, select, exclude, wide_names)
        except selection.UnknownMethod as method:
            raise Undecided(self.vm.unknown(f"dagdocs does not model the selector method `{method}`")) from None
        for statement in unmatched if not self._doubts else ():
            self._warn_of_selection(statement)
        return chosen

    def _statements(self, name: str) -> list[str]:
        return [known(statement) for statement in sequence(self.vm, setting(self.render, name), f"`{name}`")]

    def _doubt(self, *causes: Cause) -> None:
        for cause in causes:
            self._doubts.setdefault(cause.reason, cause)

    def _warn_of_selection(self, criterion: str) -> None:
        self.dag.warn(DBT_NOT_FOUND, f"The dbt selection `{criterion}` matches nothing.", "Correct it, or remove it.")

    def _parsed(self) -> dbt.Project:
        return dbt.read_project(self.sources, self._folder_to_parse(), self._invocation)

    @cached_property
    def _invocation(self) -> dbt.Invocation:
        given = data_of(self.render, "env_vars") or data_of(self.config, "env_vars")
        env = {name: as_data(value) for name, value in self.vm.inputs.declared["env"].items()}
        doubted = (key for key in self.vm.inputs.distrusted if isinstance(key, str) and key.startswith("env."))
        env |= {key.removeprefix("env."): dbt.hole(key) for key in doubted}
        env |= given if isinstance(given, dict) else {}
        variables = data_of(self.config, "dbt_vars")
        variables = {} if variables is None else variables
        return replace(profiles.invocation(self.vm, self._profile), vars=variables, env=env)

    @cached_property
    def whole(self) -> dbt.Project:
        """As dbt sees it when a task runs. A listing and the custom parser know neither tables nor all parents."""
        with suppress(dbt.Unreadable):
            return self._manifest or self._parsed()
        return dbt.Project(None, {})

    def work(self, command: str, nodes: list[dbt.Node]) -> Found:
        """What a task runs, reads and writes."""
        whole = [self.whole.nodes[node.id] for node in nodes if node.id in self.whole.nodes]
        causes = [node.doubts["parents"] for node in whole if "parents" in node.doubts]
        if len(whole) < len(nodes):
            causes.append(self.vm.cause("its dbt model is not found in the project"))
        gaps = tuple(Gap("unknown", cause.reason, cause.place) for cause in causes)
        return of_nodes(command, whole, self.whole)._replace(gaps=gaps)

    @cached_property
    def target(self) -> dict[str, Any]:
        """Where the warehouse is, as far as the profile says."""
        return dbt.read_target(self.sources, self._folder, self._invocation)

    def _file(self, path: Value, remedy: str) -> str:
        """The repository's name for a file that dbt wrote."""
        vm = self.vm
        path = disk.path_text(vm, path).removeprefix("file://")
        if "://" in path:
            raise Undecided(vm.unknown("the dbt manifest is in an object store", remedy, kind="outside"))
        if disk.look_up(vm, path) != "file":
            raise Undecided(
                vm.unknown(f"`{vm.files.locate(vm, path)}` is not in the repository", remedy, kind="absent")
            )
        return vm.files.locate(vm, path)

    def _path(self) -> str | None:
        """Of the project, in the deployment."""
        paths = (setting(holder, "dbt_project_path") for holder in self._holders)
        return next((disk.path_text(self.vm, path) for path in paths if path is not None), None)

    def _check_path(self) -> None:
        """A folder that is missing or empty may be filled at deployment. One with other files in it is wrong."""
        with suppress(Undecided):
            path = setting(self.config, "dbt_project_path")
            if path is None or disk.look_up(self.vm, path) != "folder":
                return
            names = disk.names(self.vm, path)
            if dbt.PROJECT_FILE not in names and any(name[0] != "." for name in names):
                folder = self.vm.files.locate(self.vm, disk.path_text(self.vm, path)) or "."
                message = f"`{folder}` holds no `{dbt.PROJECT_FILE}`, so Cosmos will fail to load this file."
                self.dag.warn(DBT_NOT_FOUND, message, "Give `ProjectConfig` the folder that holds it.")

    @cached_property
    def _located(self) -> tuple[str | None, Cause | None]:
        """The project's folder in the repository, and why that is only a guess or is missing."""
        vm, path = self.vm, "{unknown}"
        try:
            if (given := self._path()) is None:
                return None, vm.cause("Cosmos is given no dbt project", _COMMIT)
            path = given
            folder = vm.files.locate(vm, path)
            if disk.look_up(vm, posixpath.join(path, dbt.PROJECT_FILE)) == "file":
                return folder, None
            remedy = "Correct the path, or map it onto the project's folder with the `mounts` setting."
            cause = Cause(f"the repository has no dbt project in `{folder or '.'}`", vm.place, remedy, kind="absent")
        except Undecided as signal:
            cause = signal.unknown.cause
        return dbt.find_project(self.sources, path, vm.files.folder), cause

    @property
    def _folder(self) -> str | None:
        return self._located[0]

    def _folder_to_parse(self) -> str:
        folder, cause = self._located
        if cause and folder is None:
            raise dbt.Unreadable(cause)
        if cause:
            self._doubt(replace(cause, reason=f"they come from `{folder or '.'}`, because {cause.reason}"))
        return folder or ""
