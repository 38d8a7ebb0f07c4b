"""Which of a repository's files import which, from their text alone."""

import posixpath
import re
import sys
from collections.abc import Sequence
from functools import cache

from dagdocs.evaluator.files import ancestors
from dagdocs.evaluator.installed import speaks_of_graphs
from dagdocs.frameworks.conventions import PREFECT
from dagdocs.model import INSTALLED, is_installed
from dagdocs.sources import Sources

_STATEMENT = re.compile(
    rb"^(?:\xef\xbb\xbf)?[ \t]*(?:from[ \t]+([.\w]+)[ \t]+import\b[ \t]*(\([^()]*|(?:.*\\\r?\n)*.*)|import[ \t]+(.+))",
    re.MULTILINE,
)
_NAME = re.compile(rb"#.*|\bas[ \t]+\w+|([.\w]+|\*)")
_INSTALLED = {*sys.stdlib_module_names, "airflow"}


def imported_names(text: bytes) -> list[str]:
    """The dotted names that a file imports: `a.b` for `import a.b` and for `from a import b`."""
    found = []
    for module, members, modules in _STATEMENT.findall(text):
        prefix = module + b"." if module.strip(b".") else module
        found += [(prefix + name).decode() for name in _NAME.findall(members or modules) if name]
    return found


def folders_around(path: str) -> list[str]:
    """From the folder of a path up to the root."""
    return ancestors(path)[1:]


class ImportGraph:
    """Errs towards finding a module: any folder around a file may be on the import path."""

    def __init__(self, sources: Sources, roots: Sequence[str]) -> None:
        self._sources = sources
        self._roots = roots
        self._kind = cache(sources.kind)
        self.text = cache(lambda file: sources.read(file) or b"")
        self.names = cache(lambda file: imported_names(self.text(file)))
        self.imports = cache(self._imports)
        self._installed = cache(self._installed_module)

    def _imports(self, file: str) -> list[str]:
        """The files from which this one takes something."""
        around = folders_around(file)
        roots = [] if is_installed(file) else [*around, *self._roots]
        found = []
        for name in self.names(file):
            parts = name.lstrip(".").split(".")
            if level := len(name) - len(name.lstrip(".")):
                found += self._module(around[level - 1 : level], parts) or self._module(around[level - 1 : level], [])
            elif parts[0] not in _INSTALLED:
                found += self._module(roots, parts) or self._installed(name)
        return list(dict.fromkeys(found))

    def _installed_module(self, name: str) -> list[str]:
        if not (self._kind(INSTALLED) and speaks_of_graphs([name], self._sources, PREFECT)):
            return []
        return self._module([INSTALLED], name.split("."))

    def _module(self, roots: Sequence[str], parts: Sequence[str]) -> list[str]:
        """The file of a module or, if the last part names a member, of the module that has it."""
        for root in roots:
            top = posixpath.join(root, *parts[:1])
            if parts and not self._kind(top) and not self._kind(f"{top}.py"):
                continue
            for size in range(len(parts), max(len(parts) - 2, 0), -1) if parts else [0]:
                path = posixpath.join(root, *parts[:size])
                for file in (f"{path}.py", posixpath.join(path, "__init__.py"))[not size :]:
                    if self._kind(file) == "file":
                        return [file]
        return []
