"""Removes the DAGs that the settings exclude, and every reference to them."""

from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from dagdocs.model import Argument, Catalog, Dag, Task
from dagdocs.settings import Settings


class Exclusion(NamedTuple):
    catalog: Catalog
    ids: frozenset[str] = frozenset()
    files: frozenset[str] = frozenset()  # those that define or name an excluded DAG
    assets: tuple[str, ...] = ()  # the names and URIs of what excluded DAGs produce


def exclude(catalog: Catalog, settings: Settings) -> Exclusion:
    if not settings.exclude and not settings.exclude_tags:
        return Exclusion(catalog)
    tags = {tag.casefold() for tag in settings.exclude_tags}
    files = {file for file in catalog.files if _file_matches(file, settings)}
    kept: list[Dag] = []
    gone: list[Dag] = []
    for dag in catalog.dags:
        tagged = any(tag.casefold() in tags for tag in dag.tags)
        (gone if tagged or dag.file in files or _id_matches(dag, settings) else kept).append(dag)
    files |= {dag.file for dag in gone} - {dag.file for dag in kept}
    ids = {dag.id for dag in gone} - {dag.id for dag in kept}
    places = {(dag.file, dag.id) for dag in gone}
    findings = tuple(
        each for each in catalog.findings if each.file not in files and (each.file, each.dag) not in places
    )
    dags = tuple(replace(dag, tasks=tuple(_unlinked(task, ids, settings) for task in dag.tasks)) for dag in kept)
    naming = {before.file for before, after in zip(kept, dags, strict=True) if before != after}
    outlets = (asset for dag in gone for task in dag.tasks for asset in task.outlets)
    return Exclusion(
        Catalog(dags, findings, tuple(file for file in catalog.files if file not in files)),
        frozenset(ids),
        frozenset(naming | {dag.file for dag in gone}),
        tuple(sorted({name for asset in outlets for name in (asset.name, asset.uri) if name})),
    )


def _matches(id: str, settings: Settings) -> bool:
    return any(fnmatchcase(id, pattern) for pattern in settings.exclude)


def _file_matches(file: str, settings: Settings) -> bool:
    """A pattern with a slash or an extension names a file or a folder, from the root or from any folder on the way."""
    for pattern in settings.exclude:
        if "/" in pattern or pattern.endswith((".py", ".zip", ".yml", ".yaml")):
            path = pattern.removeprefix("./").strip("/").replace("**/", "*")
            if fnmatchcase(f"/{file}/", f"*/{path}/*"):
                return True
    return False


def _id_matches(dag: Dag, settings: Settings) -> bool:
    """The ids in a file that could not be read are not known, so its name stands for them."""
    return _matches(PurePosixPath(dag.file).stem if dag.stand_in else dag.id, settings)


def _unlinked(task: Task, ids: set[str], settings: Settings) -> Task:
    targets = {
        link.dag
        for link in task.links
        if isinstance(link.dag, str) and (link.dag in ids or _matches(link.dag, settings))
    }
    if not targets:
        return task
    # The other arguments of such a task name the excluded DAG's tasks and parameters.
    arguments = tuple(Argument(argument.name) for argument in task.arguments)
    return replace(task, links=tuple(link for link in task.links if link.dag not in targets), arguments=arguments)
