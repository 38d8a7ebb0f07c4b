"""The tables and objects that SQL reads and writes. Its text may have holes, such as `{schema}.orders`.

sqlglot parses each statement that nests or lists its sources. It is slow to import and to run, so plain statements
are read by their keywords, as are those that it refuses.
"""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from dagdocs.model import GapKind

if TYPE_CHECKING:
    from sqlglot import exp

MAX_CHARACTERS = 200_000  # in a statement that is parsed
Role = Literal["reads", "writes", "temporary"]


class Mention(NamedTuple):
    role: Role
    name: str  # a table's dotted name, or a URI
    line: int


class Missed(NamedTuple):
    kind: GapKind
    reason: str
    line: int


def _pattern(text: str) -> re.Pattern[str]:
    """A space stands for any white space, and NAME for a table's name."""
    part = r"""(?:"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\]|[\w$\#]++)"""
    name = rf"(?:\w++(?:-\w++)++(?=\.)|{part})(?:\.\.?{part})*+"
    return re.compile(text.replace(" ", r"\s+").replace("NAME", name), re.IGNORECASE)


_HOLE = re.compile(r"\$?\{([\w.]*)\}|%\((\w+)\)s|%s\b")
_STAND_IN = re.compile(r"_hole(\d+)_", re.IGNORECASE)
# No keyword has an underscore before a digit, except MySQL's character sets, as in `_utf8'text'`.
_SURELY_A_NAME = re.compile(r"\b(?=_hole|_name|[^\W_]++_)[^\W\d]++\d\w*")
_NUMBERED = re.compile(r"\b_name\d+_\b")
_ONLY_HOLES = re.compile(r"(?:\s*_hole\d+_)+\s*")
_PSQL_LINE = re.compile(r"^[ \t]*\\(?:(copy\b.*)|.*)", re.IGNORECASE | re.MULTILINE)
_BATCH_END = re.compile(r"^GO[ \t]*$", re.MULTILINE)
_ESCAPING = frozenset({"bigquery", "clickhouse", "databricks", "hive", "mysql", "snowflake", "spark"})
_STARTS = _pattern(
    r"(?:\s|\(|--.*\n|/\*(?s:.*?)\*/)*+\\?(?:select|with|insert|update|delete|merge|create|drop|alter|truncate|copy|"
    r"refresh|replace|unload|export|load|call|begin|declare|do|set|use)\s"
)
_NAME = _pattern("NAME")
_NO_DATA = _pattern(
    r"\s*(?:grant|revoke|comment|show|explain|create (?:or replace )?(?:\w+ )?(?:function|procedure|index|trigger))\b"
)
_ROUTINE = _pattern(r"\s*(?:(?:call|exec|execute|perform) \w|select (?:\* from )?\w+\.\w+\s*\()")
_LONE_CALL = _pattern(
    r"\s*select (?!pg_|current_|(?:now|version|getdate|cast|coalesce|count|nextval|setval|set_config|sleep)\b)"
    r"\w+\s*\([^()]*\)\s*$"
)
_NESTS = _pattern(r"\s*(?:(?:do|unload|execute immediate)\b|execute ')")
_PIECED_TOGETHER = _pattern(r"\s*execute (?:format\s*\(|[^|]*\|\|)")
_CONTROL = _pattern(r"(?:\s*+(?:begin\b|else\b|(?:if|else?if)\b(?s:(?!\bwhen\b).)*?\bthen\b))++")
_FROM = _pattern(r"\b(?:from|using)\b")
_INTRICATE = _pattern(r"\s*(?:with|update|delete (?!from))\b|(?s:.*?)\bdistinct from\b|\s*select\b(?s:.*?)\binto\b")
_CTE = _pattern(r"(?:\bwith (?:recursive )?|,\s*)(NAME)\s*(?:\([^()]*\)\s*)?\bas\s*(?:(?:not )?materialized\s*)?\(")
_NO_SOURCE = _pattern(r"\b(?:distinct|(?:extract|substring|trim|overlay)\s*\((?:[^()]|\([^()]*\))*?) from\b")
# The first of these that claims a name gives its role.
_KEYWORDS: tuple[tuple[Role, re.Pattern[str]], ...] = (
    ("temporary", _pattern(r"\b(?:temp|temporary|volatile) (?:table|view) (?:if not exists )?(NAME)")),
    ("reads", _pattern(r"\bcopy (NAME)\s*(?:\([^()]*\)\s*)?\bto\b")),
    ("writes", _pattern(r"\bcopy (?:into )?(NAME)\s*(?:\([^()]*\)\s*)?\bfrom\b")),
    (
        "writes",
        _pattern(
            r"\b(?:(?:insert|replace|upsert)(?: ignore| or \w+| overwrite)? into(?: table)?|insert(?: overwrite)?"
            r"(?: table)?|merge(?: into)?|delete from|load data (?:into|overwrite)|into table|swap with|"
            r"(?:create|alter|refresh)(?: \w+){0,4}? (?:table|view)(?: concurrently)?)"
            r"(?: if(?: not)? exists)?(?: only)? (NAME)"
        ),
    ),
    (
        "writes",
        _pattern(r"\b(?:truncate(?: table)?|drop(?: \w+)? (?:table|view))(?: if exists)? (NAME(?:\s*,\s*NAME)*)"),
    ),
    ("writes", _pattern(r"\bupdate(?: only)? (NAME)(?: as)?(?: \w+)? set\b")),
    ("reads", _pattern(r"\b(?:from|join|using|clone)(?: only)? (NAME)(?!\s*\()")),
    ("reads", _pattern(r"\btable(?: if not exists)? NAME\s*\(?\s*\b(?:like|copy) (NAME)")),
    ("reads", _pattern(r"\bas[\s(]+table (NAME)(?!\s*\()")),
)
_RENAME = _pattern(r"\s*alter (?:\w+ )?(?:table|view)(?: if exists)? (NAME) rename to (NAME)")
_NOT_NAMES = frozenset(
    """
    all btree csv current_date current_timestamp delta directory dual files first gin gist into json lateral local
    on orc parquet program row select set sqlite_master stdin stdout table unnest values
    """.split()
)
_OF_THE_SYSTEM = re.compile(r"(?:^|\.)(?:information_schema\.|pg_|__tables__)|^(?:sys|_session)\.|^[#@]", re.IGNORECASE)
_BEFORE_URI = _pattern(
    r"(?:\b(?P<writes>to|into|directory|uri\s*=)|\b(?:from|join|location|inpath|uris|read_\w+|\w+_scan))[\s=(\[',]*$"
)


