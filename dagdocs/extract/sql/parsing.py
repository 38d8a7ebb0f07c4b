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


def by_parsing(statement: Statement, dialects: tuple[str, ...]) -> list[Mention] | None:
    """Generated statements often differ only in names such as `part_17`, so they share one parse."""
    text, words = _with_numbered_names(statement.text)
    tables = _parsed_tables(text, dialects)
    if tables is None:
        return None
    found = []
    for role, numbered, line in tables:
        name = _NUMBERED.sub(lambda number: words.get(number[0], number[0]), numbered)
        if name.lower() not in NOT_NAMES and not OF_THE_SYSTEM.search(name):
            found.append(Mention(role, name, statement.first_line + line - 1))
    return found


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
    for table in tables:
        if role := _role_of_target(table):
            is_alias = not table.db and not table.alias and table.name.lower() in aliases  # `UPDATE o … FROM orders o`
            roles[id(aliases[table.name.lower()] if is_alias else table)] = role
    for table in tables:
        name = unquoted(".".join(part.name for part in table.parts))
        is_alias = name.lower() in aliases and not table.alias and _role_of_target(table) is not None
        if is_alias or (id(table) not in roles and _is_cte(table)):
            continue
        is_local = table.this.args.get("temporary") or table.this.args.get("global_")
        if not (is_local or table.find_ancestor(exp.Reference, exp.Lock)):
            yield Mention(roles.get(id(table), "reads"), name, table.parts[-1].meta.get("line", 1))


def _role_of_target(table: exp.Table) -> Role | None:
    """None unless a statement changes the table."""
    node: Any = table.parent if isinstance(table.parent, exp.Schema) else table
    statement = node.parent
    changing = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Create, exp.Into)
    key = "tables" if isinstance(statement, exp.Delete) and statement.args.get("tables") else "this"
    if not isinstance(statement, changing) or node.arg_key != key:
        return None
    properties = statement.args.get("properties")
    is_temporary = properties and properties.find(exp.TemporaryProperty, exp.VolatileProperty)
    return "temporary" if is_temporary or statement.args.get("temporary") else "writes"


def _is_cte(table: exp.Table) -> bool:
    """Whether a `WITH` that is in force here defines the name. A CTE does not see itself, unless it is recursive."""
    name = table.parts[0].name.lower()
    node: Any = table
    while node.parent is not None and not table.db:
        parent = node.parent
        if isinstance(parent, exp.With):
            visible = parent.expressions if parent.recursive else parent.expressions[: node.index]
        else:
            clause = parent.args.get("with_")
            visible = clause.expressions if clause and clause is not node else []
        if any(cte.alias.lower() == name for cte in visible):
            return True
        node = parent
    return False
