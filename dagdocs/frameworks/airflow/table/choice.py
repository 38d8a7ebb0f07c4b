"""Looks names up as Python would, with one release of each package installed."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from dagdocs.frameworks.airflow.table import stored
from dagdocs.frameworks.airflow.table.stored import ANY, CORE, REFERENCE, WITHOUT, Definition, Module

_PROVIDERS = "airflow.providers"
_ADDED_AT_RUN_TIME = ("airflow.composer.", "airflow.macros.")  # by Google's service, and by plugins
_MAX_REDIRECTS = 12
_PLAIN = Definition()


class Found(NamedTuple):
    path: str  # where it is defined
    definition: Definition | None  # None if that is outside the table
    deprecated: bool = False  # it is, or the path by which it was reached


@cache
def package_of(path: str) -> str | None:
    """The package of the table that a module or a name belongs to."""
    path += "."
    if not path.startswith("airflow.") or path.startswith(_ADDED_AT_RUN_TIME):
        return None
    if not path.startswith(f"{_PROVIDERS}."):
        return CORE
    return next((name for name in stored.packages() if name != CORE and path.startswith(f"{root_of(name)}.")), None)


def root_of(package: str) -> str:
    return "airflow" if package == CORE else f"{_PROVIDERS}.{package.replace('-', '.')}"


class Choice:
    def __init__(self, release_of: Callable[[str], int]) -> None:
        self.release_of = release_of
        self.consulted: set[str] = set()  # the packages that the answers so far depend on
        self.lineage = cache(self._lineage)

    def module(self, path: str) -> Module | None:
        if (package := package_of(path)) is None:
            return None
        self.consulted.add(package)
        module = stored.module(package, path)
        return module if self._holds(path, module.releases) else None

    def _holds(self, path: str, releases: int) -> bool:
        return bool(releases >> self.release_of(package_of(path) or CORE) & 1)

    def names(self, path: str) -> list[str]:
        module = self.module(path) or Module()
        return [name for name in (*module.defined, *module.plain) if self.definition(path, name)]

    def definition(self, path: str, name: str) -> Definition | None:
        """What a module itself says about a name."""
        module = self.module(path) or Module()
        if self._holds(path, module.plain.get(name, 0)):
            return _PLAIN
        return next((each for releases, each in module.defined.get(name, ()) if self._holds(path, releases)), None)

    def find(self, path: str, depth: int = 0) -> Found | None:
        """None if there is no such module or name."""
        if package_of(path) is None or depth > _MAX_REDIRECTS:
            return Found(path, None)
        parent, _, name = path.rpartition(".")
        own = self.definition(parent, name)
        if (own is None or path in own.redirects) and (module := self.module(path)):
            return Found(path, _PLAIN, self._holds(path, module.deprecated))
        definition = own or self.definition(parent, "*")
        if definition is None:
            return None
        deprecated = definition.deprecated or self._holds(parent, (self.module(parent) or Module()).deprecated)
        if not definition.redirects:
            return Found(path, own, deprecated)
        for target in definition.redirects:
            if found := self.find(target if own else f"{target}.{name}", depth + 1):
                return found._replace(deprecated=found.deprecated or deprecated)
        # A plain import that fails is the fault of a mix of releases, and not of the name that was asked for.
        return None if definition.lazy or not own else Found(path, None, deprecated)

    def _lineage(self, cls: Found) -> list[Found]:
        """A class and its bases, in the order in which Python searches them."""
        order = [cls]
        for path in cls.definition.bases if cls.definition else ():
            base = self.find(path) or Found(path, None)
            if path.rpartition(".")[2] == "object" or not base.path.startswith("airflow.") or base.definition == _PLAIN:
                continue  # such as `object` and `ABC`
            above = self.lineage(base) if base.path != cls.path else []
            shared = {each.path for each in above}
            order = [each for each in order if each.path not in shared] + above
        return order

    def listed(self, cls: Found | None, member: str) -> list[str]:
        """The value of `template_fields` or `template_ext`."""
        for each in self.lineage(cls) if cls else ():
            items = getattr(each.definition, member) if each.definition else (ANY,)
            if items is not None:
                names = [name for item in items for name in self._expanded(item, member)]
                return [name for name in dict.fromkeys(names) if name[:1] != WITHOUT and WITHOUT + name not in items]
        return []

    def _expanded(self, item: str, member: str) -> list[str]:
        return self.listed(self.find(item[1:]), member) if item.startswith(REFERENCE) else [item]

    def constant(self, cls: Found | None, name: str) -> str | None:
        for each in self.lineage(cls) if cls else ():
            if each.definition and (text := dict(each.definition.constants).get(name)):
                return self.text(text)
        return None

    def text(self, stored_text: str) -> str | None:
        """A text, which may be given as the path of a module's or a class's constant."""
        if not stored_text.startswith(REFERENCE):
            return stored_text
        owner, _, name = stored_text[1:].rpartition(".")
        return self.constant(self.find(stored_text[1:]), "") or self.constant(self.find(owner), name)
