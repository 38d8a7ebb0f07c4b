"""Which rules apply to a file and at what level, and the `# dagdocs: ignore[rule]` comments that silence findings."""

import re
import tokenize
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache

from dagdocs.errors import UserError
from dagdocs.lint.definition import Rule
from dagdocs.model import Finding, Level, Place
from dagdocs.phrases import Spelling
from dagdocs.settings import LintSettings
from dagdocs.sources import Sources

ALL = "*"  # every rule; under a path, every rule that is on
_COMMENT = re.compile(r"#\s*dagdocs:\s*ignore(?P<file>-file)?(?:\s*\[(?P<rules>[^\]]*)\]|\s*$|\s+(?=#|--))", re.I)
_WHOLE_FILE = 0
_LAYOUT = (tokenize.ENCODING, tokenize.NL, tokenize.INDENT, tokenize.DEDENT)


class Selection:
    """`select` limits the rules. Among those, `per_path` beats `ignore`, which beats `levels`."""

    def __init__(self, settings: LintSettings, rules: Mapping[str, Rule]) -> None:
        _check_names(settings, rules)
        self._selected = set(settings.select or rules)
        self._levels = {id: rule.level for id, rule in rules.items()} | settings.levels
        self._levels |= dict.fromkeys(settings.ignore, "off")
        self._configured = {*settings.levels, *settings.ignore}
        self._per_path = [(_matcher(pattern), levels) for pattern, levels in settings.per_path.items()]

    def needs(self, rule: str) -> bool:
        """Whether the rule may apply to some file."""
        blocks = (self._levels, *(levels for _, levels in self._per_path))
        return rule in self._selected and any(levels.get(rule, "off") != "off" for levels in blocks)

    def level(self, finding: Finding) -> Level | None:
        rule, file = finding.rule, finding.file
        if rule not in self._selected:
            return None
        level = self._levels[rule]
        if finding.is_advice and rule not in self._configured:
            level = "info"
        for matches, levels in self._per_path:
            if (rule in levels or (ALL in levels and level != "off")) and matches(file):
                level = levels.get(rule) or levels[ALL]
        return None if level == "off" else level


def _matcher(pattern: str) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines([pattern.removeprefix("./")]).match_file
    except ValueError as error:
        raise UserError(f"lint.per_path: `{pattern}` is not a valid pattern.") from error


def _check_names(settings: LintSettings, rules: Mapping[str, Rule]) -> None:
    in_paths = [name for levels in settings.per_path.values() for name in levels if name != ALL]
    for name in (*settings.select, *settings.ignore, *settings.levels, *in_paths):
        if name not in rules:
            hint = Spelling(rules).hint(name) or "`dagdocs lint --list-rules` lists them."
            raise UserError(f"There is no lint rule `{name}`. {hint}")


class Suppressions:
    """A comment covers the statement that it is in or, on a line of its own, the next one."""

    def __init__(self, sources: Sources) -> None:
        self._by_line = cache(lambda file: _rules_by_line(sources.read(file) or b""))

    def cover(self, finding: Finding) -> bool:
        for place in (Place(finding.file, finding.line), finding.origin):
            comments = self._by_line(place.file)
            if comments and not {finding.rule, ALL}.isdisjoint(comments[place.line] | comments[_WHOLE_FILE]):
                return True
        return False


def _rules_by_line(source: bytes) -> defaultdict[int, set[str]]:
    rules: defaultdict[int, set[str]] = defaultdict(set)
    if b"dagdocs:" in source.lower():
        for lines, comments in _statements(source):
            for match in filter(None, map(_COMMENT.search, comments)):
                named = [ALL] if match["rules"] is None else re.findall(r"[^\s,]+", match["rules"])
                for line in [_WHOLE_FILE] if match["file"] else lines:
                    rules[line].update(named, map(str.lower, named))
    return rules


def _statements(source: bytes) -> Iterator[tuple[range, list[str]]]:
    """Each logical line, with the comments in and before it. Decorators count as one with their definition."""
    start, first_word = 1, ""
    comments: list[str] = []
    lines = source.splitlines()
    with suppress(tokenize.TokenError, SyntaxError, UnicodeError):  # what follows an error counts as one statement
        for token in tokenize.tokenize((line + b"\n" for line in lines).__next__):
            if token.type == tokenize.COMMENT:
                comments.append(token.string)
            elif token.type == tokenize.NEWLINE:
                if first_word != "@":
                    yield range(start, token.end[0] + 1), comments
                    start, comments = token.end[0] + 1, []
                first_word = ""
            elif token.type not in _LAYOUT:
                first_word = first_word or token.string
    yield range(start, len(lines) + 1), comments
