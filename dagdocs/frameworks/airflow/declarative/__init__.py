"""Packages that build DAGs from files of their own. Each model is imported when a DAG file first uses its package."""

from importlib import import_module

from dagdocs.evaluator.machine import Library, Machine
from dagdocs.evaluator.values import MISSING, Value

_PACKAGES = ("cosmos", "dagfactory", "gusty")


class Declarative(Library):
    def resolve(self, vm: Machine, dotted: str) -> Value:
        """Members have had several import paths, so a model tells them by their last part."""
        module, _, name = dotted.rpartition(".")
        package = module.partition(".")[0]
        if module.startswith("airflow.providers.databricks.") and name.endswith("TaskGroup"):
            package = "databricks"
        elif package not in _PACKAGES:
            return MISSING
        return import_module(f"{__name__}.{package}").member(vm, name)
