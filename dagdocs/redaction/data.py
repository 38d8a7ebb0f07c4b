"""The names of a task's data and work, as far as they may be published."""

import re
from collections.abc import Iterable
from functools import cache

from msgspec.structs import replace

from dagdocs.model import Dag, Data, Gap, Task, Work
from dagdocs.redaction.catalog import without_userinfo
from dagdocs.redaction.known import leaves
from dagdocs.settings import Settings

_HIDDEN = Gap("hidden", "`show_data` is off")
_FROM_ARGUMENTS = ("dbt", "image")  # the kinds of work whose names are no names of code
_LONG = 8  # a shorter value is only recognised as a word of its own


class DataNames:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def published(self, dag: Dag) -> Dag:
        if not self._settings.show_data:
            return replace(dag, tasks=tuple(map(_without_data, dag.tasks)))
        if not any(task.reads or task.writes or task.runs for task in dag.tasks):
            return dag
        holes = {} if self._settings.show_values else self._holes(dag)
        values = sorted(holes, key=len, reverse=True)
        words = [re.escape(v) if len(v) >= _LONG else rf"(?<![^\W_]){re.escape(v)}(?![^\W_])" for v in values]
        declared = re.compile("|".join([r"\{[^{}]*\}", *words]), re.IGNORECASE)

        @cache
        def holed(name: str) -> str:
            start = name.find("://") + 3 if "://" in name else 0
            return name[:start] + declared.sub(lambda found: holes.get(found[0].lower(), found[0]), name[start:])

        def data(listed: tuple[Data, ...]) -> tuple[Data, ...]:
            return tuple(dict.fromkeys(replace(each, name=holed(_address(each.name))) for each in listed))

        def work(each: Work) -> Work:
            if each.kind == "image" and not self._settings.show_values:
                return replace(each, name=holed(re.split("[:@]", each.name.rpartition("/")[2])[0]))
            return replace(each, name=holed(each.name)) if each.kind in _FROM_ARGUMENTS else each

        def gap(each: Gap) -> Gap:
            return replace(each, reason=holed(each.reason)) if each.kind == "unmatched" else each

        def task(each: Task) -> Task:
            runs, gaps = tuple(map(work, each.runs)), each.gaps and tuple(map(gap, each.gaps))
            return replace(each, runs=runs, reads=data(each.reads), writes=data(each.writes), gaps=gaps)

        return replace(dag, tasks=tuple(map(task, dag.tasks)))

    def _holes(self, dag: Dag) -> dict[str, str]:
        """The hole for each declared value that may have gone into the DAG's names, as it would be spelled there."""
        read = {*dag.variables, *(name for task in dag.tasks for name in task.variables)}
        variables = {name: value for name, value in self._settings.variables.items() if name in read}
        holes = {}
        for path, value in leaves({"env": self._settings.env, "var": variables}):
            for form in _forms(value):
                holes[form.lower()] = f"{{{'.'.join(path)}}}"
        return holes


def _forms(value: str) -> Iterable[str]:
    address = _address(value).rpartition("://")[2].strip("/")
    forms = (address, address.replace(":", "."), address.replace("-", "_"), *map(str.strip, address.split(",")))
    parts = [part for part in re.split("[/.:]", address) if len(part) >= _LONG]  # code often takes a URI apart
    return [form for form in (*forms, *parts) if any(map(str.isalnum, form))]


def _address(name: str) -> str:
    return re.split("[?#]", without_userinfo(name))[0] if "://" in name else name


def _without_data(task: Task) -> Task:
    unmatched = [gap for gap in task.gaps or () if gap.kind == "unmatched"][:1]
    gaps = (_HIDDEN, *(replace(gap, reason="a selection matches nothing in its dbt project") for gap in unmatched))
    runs = tuple(work for work in task.runs if work.kind not in _FROM_ARGUMENTS)
    return replace(task, runs=runs, reads=(), writes=(), gaps=gaps)
