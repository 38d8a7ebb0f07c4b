"""Decides how each statement of a script is read."""

from collections.abc import Iterator

from dagdocs.extract.sql.asides import without_asides
from dagdocs.extract.sql.keywords import by_keywords, is_plain, outputs, table_functions, uris
from dagdocs.extract.sql.statements import Mention, Missed, Statement, pattern, statements, unquoted

MAX_CHARACTERS = 200_000  # in a statement that is parsed

_ONLY_HOLES = pattern(r"(?:\s*_hole\d+_)+\s*")
_NO_DATA = pattern(
    r"\s*(?:grant|revoke|comment|show|import foreign schema|explain(?![\s(]+analyze)"
    r"|create (?:or replace )?(?:\w+ )?(?:function|procedure|index|trigger|task))\b"
)
_ROUTINE = pattern(
    r"\s*(?:(?:call|exec|execute|perform) [\w\[`\"@]|select \w+\.\w+\s*\("
    r"|\[?\w+\]?\.NAME(?!\s*:?=)|(?!values|select|raiserror|print|return|if|while)\w+\([^()]*\)\s*$)"  # with no verb
)
_LONE_CALL = pattern(
    r"\s*select (?!pg_|current_|has_\w+_privilege|to_(?:regclass|char|date|timestamp)\b"
    r"|(?:now|version|getdate|cast|coalesce|count|nextval|setval|set_config|sleep)\b)"
    r"\w+\s*\([^()]*\)\s*$"
)
_ON_A_SCHEMA = pattern(r"\s*(?:\w+ ){1,4}?(?:schema|database) (?:if (?:not )?exists )?NAME (?:cascade|clone|swap)\b")
_DECLARES = pattern(r"\s*(?:begin )?declare (?!@|\w+ (?:\w+ )*?cursor\b)")
_CHOOSES_SCHEMA = pattern(
    r"\s*(?:(?P<schema>use schema |set (?:\w+ )?search_path(?: to |\s*=\s*))|use (?!warehouse|role))"
    r"(?:(?P<name>NAME)\s*$)?"
)
_WITHOUT_DATABASES = ("clickhouse", "databricks", "hive", "mysql", "spark")  # there, `USE` chooses the schema
_CALLS_A_ROUTINE = "its SQL calls a routine that is stored in the database"
# Words to look for first, a pattern for any part of a statement, and why more data may lie behind it.
_OUT_OF_SIGHT = (
    (("exec",), pattern(r"\sexec(?:ute)? (?!as\b|immediate\b)[\w\[@(]"), _CALLS_A_ROUTINE),
    (
        ("dblink", "open", "external_query", "remote"),
        pattern(r"\b(?:dblink\w*|openquery|openrowset|opendatasource|external_query|remote(?:secure)?)\s*\("),
        "its SQL queries another database",
    ),
    (("@",), pattern(r"\b(?:from|into|join) [\w.]+@\w"), "its SQL queries another database"),
    (("pipe",), pattern(r"\A\s*alter pipe NAME refresh\b"), _CALLS_A_ROUTINE),
    (
        ("@",),
        pattern(r"(?s)\A\s*(?:copy\b.*?\b(?:from|into)|get|list|remove|rm|put \S*) @[\w\"~%]|\bfrom @[\w.]+/"),
        "its SQL uses a stage, whose location is stored in the database",
    ),
)
_NESTS = pattern(r"\s*(?:(?:do|unload|execute immediate)\b|execute ')")
_PIECED_TOGETHER = pattern(r"\s*(?:execute (?:format\s*\(|[^|]*\|\|)|exec(?:ute)?\s*\()")
_CONTROL = pattern(r"(?:\s*+(?:begin\b|else\b|(?:if|else?if)\b(?s:(?!\bwhen\b).)*?\bthen\b))++")


def in_script(text: str, dialects: tuple[str, ...], line: int, may_parse: bool) -> Iterator[Mention | Missed]:
    has_variables, schema, temporary = False, None, set()
    for statement in statements(text, dialects[0], line):
        has_variables = has_variables or _DECLARES.match(statement.bare) is not None
        if chosen := _CHOOSES_SCHEMA.match(statement.bare):
            is_schema = chosen["schema"] or dialects[0] in _WITHOUT_DATABASES
            quoted = [content for _, content in statement.strings if content.isidentifier()]
            name = chosen["name"] or (quoted[0] if quoted and "," not in statement.bare else None)
            schema = unquoted(name) if name and is_schema else None
        for found in _in_statement(statement, dialects, may_parse, has_variables):
            if isinstance(found, Mention) and found.role == "temporary":
                temporary.add(found.name.lower())
            elif isinstance(found, Mention) and schema and _is_bare(found.name) and found.name.lower() not in temporary:
                found = found._replace(name=f"{schema}.{found.name}")
            yield found


def _is_bare(name: str) -> bool:
    """A hole may hold a schema of its own."""
    return "." not in name and "://" not in name and not name.startswith("_hole")


def _in_statement(
    statement: Statement, dialects: tuple[str, ...], may_parse: bool, has_variables: bool
) -> Iterator[Mention | Missed]:
    if not statement.bare.strip() or _NO_DATA.match(statement.bare):
        return
    if control := _CONTROL.match(statement.bare):  # as in `IF EXISTS (…) THEN DELETE …`
        end = control.end()
        yield from by_keywords(statement._replace(bare=statement.bare[:end]))
        for rest in statements(statement.text[end:], dialects[0], statement.line_at(end)):
            yield from _in_statement(rest, dialects, may_parse, has_variables)
        return
    statement = without_asides(statement, has_variables)
    bare, words = statement.bare, statement.bare.lower()
    line = statement.line_at(len(bare) - len(bare.lstrip()))
    yield from uris(statement)
    yield from outputs(statement)
    yield from (Missed("unseen", _CALLS_A_ROUTINE, statement.line_at(at)) for at in table_functions(statement))
    for cues, sign, reason in _OUT_OF_SIGHT:
        if any(cue in words for cue in cues) and (found := sign.search(bare)):
            yield Missed("unseen", reason, statement.line_at(found.end() - 1))
    if _ONLY_HOLES.fullmatch(bare) or _PIECED_TOGETHER.match(bare):
        yield Missed("unknown", "a statement of its SQL is only known at run time", line)
    elif _NESTS.match(bare) and statement.strings:
        offset, inner = statement.strings[0]
        yield from in_script(inner, dialects, statement.line_at(offset), may_parse)
    elif _ON_A_SCHEMA.match(bare):
        yield Missed("unseen", "its SQL changes all the tables of a schema", line)
    elif _ROUTINE.match(bare) or _LONE_CALL.match(bare):
        yield Missed("unseen", _CALLS_A_ROUTINE, line)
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
