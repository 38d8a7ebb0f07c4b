"""What every user of Jinja shares."""

import jinja2

from dagdocs import __version__


def bytecode_cache(name: str) -> jinja2.BytecodeCache | None:
    """Compiled templates, kept in the user's private temporary folder as Python keeps `.pyc` files."""
    try:
        return jinja2.FileSystemBytecodeCache(pattern=f"dagdocs-{__version__}-{jinja2.__version__}-{name}-%s")
    except (OSError, RuntimeError):
        return None
