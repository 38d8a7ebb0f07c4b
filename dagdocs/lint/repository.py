"""What a rule can see beyond its own DAG."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase, translate
from functools import cached_property
from glob import escape
from pathlib import PurePosixPath

from dagdocs.frameworks import FRAMEWORKS
from dagdocs.lineage import Lineage
from dagdocs.lineage.circles import Circle, circles
from dagdocs.model import Asset, Catalog, Dag, has_holes
from dagdocs.phrases import Spelling
from dagdocs.settings import Settings
from dagdocs.settings.schema import Narrowed
from dagdocs.sources import Sources

_HOLE = re.compile(r"\{+[^{}]*\}+")


class Repository:
    """The catalog, its lineage and the settings.

    `may_define` and `may_produce` tell a name that is missing from one that only could not be read. Unseen code may
    define any name but a near miss of a visible one. A file that fails to load counts only if it mentions the name.
    """

    def __init__(self, catalog: Catalog, settings: Settings, sources: Sources) -> None:
        self.catalog = catalog
        self.settings = settings
        self._sources = sources

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.catalog)

    def may_define(self, dag_id: str, framework: str) -> bool:
        """Whether a DAG that is not in the catalog may exist all the same."""
        return (
            any(fnmatchcase(dag_id, pattern) for pattern in self.settings.lint.external_dags)
            or (framework in self._frameworks_with_unread_dags and not self.dag_ids.mistyped(dag_id))
            or any(pattern.fullmatch(dag_id) for pattern in self._uncertain_ids)
            or _mentions(self._broken_text, dag_id)
        )

    def may_produce(self, asset: Asset, framework: str) -> bool:
        """Whether something may update an asset that no task of the catalog is seen to."""
        names = [name for name in (asset.name, asset.uri) if name]
        return (
            any(fnmatchcase(name, pattern) for name in names for pattern in self.settings.lint.external_assets)
            or framework in self._frameworks_with_unread_tasks
            or any(pattern.fullmatch(name) for name in names for pattern in self._uncertain_outlets)
            or any(_mentions(self._producers_text, PurePosixPath(name).stem or name) for name in names)
        )

    def may_have_task(self, dag: Dag, task_id: str) -> bool:
        """Whether the task is in the code, and may be missing only through an assumption, such as a default."""
        if not dag.assumptions or any(task.id.endswith(f".{task_id}") for task in dag.tasks):
            return False
        text = self._text([dag.file, *(task.place.file for task in dag.tasks if task.place)])
        return re.search(rb"\btask_id\s*=\s*['\"]%b['\"]" % re.escape(task_id.lower().encode()), text) is not None

    def is_called(self, dag: Dag) -> bool:
        """A SubDAG or subflow runs as part of its caller, whatever its own schedule and alerts."""
        return any(dependency.reason == "calls" for dependency in self.lineage.links_to.get(dag.key, ()))

    @cached_property
    def dag_ids(self) -> Spelling:
        return Spelling(dag.id for dag in self.catalog.dags if not dag.stand_in)

    @cached_property
    def produced_assets(self) -> Spelling:
        return Spelling(label for label, use in self.lineage.assets.items() if use.producers)

    @cached_property
    def circles(self) -> dict[str, Circle]:
        return circles(self.lineage)

    @cached_property
    def _frameworks_with_unread_dags(self) -> set[str]:
        files = {found.file for found in self.catalog.findings if found.may_hide_dags}
        unread = (dag for dag in self.catalog.dags if dag.file in files or (dag.stand_in and dag.status != "failed"))
        without_dags = files - {dag.file for dag in self.catalog.dags}
        is_part = isinstance(self.settings, Narrowed)
        return set(FRAMEWORKS) if without_dags or is_part else {dag.framework for dag in unread}

    @cached_property
    def _frameworks_with_unread_tasks(self) -> set[str]:
        partial = (dag for dag in self.catalog.dags if dag.status == "partial")
        unread = (dag for dag in partial if not dag.tasks or any(task.kind == "placeholder" for task in dag.tasks))
        return self._frameworks_with_unread_dags | {dag.framework for dag in unread}

    @cached_property
    def _uncertain_ids(self) -> list[re.Pattern[str]]:
        return _patterns(dag.id for dag in self.catalog.dags if has_holes(dag.id) and not dag.stand_in)

    @cached_property
    def _uncertain_outlets(self) -> list[re.Pattern[str]]:
        outlets = [use.asset for use in self.lineage.assets.values() if use.producers and use.asset.uncertain]
        return _patterns(name for asset in outlets for name in (asset.name, asset.uri) if name)

    @cached_property
    def _broken_text(self) -> bytes:
        return self._text(dag.file for dag in self.catalog.dags if dag.status == "failed")

    @cached_property
    def _producers_text(self) -> bytes:
        """The files that may update more assets than they are seen to. Through an alias, code picks them as it runs."""
        aliases = (use for use in self.lineage.assets.values() if use.asset.alias)
        files = [self.lineage.dags[key].file for use in aliases for key in use.producers]
        return self._text([*files, *(dag.file for dag in self.catalog.dags if dag.status == "failed")])

    def _text(self, files: Iterable[str]) -> bytes:
        return b"\n".join(file.encode() + b"\n" + (self._sources.read(file) or b"") for file in set(files)).lower()


def _patterns(names: Iterable[str]) -> list[re.Pattern[str]]:
    return [re.compile(translate(pattern)) for pattern in {_HOLE.sub("*", escape(name)) for name in names}]


def _mentions(text: bytes, name: str) -> bool:
    word = name.encode().lower()
    return word in text and re.search(rb"(?<![a-z0-9])" + re.escape(word) + rb"(?![a-z0-9])", text) is not None
