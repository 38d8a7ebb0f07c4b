"""Finds a statement's tables in sqlglot's tree."""

import logging
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import sqlglot
from sqlglot import exp

from dagdocs.extract.sql.statements import NOT_NAMES, OF_THE_SYSTEM, Mention, Role, Statement, unquoted

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # it warns of each statement that it does not know

_UNDERSTOOD = (exp.Query, exp.Insert, exp.MultitableInserts, exp.Update, exp.Delete, exp.Merge, exp.Create, exp.Export)
# No keyword has an underscore before a digit, except MySQL's character sets, as in `_utf8'text'`.
_SURELY_A_NAME = re.compile(r"\b(?=_hole|_name|[^\W_]++_)[^\W\d]++\d\w*")
_NUMBERED = re.compile(r"\b_name\d+_\b")
_QUOTED = r"""(?:"[^"\n]*"|`[^`\n]*`)"""
_LEADS_TO_A_TABLE = r"(?:select|from|where|join|into|table|using|with|insert|update|do|distinct\s+from)\b"


def _without_tables(depth: int) -> str:
    """A pattern for SQL that can name no table, with parentheses up to this deep."""
    nested = rf"|\({_without_tables(depth - 1)}\)" if depth else ""
    return rf"""(?:[^\w()"`]++|{_QUOTED}|(?!{_LEADS_TO_A_TABLE})\w[\w.]*+{nested})*+"""


_LIST_OR_CONDITION = re.compile(
    rf"{_QUOTED}|(?<![\w.\[$@#:])(?:(?P<select>select)|where)\b"
    rf"(?P<cut>{_without_tables(4)})(?(select)(?=from\s)|(?=\)|\Z))",
    re.IGNORECASE,
)


def by_parsing(statement: Statement, dialects: tuple[str, ...]) -> list[Mention] | None:
    """Generated statements often differ only in their columns, or in names such as `part_17`. They share one parse."""
    skeleton, lines = _skeleton(statement)
    text, words = _with_numbered_names(skeleton)
    tables = _parsed_tables(text, dialects)
    if tables is None:
        return None
    found = []
    for role, numbered, line in tables:
        name = _NUMBERED.sub(lambda number: words.get(number[0], number[0]), numbered)
        if name.lower() not in NOT_NAMES and not OF_THE_SYSTEM.search(name):
            found.append(Mention(role, name, lines[min(line, len(lines)) - 1]))  # sqlglot counts a lone CR too
    return found


def _skeleton(statement: Statement) -> tuple[str, list[int]]:
    """The text with `1` for each select list and condition that can name no table, and where each line came from."""
    cuts = [found.span("cut") for found in _LIST_OR_CONDITION.finditer(statement.bare) if found["cut"]]
    pieces: list[str] = []
    lines: list[int] = []
    start, line = 0, statement.first_line
    for end, following in [*cuts, (len(statement.text), len(statement.text))]:
        pieces.append(statement.text[start:end])
        lines += range(line, line + pieces[-1].count("\n") + 1)
        line += statement.text.count("\n", start, following)
        start = following
    return " 1\n".join(pieces), lines


def _with_numbered_names(text: str) -> tuple[str, dict[str, str]]:
    """The text with `_name0_`, `_name1_` and so on, and the word that each stands for."""
    numbers: dict[str, str] = {}
    numbered = _SURELY_A_NAME.sub(lambda word: numbers.setdefault(word[0], f"_name{len(numbers)}_"), text)
    if len({word.lower() for word in numbers}) < len(numbers):  # `Part_1` and `part_1` must stay one name
        return text, {}
    return numbered, {number: word for word, number in numbers.items()}


@lru_cache(maxsize=4096)
def _parsed_tables(text: str, dialects: tuple[str, ...]) -> list[Mention] | None:
    """None if no dialect takes the statement."""
    for dialect in dialects:
        try:
            tree = sqlglot.parse_one(text, dialect=dialect)
        except Exception:  # on odd input it raises Python's own errors too
            continue
        if isinstance(tree, _UNDERSTOOD):
            return list(_in_tree(tree))
    return None


def _in_tree(tree: exp.Expr) -> Iterator[Mention]:
    tables = [table for table in tree.find_all(exp.Table) if isinstance(table.this, exp.Identifier | exp.Dot)]
    aliases = {table.alias.lower(): table for table in tables if table.alias and table.alias != table.name}
    roles: dict[int, Role] = {}
    stand_ins = set()
    for table in tables:
        if role := _role_of_target(table):
            changed = _behind(table, aliases, tables)
            roles[id(changed)] = role
            if changed is not table:
                stand_ins.add(id(table))
    for table in tables:
        name = unquoted(".".join(part.name for part in table.parts))
        if id(table) in stand_ins or (id(table) not in roles and _cte_of(table)):
            continue
        is_local = table.this.args.get("temporary") or table.this.args.get("global_")
        if not (is_local or table.find_ancestor(exp.Reference, exp.Lock)):
            yield Mention(roles.get(id(table), "reads"), name, table.parts[-1].meta.get("line", 1))


def _behind(target: exp.Table, aliases: dict[str, exp.Table], tables: list[exp.Table]) -> exp.Table:
    """The table that a target stands for: by its alias, or as the source of a CTE that has no other use."""
    name = target.name.lower()
    if target.db:
        return target
    if not target.alias and name in aliases:  # `UPDATE o … FROM orders o`
        return aliases[name]
    if (cte := _cte_of(target)) and sum(table.name.lower() == name for table in tables) == 1:
        return cte.find(exp.Table) or target
    return target


def _role_of_target(table: exp.Table) -> Role | None:
    """None unless a statement changes the table."""
    first = table.parent.parent if isinstance(table.parent, exp.Join) else table
    if first and isinstance(first.parent, exp.Update) and first.arg_key == "this" and first.args.get("joins"):
        return "writes" if _is_assigned_to(table, first.parent) else None
    node: Any = table.parent if isinstance(table.parent, exp.Schema) else table
    statement = node.parent
    changing = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Create, exp.Into)
    key = "tables" if isinstance(statement, exp.Delete) and statement.args.get("tables") else "this"
    if not isinstance(statement, changing) or node.arg_key != key:
        return None
    properties = statement.args.get("properties")
    is_temporary = properties and properties.find(exp.TemporaryProperty, exp.VolatileProperty)
    return "temporary" if is_temporary or statement.args.get("temporary") else "writes"


def _is_assigned_to(table: exp.Table, update: exp.Update) -> bool:
    """In MySQL's `UPDATE a JOIN b`, the columns tell. One that names no table is taken for the first table's."""
    columns = (each.this for each in update.expressions if isinstance(each.this, exp.Column))
    return table.alias_or_name.lower() in {(column.table or update.this.alias_or_name).lower() for column in columns}


def _cte_of(table: exp.Table) -> exp.CTE | None:
    """The `WITH` in force here that defines the name. A CTE does not see itself, unless it is recursive."""
    name = table.parts[0].name.lower()
    node: Any = table
    while node.parent is not None and not table.db:
        parent = node.parent
        if isinstance(parent, exp.With):
            visible: list[exp.CTE] = parent.expressions if parent.recursive else parent.expressions[: node.index]
        else:
            clause = parent.args.get("with_")
            visible = clause.expressions if clause and clause is not node else []
        if found := next((cte for cte in visible if cte.alias.lower() == name), None):
            return found
        node = parent
    return None
