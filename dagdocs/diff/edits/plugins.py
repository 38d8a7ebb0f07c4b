"""The repository's code that Airflow itself runs for a DAG, though no DAG imports it."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from dagdocs.diff.edits.definitions import Definition, Module
from dagdocs.evaluator.files import ancestors
from dagdocs.sources import Sources, read_bytes

_LOCAL_SETTINGS = "airflow_local_settings.py"
_DEPTH = 4  # of the folders in which plugins are looked for


class Roots(NamedTuple):
    macros: frozenset[Definition]
    for_every_task: frozenset[Definition]  # listeners, and the hooks of the local settings


def files(sources: Sources, folder: str) -> Iterator[str]:
    """Those that may register something for the DAGs of a folder."""
    for above in ancestors(folder):
        yield posixpath.join(above, _LOCAL_SETTINGS)
        yield posixpath.join(above, "config", _LOCAL_SETTINGS)
        for file in _modules_in(sources, posixpath.join(above, "plugins"), _DEPTH):
            if file.endswith(f"/{_LOCAL_SETTINGS}") or b"AirflowPlugin" in read_bytes(sources, file):
                yield file


def roots(modules: list[Module]) -> Roots:
    def attributes(name: str) -> set[Definition]:
        return {each for module in modules for cls in module.top for each in cls.inner.get(name, ())}

    settings = (module for module in modules if module.file.endswith(_LOCAL_SETTINGS))
    hooks = {each for module in settings for each in module.top if each.name.endswith("_mutation_hook")}
    return Roots(frozenset(attributes("macros")), frozenset(attributes("listeners") | hooks))


def _modules_in(sources: Sources, folder: str, depth: int) -> Iterator[str]:
    for name in (sources.names(folder) or ()) if depth else ():
        path = posixpath.join(folder, name)
        if name.endswith(".py"):
            yield path
        elif "." not in name:
            yield from _modules_in(sources, path, depth - 1)
