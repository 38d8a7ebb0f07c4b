"""What every user of Jinja shares."""

from collections.abc import MutableMapping
from typing import Any

import jinja2

from dagdocs import __version__


def bytecode_cache(name: str) -> jinja2.BytecodeCache | None:
    """Compiled templates, kept as Python keeps `.pyc` files. Jinja refuses a folder that is not the user's alone."""
    try:
        return jinja2.FileSystemBytecodeCache(pattern=f"dagdocs-{__version__}-{jinja2.__version__}-{name}-%s")
    except (OSError, RuntimeError):
        return None


class Environment(jinja2.Environment):
    """Escapes every value, refuses undefined names, and keeps its compiled templates under `name`."""

    def __init__(self, name: str, loader: jinja2.BaseLoader) -> None:
        super().__init__(
            loader=loader,
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            bytecode_cache=bytecode_cache(name),
        )

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja's own is a `ChainMap`, which it copies slowly for every rendering, import and include."""
        return {**self.globals, **(d or {})}
