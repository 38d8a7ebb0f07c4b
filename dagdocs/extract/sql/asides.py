"""Takes from a statement the words that its dialect adds, which would pass for tables or hide them."""

from dagdocs.extract.sql.statements import Statement, pattern

_MODIFIERS = r"top\s*\([^()]*\)(?: percent)?|(?:low_priority|high_priority|delayed|quick|ignore|only|or \w+)\b"
# Each has a word to look for first, which is quicker, and a pattern whose group is blanked.
_ASIDES = (
    *((verb, pattern(rf"\b{verb}((?: (?:{_MODIFIERS}))+)")) for verb in ("insert", "update", "delete", "truncate")),
    ("lock", pattern(r"((?:\bwith\s*)?\(\s*(?:no|tab|hold|row|upd|pag)lock[^()]*\))")),
    ("definer", pattern(r"\bcreate (?:or replace )?((?:algorithm|definer)\s*=[^()]*?)\bview\b")),
    ("data", pattern(r"\b(with (?:no )?data)\s*$")),
    ("analyze", pattern(r"\A\s*(explain (?:analyze(?: verbose)?|\([^()]*\)))")),
    ("straight_", pattern(r"\b(straight_)join\b")),
    ("array", pattern(r"\b((?:left )?array join NAME(?: as \w+)?)(?!\s*[(,])")),
)
_INTO_VARIABLES = ("into", pattern(r"\A\s*(?:select|fetch)\b(?s:.*?)(\binto (?:strict )?\w++(?:\s*,\s*\w++)*+)(?!\.)"))
_NAME_AS_VALUE = pattern(r"\b(?:identifier|(?<=\s)table)\s*\(\s*(?:('\s*')|[$:]\w+|\?|_hole\d+_)\s*\)")


def without_asides(statement: Statement, has_variables: bool) -> Statement:
    """Where a script has variables, `SELECT … INTO` sets those, and makes no table."""
    words = statement.bare.lower()
    for word, aside in (*_ASIDES, _INTO_VARIABLES) if has_variables else _ASIDES:
        for found in aside.finditer(statement.bare) if word in words else ():
            statement = _overwritten(statement, *found.span(1), "")
    for found in _NAME_AS_VALUE.finditer(statement.bare) if "identifier" in words or "table" in words else ():
        name = dict(statement.strings).get(found.start(1)) or "_hole_"
        statement = _overwritten(statement, *found.span(), name)
    return statement


def _overwritten(statement: Statement, start: int, end: int, shorter: str) -> Statement:
    """Every other offset and line stays as it is."""
    text, bare = statement.text, statement.bare
    breaks = "\n" * (text.count("\n", start, end) - shorter.count("\n"))
    filling = (shorter + breaks).ljust(end - start)
    return statement._replace(text=text[:start] + filling + text[end:], bare=bare[:start] + filling + bare[end:])
