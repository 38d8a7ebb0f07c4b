"""Finds a statement's tables and objects by the keywords before them."""

import re
from collections.abc import Iterator

from dagdocs.extract.sql.statements import NOT_NAMES, OF_THE_SYSTEM, Mention, Role, Statement, pattern, unquoted

_NAME = pattern("NAME")
_FROM = pattern(r"\b(?:from|using)\b")
_INTRICATE = pattern(
    r"\s*(?:with|update|delete (?!from)|insert (?:overwrite )?(?:all|first))\b"
    r"|(?s:.*?)\bdistinct from\b|\s*select\b(?s:.*?)\binto\b"
)
_UPDATES_SEVERAL = pattern(r"\s*update NAME(?: as)?(?: (?!set\b)\w+)?(?:\s*,|(?: \w+){0,2}? join\b)")
_ALIAS = pattern(r"\b(?:from|join|using) (NAME)(?= (?:as )?(\w+))")
_CTE = pattern(r"(?:\bwith (?:recursive )?|,\s*)(NAME)\s*(?:\([^()]*\)\s*)?\bas\s*(?:(?:not )?materialized\s*)?\(")
_NO_SOURCE = pattern(r"\b(?:distinct|(?:extract|substring|trim|overlay)\s*\((?:[^()]|\([^()]*\))*?) from\b")
# The first of these that claims a name gives its role. Without a role, it is a keyword here, though a name elsewhere.
_KEYWORDS: tuple[tuple[Role | None, re.Pattern[str]], ...] = (
    (None, pattern(r"\binsert (?:overwrite )?((?:first|row)(?= (?:when|into)\b|\s*$)|local|directory(?=\s*'))\b")),
    (None, pattern(r"\bfrom (program|s3)\s*'")),
    ("temporary", pattern(r"\b(?:temp|temporary|volatile) (?:table|view) (?:if not exists )?(NAME)")),
    ("reads", pattern(r"\bcopy (NAME)\s*(?:\([^()]*\)\s*)?\bto\b")),
    ("writes", pattern(r"\bcopy (?:into )?(NAME)\s*(?:\([^()]*\)\s*)?\bfrom\b")),
    (
        "writes",
        pattern(
            r"\b(?:(?:insert|replace|upsert)(?: overwrite)? into(?: table)?|insert(?: overwrite)?"
            r"(?: table)?|merge(?: into)?|delete from|load data (?:into|overwrite)|into table|swap with|"
            r"(?:create|alter|refresh)(?: \w+){0,4}? (?:table|view|stream)(?: concurrently)?|"
            r"(?:replace|undrop|restore|repair|with) table|switch(?: partition \w+)? to)"
            r"(?: if(?: not)? exists)?(?: only)? (NAME)"
        ),
    ),
    (
        "writes",
        pattern(r"\b(?:truncate(?: table)?|drop(?: \w+)? (?:table|view))(?: if exists)? (NAME(?:\s*,\s*NAME)*)"),
    ),
    ("writes", pattern(r"\bcreate (?:or replace )?model (?:if not exists )?(NAME)")),
    ("writes", pattern(r"\bmaterialized view (?:if not exists )?NAME to (NAME)")),
    ("writes", pattern(r"\bupdate (NAME)(?: as)?(?: \w+)? set\b")),
    ("writes", pattern(r"(?m)^[ \t]*(?:delete|replace) (?!(?:from|where|when|output|partition)\b)(NAME)")),
    ("writes", pattern(r"\A\s*(?:rename(?: table)?|exchange tables) (NAME(?:(?: to | and |\s*,\s*)NAME)+)")),
    ("reads", pattern(r"\b(?:from|join|clone)(?: only)? (NAME)(?!\s*\()")),
    ("reads", pattern(r"(?s)\A(?>.*?\b(?:merge|delete from)\b).*?\busing(?: only)? (NAME)(?!\s*\()")),
    ("reads", pattern(r"\btable(?: if not exists)? NAME\s*\(?\s*\b(?:like|copy) (NAME)")),
    ("reads", pattern(r"(?:\A\s*|\bas[\s(]+|\bstream NAME on )table (NAME)(?!\s*\()")),
)
_RENAME = pattern(
    r"\s*alter (?:\w+ )?(?:table|view)(?: if exists)? (?P<old>NAME) "
    r"(?:rename (?:to |as |(?=NAME\s*$))(?P<new>NAME)|set schema (?P<schema>NAME))"
)
_OUTPUT = pattern(r"\boutput (?:\$action|inserted\.|deleted\.)(?s:(?!\b(?:from|where|select)\b).)*?\binto (NAME)")
_BEFORE_URI = pattern(
    r"(?:\b(?P<writes>to|into(?: function \w+)?|directory|outfile s3|uri\s*=)"
    r"|\b(?:(?:from|join)(?: s3| gcs)?|(?P<home>(?:external_)?location)|inpath|uris|read_\w+|\w+_scan))[\s=(\[',]*$"
)
_BUILT_IN = r"""
    lateral table values select unnest flatten (?:pos)?explode\w* inline stack range numbers generat\w+ json\w* xml\w*
    open\w+ regexp_\w+ \w*split\w* string_to_\w+ each read_\w+ \w+_scan pg_\w+ pragma_\w+ glob s3\w* gcs url files?
    dblink\w* external_query remote\w* crosstab\d* st_\w+ obj_description
    information_schema\.\w+ pg_catalog\.\w+ sys\.\w+
"""
_TABLE_FUNCTION = pattern(rf"\b(?:from|join|apply) (?:lateral )?(?!(?:{'|'.join(_BUILT_IN.split())})\()[\w.]+\(")
_OF_A_SCHEMA = pattern(r"\s*(?:create|alter) (?:\w+ )?(?:schema|database)\b")
_FILLS_A_TABLE = pattern(r"(?s)\s*create\b.*?\bas[\s(]+(?:select|with)\b")


