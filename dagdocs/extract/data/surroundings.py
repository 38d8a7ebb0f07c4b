"""What the search for data shares among the tasks of one DAG."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dagdocs.extract import sql
from dagdocs.extract.templates import Loader
from dagdocs.settings import Settings

MAX_SQL = 2_000_000  # characters that are parsed for one DAG; the rest is read by its keywords


@dataclass
class Surroundings:
    loader: Loader
    settings: Settings
    symbols: Callable[[], Mapping[str, str]] = dict  # as in `DagRecord`
    pinned_dialects: Callable[[], list[str]] = list
    projects: dict[str, Any] = field(default_factory=dict)  # dbt's, by how they are invoked
    _sql_met: set[str] = field(default_factory=set)
    _sql_size: int = 0

    def mentions(self, text: str, dialects: list[str]) -> tuple[sql.Mention | sql.Missed, ...]:
        """Parsing has a budget, so that no amount of SQL costs a file its graph."""
        if text not in self._sql_met and self._sql_size <= MAX_SQL:
            self._sql_met.add(text)
            self._sql_size += len(text)
        return sql.mentions(text, tuple(dialects or self._dialects), may_parse=text in self._sql_met)

    @cached_property
    def _dialects(self) -> list[str]:
        """The one that the pins suggest, if there is only one."""
        pinned = self.pinned_dialects()
        return pinned if len(pinned) == 1 else []