def looks_like_sql(text: str) -> bool:
    return _STARTS.match(text) is not None


@lru_cache(maxsize=4096)
def mentions(text: str, dialects: tuple[str, ...] = (), may_parse: bool = True) -> tuple[Mention | Missed, ...]:
    """`dialects` are sqlglot's names, the likeliest first. Temporary tables are listed, for the caller to leave out."""
    labels: list[str] = []

    def stand_in(hole: re.Match[str]) -> str:
        labels.append(hole[1] or hole[2] or "value")
        return f"_hole{len(labels) - 1}_"

    def restored(name: str) -> str:
        return _STAND_IN.sub(lambda found: f"{{{''.join(labels[int(found[1]) :][:1])}}}", name)

    text = _PSQL_LINE.sub(lambda line: f"{line[1]};" if line[1] else "", _HOLE.sub(stand_in, text))
    usual = ("bigquery", "mysql") if "`" in text else ("postgres", "snowflake", "bigquery", "tsql")
    found = _in_script(_BATCH_END.sub(";", text), tuple(dict.fromkeys((*dialects, *usual)))[:4], 1, may_parse)
    return tuple(each._replace(name=restored(each.name)) if isinstance(each, Mention) else each for each in found)


class _Statement(NamedTuple):
    text: str
    bare: str  # as long as `text`, with comments and the insides of strings blanked
    strings: list[tuple[int, str]]  # the offset and content of each
    first_line: int

    def line_at(self, offset: int) -> int:
        return self.first_line + self.text.count("\n", 0, offset)


