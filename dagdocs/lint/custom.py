"""A team's own rules. Their files are plugins: they are run, so they are never searched for, only named."""

import runpy
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path

from msgspec.structs import replace

from dagdocs.errors import UserError
from dagdocs.lint.definition import Problem, Rule
from dagdocs.lint.repository import Repository
from dagdocs.lint.rules import RULES
from dagdocs.model import LEVELS, Dag


def all_rules(paths: tuple[Path, ...]) -> dict[str, Rule]:
    """The built-in rules, and those of these files and folders, by id."""
    rules = dict(RULES)
    for path in paths:
        files = sorted(path.glob("*.py")) if path.is_dir() else [path]
        found = [(file, rule) for file in files for rule in _load(file)]
        if not found:
            raise UserError(f"{path} defines no lint rule. Decorate a function with @dagdocs.lint.rule(ID).")
        for file, rule in found:
            if rule.level not in LEVELS:
                raise UserError(f"{file}: the level of rule `{rule.id}` must be error, warning or info.")
            if rule.id in rules:
                raise UserError(f"{file}: there is already a rule `{rule.id}`. Choose another id.")
            rules[rule.id] = _guarded(rule, file)
    return rules


def _load(file: Path) -> list[Rule]:
    if not file.is_file():
        raise UserError(f"lint.custom_rules: {file} does not exist.")
    try:
        with redirect_stdout(sys.stderr):
            return [value for value in runpy.run_path(str(file)).values() if isinstance(value, Rule)]
    except Exception as error:
        raise UserError(f"The rules in {file} could not be loaded: {_explain(error, file)}") from error


def _guarded(rule: Rule, file: Path) -> Rule:
    """The rule with its messages masked, its prints kept out of the results, and its exceptions explained."""

    def check(dag: Dag, repository: Repository) -> list[Problem]:
        assert rule.check
        try:
            with redirect_stdout(sys.stderr):
                return [_masked(problem) for problem in rule.check(dag, repository) or ()]
        except Exception as error:
            raise UserError(f"The rule `{rule.id}` failed on `{dag.id}`: {_explain(error, file)}") from error

    return replace(rule, check=check)


def _masked(problem: object) -> Problem:
    from dagdocs.redaction import mask

    if not isinstance(problem, Problem):
        raise TypeError(f"a rule must yield dagdocs.lint.Problem, not {type(problem).__name__}")
    remedy, topic = problem.remedy and mask(problem.remedy), problem.topic and mask(problem.topic)
    return replace(problem, message=mask(problem.message), remedy=remedy, topic=topic)


def _explain(error: Exception, file: Path) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
    return f"{type(error).__name__}: {error}" + (f" ({file.name}, line {lines[-1]})" if lines else "")
