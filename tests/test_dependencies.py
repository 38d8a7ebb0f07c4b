import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
# These run inside the user's own Airflow or pytest, which bring what they import.
GUESTS = ("probe", "pytest_plugin.py")


def imported_modules():
    for file in (ROOT / "dagdocs").rglob("*.py"):
        if any(part in GUESTS for part in file.relative_to(ROOT).parts):
            continue
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_the_declared_dependencies_are_those_that_are_imported():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = {canonicalize_name(Requirement(line).name) for line in project["dependencies"]}
    packages = {module.partition(".")[0] for module in imported_modules()} - sys.stdlib_module_names - {"dagdocs"}
    providers = packages_distributions()
    imported = {canonicalize_name(name) for package in packages for name in providers.get(package, [package])}
    assert imported == declared
