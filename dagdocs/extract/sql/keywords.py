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
_CTE = pattern(r"(?:\bwith (?:recursive )?|,\s*)(NAME)\s*(?:\([^()]*\)\s*)?\bas\s*(?:(?:not )?materialized\s*)?\(")
_NO_SOURCE = pattern(r"\b(?:distinct|(?:extract|substring|trim|overlay)\s*\((?:[^()]|\([^()]*\))*?) from\b")
# The first of these that claims a name gives its role. Without a role, it is a keyword here, though a name elsewhere.
_KEYWORDS: tuple[tuple[Role | None, re.Pattern[str]], ...] = (
    (None, pattern(r"\binsert (?:overwrite )?((?:first|row)(?= (?:when|into)\b|\s*$)|local|directory(?=\s*'))\b")),
    (None, pattern(r"\bfrom (program)\s*'")),
    ("temporary", pattern(r"\b(?:temp|temporary|volatile) (?:table|view) (?:if not exists )?(NAME)")),
    ("reads", pattern(r"\bcopy (NAME)\s*(?:\([^()]*\)\s*)?\bto\b")),
    ("writes", pattern(r"\bcopy (?:into )?(NAME)\s*(?:\([^()]*\)\s*)?\bfrom\b")),
    (
        "writes",
        pattern(
            r"\b(?:(?:insert|replace|upsert)(?: ignore| or \w+| overwrite)? into(?: table)?|insert(?: overwrite)?"
            r"(?: table)?|merge(?: into)?|delete from|load data (?:into|overwrite)|into table|swap with|"
            r"(?:create|alter|refresh)(?: \w+){0,4}? (?:table|view)(?: concurrently)?)"
            r"(?: if(?: not)? exists)?(?: only)? (NAME)"
        ),
    ),
    (
        "writes",
        pattern(r"\b(?:truncate(?: table)?|drop(?: \w+)? (?:table|view))(?: if exists)? (NAME(?:\s*,\s*NAME)*)"),
    ),
    ("writes", pattern(r"\bupdate(?: only)? (NAME)(?: as)?(?: \w+)? set\b")),
    ("reads", pattern(r"\b(?:from|join|clone)(?: only)? (NAME)(?!\s*\()")),
    ("reads", pattern(r"(?s)\A(?>.*?\b(?:merge|delete from)\b).*?\busing(?: only)? (NAME)(?!\s*\()")),
    ("reads", pattern(r"\btable(?: if not exists)? NAME\s*\(?\s*\b(?:like|copy) (NAME)")),
    ("reads", pattern(r"\bas[\s(]+table (NAME)(?!\s*\()")),
)
_RENAME = pattern(r"\s*alter (?:\w+ )?(?:table|view)(?: if exists)? (NAME) rename to (NAME)")
_BEFORE_URI = pattern(
    r"(?:\b(?P<writes>to|into|directory|uri\s*=)|\b(?:from|join|location|inpath|uris|read_\w+|\w+_scan))[\s=(\[',]*$"
)


def is_plain(bare: str) -> bool:
    """Whether each table of the statement stands right after a keyword that says what happens to it."""
    source = _FROM.search(bare)
    if source is None or bare.split(None, 1)[0].lower() in ("alter", "copy", "load"):
        return True
    before, after = bare[: source.start()], bare[source.end() :]
    is_nested = before.count("(") != before.count(")")
    return not (is_nested or "(" in after or "," in after or _INTRICATE.match(bare))


def uris(statement: Statement) -> Iterator[Mention]:
    for offset, content in statement.strings:
        if "://" in content[:12] and (lead := _BEFORE_URI.search(statement.bare[max(0, offset - 400) : offset])):
            yield Mention("writes" if lead["writes"] else "reads", content, statement.line_at(offset))


def by_keywords(statement: Statement) -> Iterator[Mention]:
    bare = _NO_SOURCE.sub(lambda found: found[0][:-4] + "    ", statement.bare)
    ctes = {unquoted(name).lower() for name in _CTE.findall(bare)}
    claimed = set()
    for role, keywords in _KEYWORDS:
        for found in keywords.finditer(bare):
            for written in _NAME.finditer(bare, *found.span(1)):
                name = unquoted(written[0])
                is_word = written[0].lower() in NOT_NAMES or name[0].isdigit() or name.lower() in ctes
                if role and written.start() not in claimed and not is_word and not OF_THE_SYSTEM.search(name):
                    yield Mention(role, name, statement.line_at(written.start()))
                claimed.add(written.start())
    if renamed := _RENAME.match(bare):
        old, new = map(unquoted, renamed.groups())
        name = new if "." in new else old[: old.rfind(".") + 1] + new
        yield Mention("writes", name, statement.line_at(renamed.start(2)))
