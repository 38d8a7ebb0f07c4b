"""What to write in place of a module, a name or a keyword that a deployment lacks."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache

from dagdocs.frameworks.airflow.table import stored
from dagdocs.frameworks.airflow.table.choice import Choice, package_of
from dagdocs.frameworks.airflow.table.installation import Installation
from dagdocs.frameworks.airflow.table.stored import CORE, Definition

_PUBLIC_HOMES = ("airflow.sdk", "airflow")
_NO_HOMES = ("._", ".example_dags.", ".common.compat.", ".api_fastapi.", ".serialization.")
# Much used names that were removed with no successor that the table could find.
_INSTEAD = {
    "airflow.utils.dates.days_ago": 'Write a fixed `start_date`; elsewhere, `pendulum.today("UTC").subtract(days=1)`.',
    "airflow.utils.decorators.apply_defaults": "Remove the decorator: every operator has it built in.",
}


def nearest(word: str, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    return next(iter(get_close_matches(word, sorted(known), 1, cutoff)), None)


def for_import(table: Installation, module: str, name: str | None) -> str | None:
    choice = table.choice()
    if name and (path := moved(table, f"{module}.{name}")):
        home, _, new_name = path.rpartition(".")
        return f"Import it from `{home}`." if new_name == name else f"Use `{new_name}`, from `{home}`."
    if last := _last_release_with(f"{module}.{name}" if name else module, table):
        instead = _INSTEAD.get(f"{module}.{name}", "See that package's changelog.")
        return f"It was removed after {last}. {instead}"
    if name and choice.module(module):
        meant = nearest(name, choice.names(module))
    else:
        meant = nearest(module, filter(choice.module, stored.undecoded_modules(package_of(module) or CORE)), 0.9)
    return meant and f"Did you mean `{meant}`?"


@cache
def moved(table: Installation, path: str) -> str | None:
    """What has the same name in another module, or what an older release pointed to."""
    choice = table.choice()
    module, _, name = path.rpartition(".")
    for definition in _earlier_definitions(module, name):
        successors = definition.redirects or (definition.bases[:1] if definition.deprecated else ())
        for found in filter(None, map(choice.find, successors)):
            if found.definition and not found.path.rpartition(".")[2].startswith(("Base", "_")):
                return _public_path(choice, found.path)
    targets = (target for each in _earlier_definitions(module, "*") for target in each.redirects)
    for found in filter(None, (choice.find(f"{target}.{name}") for target in targets)):
        if found.definition:
            return _public_path(choice, found.path)
    homes = sorted(_homes(choice, name), key=lambda home: (package_of(home) != package_of(path), len(home), home))
    return _public_path(choice, f"{homes[0]}.{name}") if homes else None


def _earlier_definitions(module: str, name: str) -> list[Definition]:
    variants = stored.module(package_of(module) or CORE, module).defined.get(name, [])
    return [definition for _, definition in reversed(variants)]


def _homes(choice: Choice, name: str) -> Iterator[str]:
    """The modules that define a class of this name, or offer the name to authors."""
    yield from (home for home in _PUBLIC_HOMES if (found := choice.find(f"{home}.{name}")) and not found.deprecated)
    quoted = f'"{name}":'.encode()
    for package in stored.packages():
        for module, raw in stored.undecoded_modules(package).items():
            if quoted in bytes(raw) and not any(part in module for part in _NO_HOMES):
                definition = choice.definition(module, name)
                if definition and definition.bases and not definition.deprecated:
                    yield module


def _public_path(choice: Choice, path: str) -> str:
    short = f"{_PUBLIC_HOMES[0]}.{path.rpartition('.')[2]}"
    return short if package_of(path) == CORE and choice.find(short) else path


def _last_release_with(path: str, table: Installation) -> str | None:
    package = package_of(path) or CORE
    module, _, name = path.rpartition(".")
    parent = stored.module(package, module)
    held = stored.module(package, path).releases | parent.plain.get(name, 0)
    held |= sum(releases for releases, _ in parent.defined.get(name, ()))
    if held and not table.choice().module(module):
        held |= sum(releases for releases, _ in parent.defined.get("*", ()))  # it passed on another module's names
    if not held or held.bit_length() > min(table.fitting(package).indexes):
        return None
    return f"{stored.title(package)} {stored.packages()[package].releases[held.bit_length() - 1]}"
