"""Answers for a deployment, whose pins may allow several releases of each package."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import TypeVar

from msgspec.structs import replace

from dagdocs.frameworks.airflow.table import stored
from dagdocs.frameworks.airflow.table.choice import Choice, Found, package_of
from dagdocs.frameworks.airflow.table.releases import Fitting, Number, fitting_airflow, fitting_provider
from dagdocs.frameworks.airflow.table.signature import Signature, agreed, signature_in
from dagdocs.frameworks.airflow.table.stored import CORE

T = TypeVar("T")


class Installation:
    def __init__(self, airflow: Number, likely_major: int, pins: Iterable[tuple[str, str]]) -> None:
        self.pins = dict(pins)
        self._fitting = {CORE: fitting_airflow(airflow, likely_major)}
        self.signature = cache(self._signature)
        self.decorator = cache(self._decorator)
        self.lacking = cache(self._lacking)

    def fitting(self, package: str) -> Fitting:
        if package not in self._fitting:
            self._fitting[package] = fitting_provider(package, self.pins.get(package), self._fitting[CORE])
        return self._fitting[package]

    def choice(self, rank: int = 0) -> Choice:
        """The likeliest release of each package, or the next likeliest, and so on."""
        return Choice(partial(self._release, rank))

    def _release(self, rank: int, package: str) -> int:
        indexes = self.fitting(package).indexes
        return indexes[rank % len(indexes)]

    def _answers(self, ask: Callable[[Choice], T]) -> Iterator[tuple[T, set[str]]]:
        """Ask until each fitting release of each package that matters has had its turn."""
        rank, ranks = 0, 1
        while rank < ranks:
            choice = self.choice(rank)
            yield ask(choice), choice.consulted
            ranks = max([ranks, *(len(self.fitting(package).indexes) for package in choice.consulted)])
            rank += 1

    def _lacking(self, path: str, is_module: bool = False) -> frozenset[str]:
        """If no fitting release has a module or a name, the packages that this answer rests on."""
        packages: set[str] = set()
        if package_of(path) is None:
            return frozenset()
        for found, consulted in self._answers(lambda choice: choice.module(path) if is_module else choice.find(path)):
            if found is not None:
                return frozenset()
            packages |= consulted
        return frozenset(packages)

    def _signature(self, path: str) -> Signature | None:
        """That of an operator, a hook or another class, by any path that it can be imported from."""
        found = [each for each, _ in self._answers(partial(_signature_in, path)) if each]
        return agreed([each for each in found if each.is_whole] or found) if found else None

    def is_named_as_imported(self, path: str) -> bool:
        """Whether it is a class whose own name ends the path, in every release that has something there."""
        found = [each for each, _ in self._answers(lambda choice: choice.find(path)) if each]
        ending = path[path.rfind(".") :]
        return bool(found) and all(
            each.path.endswith(ending) and each.definition and each.definition.bases for each in found
        )

    def _decorator(self, name: str) -> Signature | None:
        """That of the operator behind `@task` or `@task.…`."""
        paths = (package.decorators.get(name) for package in stored.packages().values())
        found = [each for path in paths if path and self._is_usable(path) and (each := self.signature(path))]
        return agreed(found) if found else None

    def _is_usable(self, path: str) -> bool:
        """Airflow 2 has decorators of its own, and ignores those of the standard provider."""
        airflow = stored.packages()[CORE].releases[max(self.fitting(CORE).indexes)]
        return package_of(path) != "standard" or not airflow.startswith("2.")


def _signature_in(path: str, choice: Choice) -> Signature | None:
    cls: Found | None = choice.find(path)
    if cls is None or cls.definition is None or not (cls.definition.bases or cls.definition.init):
        return None
    packages = frozenset(filter(None, (package_of(each.path) for each in choice.lineage(cls))))
    return replace(signature_in(choice, cls), packages=packages)


@cache
def installation(airflow: Number = (), likely_major: int = 3, pins: tuple[tuple[str, str], ...] = ()) -> Installation:
    """`airflow` is as much of its version as is known. `pins` are providers' names and specifiers."""
    return Installation(airflow, likely_major, pins)


def docs_url(path: str) -> str | None:
    """The page of an operator in the latest release's reference, if that release has it."""
    found = installation((3,)).choice().find(path)
    if found is None or found.definition is None or (package := package_of(found.path)) in (None, CORE):
        return None
    module, _, name = found.path.rpartition(".")
    if name.startswith("_"):
        return None
    root = f"https://airflow.apache.org/docs/{stored.packages()[package or CORE].docs}/stable"
    return f"{root}/_api/{module.replace('.', '/')}/index.html#{found.path}"
