"""A catalog site for Airflow DAGs and Prefect flows, read from source without running it."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """Import the API on first use: every command, and pytest at each start, imports this package."""
    if name == "visualize":
        return import_module("dagdocs.visualization").visualize
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
