"""Decides how each statement of a script is read."""

from collections.abc import Iterator

from dagdocs.extract.sql.keywords import by_keywords, is_plain, uris
from dagdocs.extract.sql.statements import Mention, Missed, Statement, pattern, statements

MAX_CHARACTERS = 200_000  # in a statement that is parsed

_ONLY_HOLES = pattern(r"(?:\s*_hole\d+_)+\s*")
_NO_DATA = pattern(
    r"\s*(?:grant|revoke|comment|show|explain|create (?:or replace )?(?:\w+ )?(?:function|procedure|index|trigger))\b"
)
_ROUTINE = pattern(r"\s*(?:(?:call|exec|execute|perform) \w|select (?:\* from )?\w+\.\w+\s*\()")
_LONE_CALL = pattern(
    r"\s*select (?!pg_|current_|(?:now|version|getdate|cast|coalesce|count|nextval|setval|set_config|sleep)\b)"
    r"\w+\s*\([^()]*\)\s*$"
)
_NESTS = pattern(r"\s*(?:(?:do|unload|execute immediate)\b|execute ')")
_PIECED_TOGETHER = pattern(r"\s*execute (?:format\s*\(|[^|]*\|\|)")
_CONTROL = pattern(r"(?:\s*+(?:begin\b|else\b|(?:if|else?if)\b(?s:(?!\bwhen\b).)*?\bthen\b))++")


def in_script(text: str, dialects: tuple[str, ...], line: int, may_parse: bool) -> Iterator[Mention | Missed]:
    for statement in statements(text, dialects[0], line):
        bare = statement.bare
        if not bare.strip() or _NO_DATA.match(bare):
            continue
        if control := _CONTROL.match(bare):  # as in `IF EXISTS (…) THEN DELETE …`
            end = control.end()
            yield from by_keywords(statement._replace(bare=bare[:end]))
            yield from in_script(statement.text[end:], dialects, statement.line_at(end), may_parse)
            continue
        line = statement.line_at(len(bare) - len(bare.lstrip()))
        yield from uris(statement)
        if _ONLY_HOLES.fullmatch(bare) or _PIECED_TOGETHER.match(bare):
            yield Missed("unknown", "a statement of its SQL is only known at run time", line)
        elif _NESTS.match(bare) and statement.strings:
            offset, inner = statement.strings[0]
            yield from in_script(inner, dialects, statement.line_at(offset), may_parse)
        elif _ROUTINE.match(bare) or _LONE_CALL.match(bare):
            yield Missed("unseen", "its SQL calls a routine that is stored in the database", line)
            yield from by_keywords(statement)
        elif is_plain(bare):
            yield from by_keywords(statement)
        elif not may_parse or len(bare) > MAX_CHARACTERS:
            yield Missed("limit", "there is too much SQL to parse, so it was read by its keywords", line)
            yield from by_keywords(statement)
        else:
            yield from _parsed(statement, dialects, line)


def _parsed(statement: Statement, dialects: tuple[str, ...], line: int) -> Iterator[Mention | Missed]:
    from dagdocs.extract.sql.parsing import by_parsing  # sqlglot is slow to import

    if (found := by_parsing(statement, dialects)) is not None:
        yield from found
    else:
        yield Missed("unparsed", "a statement of its SQL could not be parsed, and was read by its keywords", line)
        yield from by_keywords(statement)
