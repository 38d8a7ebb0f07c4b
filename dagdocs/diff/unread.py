"""The files that may define more than was read. A DAG that is missing from one is not known to be gone."""

from pathlib import PurePosixPath

from dagdocs.model import IMPORT_ERROR, Catalog, Dag, Status, Task, has_holes
from dagdocs.sources import Sources


def is_certain(task: Task) -> bool:
    """Whether the task surely exists, under this very id."""
    return task.condition is None and task.kind != "placeholder" and not has_holes(task.id)


def unread_files(catalog: Catalog) -> dict[str, Status]:
    """The files that may define DAGs which the catalog does not show."""
    files: dict[str, Status] = {f.file: "partial" for f in catalog.findings if f.may_hide_dags}
    files |= {dag.file: "partial" for dag in catalog.dags if dag.stand_in or _has_uncertain_id(dag)}
    files |= {dag.file: "failed" for dag in catalog.dags if dag.status == "failed"}
    return files | {f.file: "failed" for f in catalog.findings if f.rule == IMPORT_ERROR}


def _has_uncertain_id(dag: Dag) -> bool:
    return dag.status == "partial" and has_holes(dag.id)


class UnreadFiles:
    """Those of the base (`before`) and of the head (`after`), each with its status."""

    def __init__(self, base: Catalog, head: Catalog, sources: Sources | None) -> None:
        self.before = unread_files(base)
        self.after = unread_files(head)
        self._sources = sources
        self._newly_unread = sorted(self.after.keys() - self.before.keys())
        self._old_files = {dag.file for dag in base.dags}
        self._files = {*head.files, *(dag.file for dag in head.dags)}

    def may_still_define(self, dag: Dag) -> str | None:
        """The unread file that may still define a DAG which only the base shows."""
        if dag.file in self.after:
            return dag.file
        return next((file for file in self._newly_unread if self._may_have_moved(dag, file)), None)

    def _may_have_moved(self, dag: Dag, file: str) -> bool:
        moved_whole = dag.file not in self._files and file not in self._old_files
        if moved_whole and PurePosixPath(file).name == PurePosixPath(dag.file).name:
            return True
        if self._sources is None:
            return moved_whole
        text = self._sources.read(file) or b""
        mentions = f'"{dag.id}"', f"'{dag.id}'", f"def {dag.id}("
        return any(mention.encode() in text for mention in mentions)
