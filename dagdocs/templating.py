"""What every user of Jinja shares."""

from collections.abc import MutableMapping
from typing import Any

import jinja2
import markupsafe
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame

from dagdocs import __version__


def bytecode_cache(name: str) -> jinja2.BytecodeCache | None:
    """Compiled templates, kept as Python keeps `.pyc` files. Jinja refuses a folder that is not the user's alone."""
    try:
        return jinja2.FileSystemBytecodeCache(pattern=f"dagdocs-{__version__}-{jinja2.__version__}-{name}-%s")
    except (OSError, RuntimeError):
        return None


def escaped(value: Any) -> str:
    """The text of `markupsafe.escape(value)`. Most values need no change, and making `Markup` of them is slow."""
    kind = type(value)
    if kind is str and not ("&" in value or "<" in value or ">" in value or '"' in value or "'" in value):
        return value  # type: ignore[no-any-return]
    return str(value) if kind is int else value if kind is markupsafe.Markup else markupsafe.escape(value)


class _DirectCode(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        super().visit_Template(node, frame)
        self.writeline(f"from {__name__} import escaped as escape")

    def visit_Getattr(self, node: nodes.Getattr, frame: Frame) -> None:
        if node.node == nodes.Name("self", "load"):  # a block
            super().visit_Getattr(node, frame)
        else:
            self.write("(")
            self.visit(node.node, frame)
            self.write(f").{node.attr}")

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        if forward_caller or node.kwargs or node.dyn_args or node.dyn_kwargs:
            super().visit_Call(node, frame, forward_caller=forward_caller)
        else:
            self.visit(node.node, frame)
            self.visit(nodes.Tuple(node.args, "load"), frame)


class DirectEnvironment(jinja2.Environment):
    """Renders much faster, because `a.b` and `f(x)` mean just what they do in Python.

    So `a.b` finds no key of a mapping, and a function cannot ask for the context. It is not for users' templates.
    """

    code_generator_class = _DirectCode

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja's own is a `ChainMap`, which it copies slowly for every rendering, import and include."""
        return {**self.globals, **(d or {})}
