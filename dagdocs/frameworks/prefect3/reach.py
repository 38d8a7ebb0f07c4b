"""Whether a piece of code may call a task or flow, judged by the names that it mentions."""

import ast
from functools import lru_cache

from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.objects import Method, Object
from dagdocs.evaluator.scopes import Module, Scope
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.prefect.functions import source_of
from dagdocs.frameworks.prefect.values import parts


def mentions_tasks(node: ast.AST, scope: Scope) -> bool:
    return reaches_tasks(_mentioned(node, scope))


def reaches_tasks(value: Value) -> bool:
    """Whether a value is a task or flow, holds one, or is a function that leads to one."""
    pending, seen = [value], set()
    for each in pending:
        for part in parts(each):
            if not isinstance(part, Object) or id(part) in seen:
                continue
            seen.add(id(part))
            if hasattr(part, "is_flow"):
                return True
            if isinstance(part, Function):
                pending.append(_mentioned(part.node, part.scope))
            elif isinstance(part, Method) or not isinstance(part, Class | Instance):
                pending.append(getattr(part, "function", None) or getattr(part, "func", None) or source_of(part))
    return False


def _mentioned(node: ast.AST, scope: Scope) -> list[Value]:
    """The values of its names, and those of their members that it may read."""
    names, attributes = _names(node)
    values = [scope.peek(name) for name in names] + [scope.cell.cls if scope.cell else None]
    owners: set[int] = set()
    for value in values:
        if isinstance(value, Module | Class | Instance) and id(value) not in owners:
            owners.add(id(value))
            values += [_member(value, name) for name in attributes]
    return values


def _member(owner: Module | Class | Instance, name: str) -> Value:
    if isinstance(owner, Instance):
        return owner.attrs.get(name, owner.cls.lookup(name))
    return owner.lookup(name) if isinstance(owner, Class) else owner.scope.peek(name)


@lru_cache(4096)
def _names(node: ast.AST) -> tuple[set[str], set[str]]:
    roots = node.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else [node]
    nodes = [each for root in roots for each in ast.walk(root)]
    names = {each.id for each in nodes if isinstance(each, ast.Name)}
    return names, {each.attr for each in nodes if isinstance(each, ast.Attribute)}
