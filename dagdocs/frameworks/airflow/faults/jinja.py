"""What a template asks for, read with Jinja's parser. Nothing is rendered."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from dagdocs.extract.data.rendering import is_template

if TYPE_CHECKING:
    from jinja2 import Environment, nodes

MAX_LENGTH = 1_000_000  # a longer template is not checked

_STRING = r"""'[^'\\{}]*+'|"[^"\\{}]*+\""""
_EXPRESSION = re.compile(rf"""\{{\{{(?:[^{{}}'"]|{_STRING})*+\}}\}}""")  # one with no braces and no escapes
_LITERAL = re.compile(rf"(?P<passed>[=,] *+)(?:{_STRING}|-?[1-9]\d{{0,8}}(?= *+[,)]))|{_STRING}")
_PROVIDED = {"caller", "cycler", "dict", "joiner", "kwargs", "lipsum", "namespace", "range", "self", "super", "varargs"}
_AIRFLOWS_FILTERS = {"ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz"}


class Read(NamedTuple):
    """A name with the keys that follow it: `params['day'].year` is `("params", "day", "year")`."""

    path: tuple[str, ...]
    line: int
    always: bool  # no condition, loop or macro is around it
    is_called: bool


class Outline(NamedTuple):
    error_line: int | None = None  # where Jinja gives up
    reads: tuple[Read, ...] = ()  # apart from those that the template is ready to miss
    bound: frozenset[str] = frozenset()  # the names that it sets, anywhere
    filters: tuple[tuple[str, int], ...] = ()  # that neither Jinja nor Airflow has, with their lines
    includes: tuple[tuple[str, int], ...] = ()  # the files that it cannot do without
    pulls_without_task: tuple[int, ...] = ()  # the lines of `xcom_pull` calls that name no task


@lru_cache(maxsize=4096)
def outline_of_argument(text: str) -> Outline:
    """Its lines mean nothing. Most arguments differ only around their expressions and in the literals that those pass.

    Neither shows in an outline, so such arguments are parsed as one.
    """
    rest = _EXPRESSION.sub(" ", text)
    if is_template(rest) or "{#" in rest or "{{{" in text:
        return outline(text)
    return outline(_LITERAL.sub(_blanked, "".join(_EXPRESSION.findall(text))))


def _blanked(literal: re.Match[str]) -> str:
    if not literal["passed"]:
        return literal[0]
    return literal["passed"] + ("1" if literal[0][-1].isdigit() else "''")


@lru_cache(maxsize=4096)
def outline(text: str) -> Outline:
    if not is_template(text) or len(text) > MAX_LENGTH:
        opening = text.rfind("{#")  # as in the shell's `${#items[@]}`
        is_unclosed = opening > text.rfind("#}") and not is_template(text)
        return Outline(text.count("\n", 0, opening) + 1 if is_unclosed else None)
    from jinja2 import TemplateSyntaxError

    try:
        return _Walk(_environment().parse(text)).outline()
    except TemplateSyntaxError as error:
        return Outline(error.lineno)
    except (RecursionError, ValueError):  # nested too deeply, or a number too long
        return Outline()


@cache
def _environment() -> Environment:
    from jinja2 import Environment

    return Environment(extensions=["jinja2.ext.do"])


class _Walk:
    def __init__(self, tree: nodes.Template) -> None:
        self.reads: list[Read] = []
        self.optional: set[tuple[str, ...]] = set()
        self.bound = set(_PROVIDED)
        self.filters: list[tuple[str, int]] = []
        self.includes: list[tuple[str, int]] = []
        self.pulls_without_task: list[int] = []
        self.visit(tree, True)

    def outline(self) -> Outline:
        """A template that tests for one name may read another only where the first is missing."""
        tests_names = any(len(path) == 1 for path in self.optional)
        reads = (read for read in self.reads if read.path not in self.optional and (read.always or not tests_names))
        return Outline(
            None,
            tuple(reads),
            frozenset(self.bound),
            tuple(self.filters),
            tuple(self.includes),
            tuple(self.pulls_without_task),
        )

    def visit(self, node: nodes.Node, always: bool) -> None:
        from jinja2 import nodes

        callee = node.node if isinstance(node, nodes.Call) else None
        if path := _path(callee or node):
            self.reads.append(Read(path, node.lineno, always, callee is not None))
        self.note(node, always)
        if path and callee is None:
            return
        match node:
            case nodes.If(test=first) | nodes.CondExpr(test=first) | nodes.For(iter=first):
                certain = [first]
            case nodes.And(left=first) | nodes.Or(left=first):
                certain = [first]
            case nodes.Macro():
                certain = []
            case _:
                certain = list(node.iter_child_nodes())
        certain_ids = set(map(id, certain))
        for child in node.iter_child_nodes():
            if not (path and child is callee):
                self.visit(child, always and id(child) in certain_ids)

    def note(self, node: nodes.Node, always: bool) -> None:
        from jinja2 import nodes

        match node:
            case nodes.Name(name=name, ctx="store" | "param") | nodes.Macro(name=name) | nodes.Import(target=name):
                self.bound.add(name)
            case nodes.FromImport(names=names):
                self.bound.update(name if isinstance(name, str) else name[1] for name in names)
            case nodes.For():
                self.bound.add("loop")
            case nodes.Test(name="defined" | "undefined") | nodes.Filter(name="default" | "d") if node.node:
                self.optional.add(_path(node.node))
            case nodes.Filter(name=name) if name not in _environment().filters and name not in _AIRFLOWS_FILTERS:
                self.filters.append((name, node.lineno))
            case nodes.Call(node=nodes.Getattr(attr="xcom_pull"), args=[], dyn_args=None, dyn_kwargs=None):
                if all(keyword.key != "task_ids" for keyword in node.kwargs):
                    self.pulls_without_task.append(node.lineno)
        template = getattr(node, "template", None)
        if isinstance(template, nodes.Const) and always and not getattr(node, "ignore_missing", False):
            self.includes.append((str(template.value), node.lineno))


def _path(node: nodes.Node) -> tuple[str, ...]:
    from jinja2 import nodes

    match node:
        case nodes.Name(name=name, ctx="load"):
            return (name,)
        case nodes.Getattr(node=owner, attr=key) | nodes.Getitem(node=owner, arg=nodes.Const(value=str(key))):
            path = _path(owner)
            return path and (*path, key)
    return ()
