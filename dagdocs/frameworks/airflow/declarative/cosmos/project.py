"""The dbt project of a Cosmos DAG or group: its manifest, and the nodes that are to be drawn."""

from __future__ import annotations

from pathlib import PurePosixPath

from msgspec.structs import replace

from dagdocs.evaluator.values import Undecided, Value
from dagdocs.frameworks.airflow.authoring.dag import Dag
from dagdocs.frameworks.airflow.declarative.building import Config, known, pinned_before, sequence, start_of
from dagdocs.frameworks.airflow.declarative.cosmos import manifest, selection
from dagdocs.frameworks.airflow.declarative.cosmos.configs import PACKAGE, setting
from dagdocs.frameworks.airflow.declarative.cosmos.manifest import COMMIT, Node, Nodes
from dagdocs.libraries.system import disk
from dagdocs.model import Place


class Project:
    def __init__(self, dag: Dag, options: Config) -> None:
        self.vm, self.dag = dag.vm, dag
        self.config, self.render = options.get("project_config"), options.get("render_config")
        self._holders = (self.config, options.get("execution_config"), self.render)
        self.manifest = self._manifest()
        self.nodes = manifest.read(self.vm, self.manifest)

    def _manifest(self) -> str:
        """The path of dbt's manifest. If Cosmos would run dbt instead of reading it, the DAG gets a doubt."""
        vm, given = self.vm, setting(self.config, "manifest_path")
        if given is None and self._folder() is None:
            raise Undecided(vm.unknown("Cosmos is given no dbt manifest", COMMIT, kind="absent"))
        path = f"{self._folder()}/target/manifest.json" if given is None else disk.path_text(vm, given)
        manifest.read(vm, path)
        if given is None or setting(self.render, "load_method", "automatic") not in ("automatic", "dbt_manifest"):
            remedy = "Give the manifest to `ProjectConfig` as `manifest_path`, and leave `load_method` unset."
            cause = vm.cause("they come from the committed manifest, which Cosmos does not read", remedy)
            self.dag.add_doubt(cause, "The dbt tasks may differ")
        return path.removeprefix("file://")

    def _folder(self) -> str | None:
        paths = (setting(holder, "dbt_project_path") for holder in self._holders)
        return next((disk.path_text(self.vm, path) for path in paths if path is not None), None)

    @property
    def name(self) -> Value:
        if (folder := setting(self.render, "dbt_project_path") or setting(self.config, "dbt_project_path")) is None:
            return setting(self.config, "project_name")
        return PurePosixPath(disk.path_text(self.vm, folder)).stem

    def selected(self) -> Nodes:
        vm = self.vm
        if setting(self.render, "selector"):
            raise Undecided(
                vm.unknown("dagdocs does not model dbt's named selectors", "Use `select`, or the live reader.")
            )
        select, exclude = (
            [known(statement) for statement in sequence(vm, setting(self.render, name), f"`{name}`")]
            for name in ("select", "exclude")
        )
        try:
            folder = PurePosixPath(self._folder() or "")
        except Undecided:
            folder = PurePosixPath()
        try:
            return selection.chosen(self.nodes, folder, select, exclude, not pinned_before(vm, PACKAGE, 1, 14))
        except selection.UnknownMethod as method:
            raise Undecided(vm.unknown(f"dagdocs does not model the selector method `{method}`")) from None

    def place_of(self, node: Node) -> Place:
        """A node's own file, if it is found beside the `target` folder that holds the manifest."""
        place = start_of(self.vm, self.manifest)
        file = str(PurePosixPath(place.file).parent.parent / node.path)
        return replace(place, file=file) if self.vm.files.sources.kind(file) == "file" else place