@cache
def _lexer(dialect: str) -> re.Pattern[str]:
    string = r"'(?:[^'\\]|\\.|'')*+'" if dialect in _ESCAPING else r"(?<=\b[Ee])'(?:[^'\\]|\\.)*+'|'(?:[^']|'')*+'"
    comment = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
    if dialect in ("bigquery", "mysql"):
        comment += r"|#[^\n]*"
        string = rf"'''.*?'''|\"\"\".*?\"\"\"|{string}"
    if dialect == "bigquery":
        string += r'|"(?:[^"\\]|\\.)*+"'
    dollars = r"(?P<tag>\$\w*\$)(?P<body>.*?)(?:(?P=tag)|\Z)"
    return re.compile(rf'(?P<comment>{comment})|(?P<string>{string})|{dollars}|"[^"\n]*"|`[^`\n]*`|;|\Z', re.DOTALL)


def _statements(text: str, dialect: str, line: int) -> Iterator[_Statement]:
    start = done = 0
    bare: list[str] = []
    strings: list[tuple[int, str]] = []
    for token in _lexer(dialect).finditer(text):
        bare.append(text[done : token.start()])
        done = token.end()
        if token["comment"]:
            bare.append(" " * len(token[0]))
        elif token["string"] or token["tag"]:
            content = token["body"] if token["tag"] else token[0].strip(token[0][0]).replace("''", "'")
            strings.append((token.start() - start, content))
            bare.append("'".ljust(len(token[0]) - 1) + "'")
        elif token[0] in (";", ""):
            yield _Statement(text[start : token.start()], "".join(bare), strings, line)
            line += text.count("\n", start, done)
            start, bare, strings = done, [], []
        else:
            bare.append(token[0])


def _in_script(text: str, dialects: tuple[str, ...], line: int, may_parse: bool) -> Iterator[Mention | Missed]:
    for statement in _statements(text, dialects[0], line):
        bare = statement.bare
        if not bare.strip() or _NO_DATA.match(bare):
            continue
        if control := _CONTROL.match(bare):  # as in `IF EXISTS (…) THEN DELETE …`
            end = control.end()
            yield from _by_keywords(statement._replace(bare=bare[:end]))
            yield from _in_script(statement.text[end:], dialects, statement.line_at(end), may_parse)
            continue
        line = statement.line_at(len(bare) - len(bare.lstrip()))
        yield from _uris(statement)
        if _ONLY_HOLES.fullmatch(bare) or _PIECED_TOGETHER.match(bare):
            yield Missed("unknown", "a statement of its SQL is only known at run time", line)
        elif _NESTS.match(bare) and statement.strings:
            offset, inner = statement.strings[0]
            yield from _in_script(inner, dialects, statement.line_at(offset), may_parse)
        elif _ROUTINE.match(bare) or _LONE_CALL.match(bare):
            yield Missed("unseen", "its SQL calls a routine that is stored in the database", line)
            yield from _by_keywords(statement)
        elif _is_plain(bare):
            yield from _by_keywords(statement)
        elif not may_parse or len(bare) > MAX_CHARACTERS:
            yield Missed("limit", "there is too much SQL to parse, so it was read by its keywords", line)
            yield from _by_keywords(statement)
        elif (parsed := _by_parsing(statement, dialects)) is not None:
            yield from parsed
        else:
            yield Missed("unparsed", "a statement of its SQL could not be parsed, and was read by its keywords", line)
            yield from _by_keywords(statement)


