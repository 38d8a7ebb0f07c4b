"""What `extract` asks of a framework: how its users name connections, Variables, results and files."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeVar

from dagdocs.extract.values import Call, Uses
from dagdocs.model import Link

T = TypeVar("T")
UseKind = Literal["connections", "variables", "pulls"]  # the fields of `Uses`
SCRIPTS = (".sql", ".hql", ".sh", ".bash")


class Idioms:
    """A framework overrides what it has."""

    framework: str  # `Dag.framework`
    public_arguments: frozenset[str] = frozenset()  # those whose values are published by default
    linking_calls: frozenset[str] = frozenset()
    follows_results = False  # a task that is given the result of a call uses what that call names

    def in_call(self, path: str, args: Sequence[T], kwargs: Mapping[str, T]) -> Iterable[tuple[UseKind, T]]:
        """The arguments of a call that name something.

        `path` is dotted, and starts at the package where the import is known. A task's own arguments come with none.
        """
        return ()

    def links_in(self, call: Call) -> Iterable[Link]:
        """The other DAGs that a call starts, or whose runs it looks at. Its name is among `linking_calls`."""
        return ()

    def in_template(self, expression: str) -> Iterable[tuple[UseKind, str]]:
        """What the inside of a Jinja `{{ }}` or `{% %}` names."""
        return ()

    def file_endings(self, argument: str) -> tuple[str, ...]:
        """The endings by which a string in this argument is taken for the name of a template file."""
        return SCRIPTS


def uses_of(found: Iterable[tuple[UseKind, str]]) -> Uses:
    names: dict[str, dict[str, None]] = {}
    for kind, name in found:
        names.setdefault(kind, {})[name] = None
    return Uses(**{kind: tuple(distinct) for kind, distinct in names.items()})


def argument(args: Sequence[T], kwargs: Mapping[str, T], position: int, name: str) -> list[T]:
    """The one argument that is given at this position or by this name, or none."""
    if position < len(args):
        return [args[position]]
    return [kwargs[name]] if name in kwargs else []
