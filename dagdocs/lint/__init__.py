"""The lint rules. `check` gives a catalog its final findings; `rule`, `Problem` and `Repository` make a custom rule."""

from dagdocs.lint.checking import check, fails
from dagdocs.lint.definition import Problem, Rule, rule
from dagdocs.lint.repository import Repository
from dagdocs.lint.rules import RULES

__all__ = ["RULES", "Problem", "Repository", "Rule", "check", "fails", "rule"]