def is_plain(bare: str) -> bool:
    """Whether each table of the statement stands right after a keyword that says what happens to it."""
    if _UPDATES_SEVERAL.match(bare):
        return False
    source = _FROM.search(bare)
    if source is None or bare.split(None, 1)[0].lower() in ("alter", "copy", "load"):
        return True
    before, after = bare[: source.start()], bare[source.end() :]
    is_nested = before.count("(") != before.count(")")
    return not (is_nested or "(" in after or "," in after or _INTRICATE.match(bare))


def uris(statement: Statement) -> Iterator[Mention]:
    for offset, content in statement.strings:
        if "://" in content[:12] and (lead := _BEFORE_URI.search(statement.bare[max(0, offset - 400) : offset])):
            if lead["home"] and _OF_A_SCHEMA.match(statement.bare):  # only its tables will lie there
                continue
            writes = lead["writes"] or (lead["home"] and _FILLS_A_TABLE.match(statement.bare))
            yield Mention("writes" if writes else "reads", content, statement.line_at(offset))


def table_functions(statement: Statement) -> Iterator[int]:
    """The offsets of the calls that stand in place of a table, and are not built in."""
    bare = statement.bare
    if "(" in bare and _TABLE_FUNCTION.search(bare):
        yield from (found.end() - 1 for found in _TABLE_FUNCTION.finditer(_with_sources_only(bare)))


def _with_sources_only(bare: str) -> str:
    """Without the `FROM` of `EXTRACT(… FROM …)` and the like."""
    return _NO_SOURCE.sub(lambda found: found[0][:-4] + "    ", bare)


def outputs(statement: Statement) -> Iterator[Mention]:
    """The tables that get a copy of the changed rows, in SQL Server."""
    for found in _OUTPUT.finditer(statement.bare) if "output" in statement.bare.lower() else ():
        if not OF_THE_SYSTEM.search(name := unquoted(found[1])):
            yield Mention("writes", name, statement.line_at(found.start(1)))


def by_keywords(statement: Statement) -> Iterator[Mention]:
    bare = _with_sources_only(statement.bare)
    ctes = {unquoted(name).lower() for name in _CTE.findall(bare)}
    aliases = {alias.lower(): unquoted(name) for name, alias in _ALIAS.findall(bare)}
    claimed = set()
    for role, keywords in _KEYWORDS:
        for found in keywords.finditer(bare):
            for written in _NAME.finditer(bare, *found.span(1)):
                name = unquoted(written[0])
                name = aliases.get(name.lower(), name) if role == "writes" else name  # `UPDATE o … FROM orders o`
                is_word = written[0].lower() in NOT_NAMES or name[0].isdigit() or name.lower() in ctes
                if role and written.start() not in claimed and not is_word and not OF_THE_SYSTEM.search(name):
                    yield Mention(role, name, statement.line_at(written.start()))
                claimed.add(written.start())
    if renamed := _RENAME.match(bare):
        schema, dot, table = unquoted(renamed["old"]).rpartition(".")
        new = unquoted(renamed["new"] or f"{renamed['schema']}.{table}")
        yield Mention("writes", new if "." in new else schema + dot + new, statement.line_at(renamed.end() - 1))