def _is_plain(bare: str) -> bool:
    """Whether each table of the statement stands right after a keyword that says what happens to it."""
    source = _FROM.search(bare)
    if source is None or bare.split(None, 1)[0].lower() in ("alter", "copy", "load"):
        return True
    before, after = bare[: source.start()], bare[source.end() :]
    is_nested = before.count("(") != before.count(")")
    return not (is_nested or "(" in after or "," in after or _INTRICATE.match(bare))


def _uris(statement: _Statement) -> Iterator[Mention]:
    for offset, content in statement.strings:
        if "://" in content[:12] and (lead := _BEFORE_URI.search(statement.bare[max(0, offset - 400) : offset])):
            yield Mention("writes" if lead["writes"] else "reads", content, statement.line_at(offset))


def _by_keywords(statement: _Statement) -> Iterator[Mention]:
    bare = _NO_SOURCE.sub(lambda found: found[0][:-4] + "    ", statement.bare)
    ctes = {_unquoted(name).lower() for name in _CTE.findall(bare)}
    claimed = set()
    for role, keywords in _KEYWORDS:
        for found in keywords.finditer(bare):
            for written in _NAME.finditer(bare, *found.span(1)):
                name = _unquoted(written[0])
                is_word = written[0].lower() in _NOT_NAMES or name[0].isdigit() or name.lower() in ctes
                if written.start() not in claimed and not is_word and not _OF_THE_SYSTEM.search(name):
                    yield Mention(role, name, statement.line_at(written.start()))
                claimed.add(written.start())
    if renamed := _RENAME.match(bare):
        old, new = map(_unquoted, renamed.groups())
        name = new if "." in new else old[: old.rfind(".") + 1] + new
        yield Mention("writes", name, statement.line_at(renamed.start(2)))


def _unquoted(name: str) -> str:
    return re.sub(r'["`\[\]]', "", name).replace(":", ".").replace("..", ".")


def _by_parsing(statement: _Statement, dialects: tuple[str, ...]) -> list[Mention] | None:
    """Generated statements often differ only in names such as `part_17`, so they share one parse."""
    text, words = _with_numbered_names(statement.text)
    tables = _parsed_tables(text, dialects)
    if tables is None:
        return None
    found = []
    for role, numbered, line in tables:
        name = _NUMBERED.sub(lambda number: words.get(number[0], number[0]), numbered)
        if name.lower() not in _NOT_NAMES and not _OF_THE_SYSTEM.search(name):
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
    import sqlglot
    from sqlglot import exp

    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # it warns of each statement that it does not know
    known = (exp.Query, exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Create, exp.Export)
    for dialect in dialects:
        try:
            tree = sqlglot.parse_one(text, dialect=dialect)
        except Exception:  # on odd input it raises Python's own errors too
            continue
        if isinstance(tree, known):
            return list(_in_tree(tree))
    return None


def _in_tree(tree: exp.Expr) -> Iterator[Mention]:
    from sqlglot import exp

    tables = [table for table in tree.find_all(exp.Table) if isinstance(table.this, exp.Identifier | exp.Dot)]
    aliases = {table.alias.lower(): table for table in tables if table.alias and table.alias != table.name}
    roles: dict[int, Role] = {}
    for table in tables:
        if role := _role_of_target(table):
            is_alias = not table.db and not table.alias and table.name.lower() in aliases  # `UPDATE o … FROM orders o`
            roles[id(aliases[table.name.lower()] if is_alias else table)] = role
    for table in tables:
        name = _unquoted(".".join(part.name for part in table.parts))
        is_alias = name.lower() in aliases and not table.alias and _role_of_target(table) is not None
        if is_alias or (id(table) not in roles and _is_cte(table)):
            continue
        is_local = table.this.args.get("temporary") or table.this.args.get("global_")
        if not (is_local or table.find_ancestor(exp.Reference, exp.Lock)):
            yield Mention(roles.get(id(table), "reads"), name, table.parts[-1].meta.get("line", 1))


def _role_of_target(table: exp.Table) -> Role | None:
    """None unless a statement changes the table."""
    from sqlglot import exp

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
    from sqlglot import exp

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
