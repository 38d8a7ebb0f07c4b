"""The variables of a function that can be renamed without changing what it does."""

import ast
import re
import symtable
from collections.abc import Iterable, Iterator

_SEE_VARIABLES = {"dir", "eval", "exec", "f_locals", "locals", "vars"}


def renamable(function: ast.FunctionDef | ast.AsyncFunctionDef, conditions: Iterable[ast.expr]) -> set[str]:
    """`conditions` are those of the `if` statements around it."""
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    if not names or any(getattr(node, "id", getattr(node, "attr", "")) in _SEE_VARIABLES for node in nodes):
        return set()
    try:
        tables = [symtable.symtable(ast.unparse(function), "", "exec")]
    except (SyntaxError, ValueError, RecursionError):  # as with `nonlocal`, away from the function around it
        return set()
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if symbol.is_global() or symbol.is_parameter() or symbol.is_imported() or symbol.is_namespace():
                names.discard(symbol.get_name())
    names -= {name for condition in conditions for name in _variables_in(condition)}
    return names - {name for node in nodes for name in _named_otherwise(node)}


def _variables_in(tree: ast.AST) -> Iterator[str]:
    return (node.id for node in ast.walk(tree) if isinstance(node, ast.Name))


def _named_otherwise(node: ast.AST) -> Iterable[str]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():  # which are compared on their own
            return _variables_in(node)
        case ast.Constant(value=str(text)):  # pandas and DuckDB look up the variables that a query names
            return re.findall(r"\w+", text)
        case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
            return [name]
        case ast.MatchMapping(rest=str(name)):
            return [name]
    return []
