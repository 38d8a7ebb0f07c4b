"""Rewrites syntax that only a later Python accepts into older syntax with the same meaning and line numbers."""

from __future__ import annotations

import ast
import re
from typing import Any, NamedTuple, TypeVar

import libcst as cst

Definition = TypeVar("Definition", cst.FunctionDef, cst.ClassDef)

MAX_SOURCE = 500_000  # characters; the parser takes about a second for each 100,000
_PLACEHOLDER = "__dagdocs_{}__"
_UNKNOWN = "__import__('typing').TypeAliasType"  # any member that has no model
_code = cst.Module([]).code_for_node


class Older(NamedTuple):
    text: str
    fields: dict[str, str] = {}  # the source of each f-string field, by the name that stands for it
    type_parameters: list[str] = []

    def restore(self, tree: ast.Module) -> ast.Module:
        """Put the fields back into the parsed text, and define the type parameters."""
        tree = _Restorer(self.fields).visit(tree) if self.fields else tree
        start = ast.get_docstring(tree) is not None
        tree.body[start:start] = ast.parse(";".join(f"{name} = {_UNKNOWN}" for name in self.type_parameters)).body
        return tree


def as_older(text: str) -> Older:
    """Rewrite newer syntax so that this Python parses it. Text that no Python accepts stays as it is."""
    if len(text) > MAX_SOURCE or re.search(r"[(\[{]{100}", text):
        return Older(text)
    rewriter = _Rewriter()
    try:
        older = cst.parse_module(text).visit(rewriter).code
        for field in rewriter.fields.values():
            ast.parse(field)
    except (cst.ParserSyntaxError, cst.CSTValidationError, SyntaxError, ValueError):
        return Older(text)
    return Older(older, rewriter.fields, rewriter.type_parameters)


def _lines(node: cst.CSTNode | None) -> int:
    return _code(node).count("\n") if node else 0


class _Rewriter(cst.CSTTransformer):
    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, str] = {}
        self.type_parameters: list[str] = []

    def _placeholder(self, source: str) -> str:
        name = _PLACEHOLDER.format(len(self.fields))
        self.fields[name] = f"({source}\n)"
        return name

    def leave_FormattedStringExpression(
        self, original_node: cst.FormattedStringExpression, updated_node: cst.FormattedStringExpression
    ) -> cst.FormattedStringText:
        node = updated_node
        conversion = node.conversion or ("r" if node.equal and not node.format_spec else None)
        label = ""
        if node.equal:
            written = node.whitespace_before_expression, original_node.expression, node.whitespace_after_expression
            label = "{" + self._placeholder(repr("".join(map(_code, (*written, node.equal))))) + "}"
        field = self._placeholder(_code(node.expression)) + (f"!{conversion}" if conversion else "")
        spec = ":" + "".join(map(_code, node.format_spec)) if node.format_spec else ""
        return cst.FormattedStringText(f"{label}{{{field}{spec}}}")

    def leave_FormattedString(
        self, original_node: cst.FormattedString, updated_node: cst.FormattedString
    ) -> cst.FormattedString:
        """The lines that its fields took go into an empty string that follows it."""
        if not (lost := _lines(original_node) - _lines(updated_node)):
            return updated_node
        padding = cst.FormattedStringText(f"{updated_node.end} {updated_node.end}" + "\\\n" * lost)
        return updated_node.with_changes(parts=[*updated_node.parts, padding])

    def leave_TemplatedString(self, original_node: Any, updated_node: Any) -> cst.BaseExpression:
        return cst.parse_expression(f"({_UNKNOWN}" + "\n" * _lines(original_node) + ")")

    def _without_parameters(self, node: Definition) -> Definition:
        if node.type_parameters is None:
            return node
        self.type_parameters += [parameter.param.name.value for parameter in node.type_parameters.params]
        padding = cst.SimpleWhitespace("\\\n" * _lines(node.type_parameters))
        return node.with_changes(type_parameters=None, whitespace_after_name=padding)

    def leave_FunctionDef(self, original_node: cst.FunctionDef, updated_node: cst.FunctionDef) -> cst.FunctionDef:
        return self._without_parameters(updated_node)

    def leave_ClassDef(self, original_node: cst.ClassDef, updated_node: cst.ClassDef) -> cst.ClassDef:
        return self._without_parameters(updated_node)

    def leave_TypeAlias(self, original_node: cst.TypeAlias, updated_node: cst.TypeAlias) -> cst.Assign:
        value = self.leave_TemplatedString(original_node, updated_node)
        return cst.Assign([cst.AssignTarget(updated_node.name)], value, semicolon=updated_node.semicolon)

    def leave_ExceptHandler(
        self, original_node: cst.ExceptHandler, updated_node: cst.ExceptHandler
    ) -> cst.ExceptHandler:
        kinds = updated_node.type
        if not isinstance(kinds, cst.Tuple) or kinds.lpar or updated_node.name:
            return updated_node
        return updated_node.with_changes(type=kinds.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()]))


class _Restorer(ast.NodeTransformer):
    def __init__(self, fields: dict[str, str]) -> None:
        self.fields = fields

    def visit_Name(self, node: ast.Name) -> Any:
        if node.id not in self.fields:
            return node
        field = ast.parse(self.fields[node.id], mode="eval").body
        for part in ast.walk(field):
            ast.copy_location(part, node)
        return self.visit(field)
