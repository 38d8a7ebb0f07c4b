"""From files and folders of exports to the runs of each DAG."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from dagdocs.errors import UserError
from dagdocs.frameworks import FRAMEWORKS
from dagdocs.model import Dag, Record, Run
from dagdocs.runs import formats
from dagdocs.runs.matching import Names, public_name
from dagdocs.runs.overlay import lay_over, listed, started
from dagdocs.runs.records import Export

_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".txt", ".log", ".out")
_MAX_RUNS = 30  # of one DAG: each adds to the size of its page
_REMEDY = "Put the file in a folder that has the name of its flow, or name the flow on the command line."


class Runs(Record, frozen=True):
    by_dag: dict[str, tuple[Run, ...]]  # by the DAG's key, newest first
    files: tuple[Path, ...]  # all that were read
    messages: tuple[str, ...]  # each names a file, what is wrong with it, and the remedy


def load(paths: Iterable[Path], dags: Sequence[Dag], told: bool = False) -> Runs:
    """The runs in these files and folders. `told` says that the user gave them for the one DAG in `dags`."""
    messages: list[str] = []
    exports: list[Export] = []
    files = tuple(dict.fromkeys(file for path in paths for file in _files(path, messages)))
    for file in files:
        try:
            exports += formats.read(file)
        except UserError as error:
            messages.append(f"{file}: {error}")
    chooser = Chooser(dags)
    found: dict[str, list[tuple[Run, Path]]] = {}
    for export in sorted(_joined(exports), key=lambda export: (started(export), export.file), reverse=True):
        try:
            dag = chooser.choose(export, told)
        except UserError as error:
            messages.append(f"{export.file}: {error}")
            continue
        run, problems = lay_over(export, dag)
        found.setdefault(dag.key, []).append((run, export.file))
        messages += [f"{export.file}: {problem}" for problem in problems]
    return Runs({key: _newest(runs) for key, runs in found.items()}, files, tuple(dict.fromkeys(messages)))


def _files(path: Path, messages: list[str]) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _SUFFIXES
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )
    if not files:
        messages.append(f"{path}: The folder has no exports of runs. Their names end in {', '.join(_SUFFIXES)}.")
    return files


def _joined(exports: list[Export]) -> list[Export]:
    """Pages of one reply become one export."""
    joined: list[Export] = []
    open_runs: dict[tuple[str | None, str], int] = {}
    for export in sorted(exports, key=lambda export: export.total is None):
        at = open_runs.get((export.dag, export.run)) if export.run else None
        if at is None or (export.total is None and joined[at].total != 0):
            if export.run and export.total is not None:
                open_runs[export.dag, export.run] = len(joined)
            joined.append(export)
            continue
        instances = tuple({each.key: each for each in joined[at].instances + export.instances}.values())
        total = None if export.total is None or 0 < export.total <= len(instances) else export.total
        joined[at] = replace(joined[at], instances=instances, total=total)
    return joined


def _newest(runs: list[tuple[Run, Path]]) -> tuple[Run, ...]:
    titles = Counter(run.title for run, _ in runs)
    notes = (f"Only the newest {_MAX_RUNS} of {len(runs):,} runs are shown.",) if len(runs) > _MAX_RUNS else ()
    return tuple(
        replace(
            run, title=f"{run.title} ({file.name})" if titles[run.title] > 1 else run.title, notes=run.notes + notes
        )
        for run, file in runs[:_MAX_RUNS]
    )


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
