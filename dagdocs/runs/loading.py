"""From files and folders of exports to the runs of each DAG."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from dagdocs.errors import UserError
from dagdocs.model import Dag, Record
from dagdocs.runs import formats
from dagdocs.runs.choosing import Chooser
from dagdocs.runs.export import Export
from dagdocs.runs.overlay import lay_over, started
from dagdocs.states import Run

_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".txt", ".log", ".out")
_MAX_RUNS = 30  # of one DAG: each adds to the size of its page


class Runs(Record, frozen=True):
    by_dag: dict[str, tuple[Run, ...]]  # by the DAG's key, newest first
    messages: tuple[str, ...]  # each names a file, what is wrong with it, and the remedy


def load(paths: Iterable[Path], dags: Sequence[Dag], told: bool = False) -> Runs:
    """The runs in these files and folders. `told` says that the user gave them for the one DAG in `dags`."""
    messages: list[str] = []
    exports: list[Export] = []
    for file in dict.fromkeys(file for path in paths for file in _files(path, messages)):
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
    return Runs({key: _newest(runs) for key, runs in found.items()}, tuple(dict.fromkeys(messages)))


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
