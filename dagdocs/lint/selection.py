"""Which rules apply to a file, and at what level."""

from collections.abc import Callable, Mapping

from dagdocs.errors import UserError
from dagdocs.lint.definition import Rule
from dagdocs.model import Level
from dagdocs.phrases import Spelling
from dagdocs.settings import LintSettings

ALL = "*"  # under a path, every rule that is on


class Selection:
    """`select` limits the rules. Among those, `per_path` beats `ignore`, which beats `levels`."""

    def __init__(self, settings: LintSettings, rules: Mapping[str, Rule]) -> None:
        _check_names(settings, rules)
        self._selected = set(settings.select or rules)
        self._levels = {id: rule.level for id, rule in rules.items()} | settings.levels
        self._levels |= dict.fromkeys(settings.ignore, "off")
        self._per_path = [(_matcher(pattern), levels) for pattern, levels in settings.per_path.items()]

    def needs(self, rule: str) -> bool:
        """Whether the rule may apply to some file."""
        blocks = (self._levels, *(levels for _, levels in self._per_path))
        return rule in self._selected and any(levels.get(rule, "off") != "off" for levels in blocks)

    def level(self, rule: str, file: str) -> Level | None:
        if rule not in self._selected:
            return None
        level = self._levels[rule]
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
