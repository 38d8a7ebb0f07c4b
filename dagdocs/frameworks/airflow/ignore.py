"""`.airflowignore` files: regular expressions in Airflow 1 and 2, gitignore patterns in Airflow 3."""

import logging
import posixpath
import re
import warnings
from collections.abc import Callable
from contextlib import suppress

from dagdocs.evaluator.limits import Limit, timed
from dagdocs.sources import Sources, text_of

_Rule = Callable[[str, bool], bool | None]  # of a path, and whether it is a folder: ignored, taken back, or no verdict
_ONLY_IN_REGEXPS = re.compile(r"[\\^$|(+]|(?<![*\w])\.\*.|\w\.\*.|[_-]\.\*")
log = logging.getLogger("dagdocs")


class IgnoreFiles:
    """The `.airflowignore` files of one DAG folder. With no syntax given, each is read in the one it seems to use."""

    def __init__(self, top: str, sources: Sources, syntax: str | None) -> None:
        self._top, self._sources, self._syntax = top, sources, syntax
        self._rules: dict[str, list[_Rule] | None] = {top: self._own_rules(top)}

    def hides(self, file: str) -> bool:
        rules = self._rules_in(file.rpartition("/")[0])
        return rules is None or bool(rules and _is_ignored(file, False, rules))

    def _rules_in(self, folder: str) -> list[_Rule] | None:
        """None for a folder that is ignored itself."""
        pending = []
        while folder not in self._rules:
            pending.append(folder)
            folder = posixpath.dirname(folder)
        rules = self._rules[folder]
        for inner in reversed(pending):
            rules = None if rules is None or _is_ignored(inner, True, rules) else rules + self._own_rules(inner)
            self._rules[inner] = rules
        return rules

    def _own_rules(self, folder: str) -> list[_Rule]:
        content = self._sources.read(posixpath.join(folder, ".airflowignore")) or b""
        lines = [line.partition("#")[0].rstrip() for line in text_of(content).splitlines()]
        regexps = self._syntax == "regexp" if self._syntax else any(map(_ONLY_IN_REGEXPS.search, lines))
        rules = []
        for line in filter(None, lines):
            with suppress(re.error, ValueError), warnings.catch_warnings(action="ignore"):  # Airflow skips it too
                rules.append(_regexp(line, self._top) if regexps else _glob(line, folder))
        return rules


def _is_ignored(path: str, is_folder: bool, rules: list[_Rule]) -> bool:
    verdicts = (rule(path, is_folder) for rule in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _regexp(line: str, top: str) -> _Rule:
    """Airflow's own engine takes linear time. Python's may never end, so a pattern that runs away is given up."""
    search: Callable[[str], object] | None = timed(re.compile(line).search)

    def rule(path: str, is_folder: bool) -> bool | None:
        nonlocal search
        try:
            return True if search and search(_within(path, top)) else None
        except Limit:
            search = None
            log.warning("The pattern %r in .airflowignore takes too long, so it is not applied. Simplify it.", line)
            return None

    return rule


def _glob(line: str, folder: str) -> _Rule:
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines([line] if line.strip() != "/" else [])
    anchored = "/" in line.rstrip("/")

    def rule(path: str, is_folder: bool) -> bool | None:
        if line.endswith("/") and not is_folder:
            return None
        relative = _within(path, folder) if anchored else posixpath.basename(path)
        return spec.check_file(f"{relative}/" if is_folder else relative).include

    return rule


def _within(path: str, folder: str) -> str:
    return path[len(folder) + 1 :] if folder else path
