"""What callbacks add to the tasks of one DAG, and to the DAG itself."""

from collections.abc import Iterator
from typing import NamedTuple

from dagdocs.extract.data import Surroundings, in_calls
from dagdocs.extract.data.rendering import render
from dagdocs.extract.records import Body, Callback, Found, TaskRecord
from dagdocs.model import Data, Gap


class Effect(NamedTuple):
    body: Body
    found: Found

    @property
    def names_something(self) -> bool:
        return bool(self.found.reads or self.found.writes or self.body.links)


class Effects:
    """A callback that only notifies adds nothing to a task. Where it was not followed, the DAG says so once."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._known: dict[Callback, Effect] = {}

    def on_task(self, task: TaskRecord) -> list[Effect]:
        effects = []
        for callback in task.callbacks:
            effect = self._of(callback)
            if callback.is_work:
                effects.append(effect)
            elif effect.names_something:
                effects.append(Effect(effect.body, effect.found._replace(gaps=())))
        return effects

    def gaps(self, own: tuple[Callback, ...]) -> Iterator[Gap]:
        """Ask after the tasks. `own` are the DAG's callbacks, whose data belongs to no task."""
        for callback in own:
            effect = self._of(callback)
            if effect.names_something:
                reason = f"the callback `{callback.name}` uses data or starts other runs, but belongs to no task"
                yield Gap("unseen", reason, next((place for _, place in effect.body.calls), None))
        for callback, effect in self._known.items():
            for gap in () if callback.is_work else effect.found.gaps[:1]:
                yield Gap(gap.kind, f"the callback `{callback.name}` could not all be followed", gap.place)

    def _of(self, callback: Callback) -> Effect:
        if callback not in self._known:
            body = callback.follow(lambda template, more: render(template, more, self._surroundings.loader).texts)
            found = joined(Found(gaps=body.gaps), in_calls(self._surroundings, body.calls))
            self._known[callback] = Effect(body, found)
        return self._known[callback]


def joined(found: Found, more: Found) -> Found:
    return Found(
        tuple(dict.fromkeys(found.runs + more.runs)),
        _distinct(found.reads + more.reads),
        _distinct(found.writes + more.writes),
        tuple(dict.fromkeys(found.gaps + more.gaps)),
        found.dbt_files + more.dbt_files,
    )


def _distinct(listed: tuple[Data, ...]) -> tuple[Data, ...]:
    first: dict[tuple[str, str | None], Data] = {}
    for data in listed:
        first.setdefault((data.name, data.connection), data)
    return tuple(first.values())
