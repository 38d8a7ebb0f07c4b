"""Removes the DAGs that the settings exclude, and every reference to them."""

import re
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
        (gone if tagged or dag.file in files or _matches(dag.id, settings) else kept).append(dag)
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


def _matches(text: str, settings: Settings) -> bool:
    return any(fnmatchcase(text, pattern.removeprefix("./").rstrip("/")) for pattern in settings.exclude)


def _file_matches(file: str, settings: Settings) -> bool:
    """A pattern may name the file or a folder above it, from the root or from any folder on the way."""
    parts = PurePosixPath(file).parts
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    if any(
        fnmatchcase(tail, pattern) for tail in tails for pattern in settings.exclude if re.search(r"/|\.\w+$", pattern)
    ):
        return True
    folders = [pattern.removeprefix("./").strip("/") + "/*" for pattern in settings.exclude if "/" in pattern]
    return any(fnmatchcase(tail, pattern) for tail in tails for pattern in folders) or f"./{file}" in settings.exclude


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
