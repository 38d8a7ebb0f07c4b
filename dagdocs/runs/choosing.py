"""Which DAG an export is a run of."""

import re
from collections.abc import Sequence

from dagdocs.errors import UserError
from dagdocs.frameworks import FRAMEWORKS
from dagdocs.model import Dag
from dagdocs.runs.export import Export
from dagdocs.runs.matching import Names, public_name
from dagdocs.runs.overlay import listed

_REMEDY = "Put the file in a folder that has the name of its flow, or name the flow on the command line."


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


class Chooser:
    def __init__(self, dags: Sequence[Dag]) -> None:
        self._dags = dags
        self._names: dict[int, Names] = {}

    def choose(self, export: Export, told: bool) -> Dag:
        """`told` says that the user gave this export for the only DAG there is."""
        alike = (dag for dag in self._dags if FRAMEWORKS[dag.framework].title == export.origin)
        dags = [dag for dag in alike if export.dag in (None, dag.id)]
        if not dags:
            what = f"the DAG {export.dag}" if export.dag else f"a {export.origin} flow"
            have = f"not of {self._dags[0].id}" if told else "and the catalog has no such one"
            raise UserError(f"It is a run of {what}, {have}.")
        places = [_words(export.file.stem), _words(export.file.parent.name)]
        named = dags if told or export.dag else [dag for dag in dags if _words(dag.id) in places]
        fits = [(*self._fit(export, dag), dag) for dag in named or dags]
        fits = [fit for fit in fits if fit[1]]
        if not fits:
            whose = named[0].id if named else "any flow"
            raise UserError(f"None of its tasks is in {whose}: {listed(set(map(public_name, export.instances)))}.")
        whole = [(found, dag) for strangers, found, dag in fits if not strangers]
        if not whole and not named:
            strangers, _, dag = min(fits, key=lambda fit: len(fit[0]))
            raise UserError(f"No flow has all its tasks. The closest, {dag.id}, lacks {listed(strangers)}. {_REMEDY}")
        # A run that went well reaches every task that is certain. One that did not may have stopped anywhere.
        finished = export.total is None and all(
            each.state.outcome in ("success", "skipped") for each in export.instances
        )
        covered = [dag for found, dag in whole if all(task.id in found or task.condition for task in dag.tasks)]
        best = (covered if finished else []) or [dag for _, dag in whole] or [dag for _, _, dag in fits]
        if len(best) > 1:
            choices = listed({f"{dag.id} ({dag.file}:{dag.line})" for dag in best})
            remedy = "Give them different ids." if named else _REMEDY
            raise UserError(f"The match is ambiguous: it could be a run of {choices}. {remedy}")
        return best[0]

    def _fit(self, export: Export, dag: Dag) -> tuple[set[str], set[str]]:
        """The names in the export that the DAG lacks, and the tasks of the DAG that the export may hold."""
        if id(dag) not in self._names:
            self._names[id(dag)] = Names(dag)
        strangers, found = set(), set()
        for instance in export.instances:
            found |= (ids := self._names[id(dag)].candidates(instance))
            if not ids and not instance.nested:
                strangers.add(public_name(instance))
        return strangers, found
