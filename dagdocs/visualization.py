"""One DAG's graph, for Python and Jupyter and for `dagdocs graph`."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace

from dagdocs import readers, runs
from dagdocs.errors import UserError
from dagdocs.graph import Graph, files, from_dag
from dagdocs.model import Catalog, Dag, Finding, Run
from dagdocs.phrases import Spelling, listing
from dagdocs.settings import discover

_MAX_LISTED = 20
_MAX_REASONS = 5


@dataclass(frozen=True, repr=False)
class Picture:
    """The graph of a DAG or flow. As the last value of a Jupyter cell, it is displayed."""

    dag: Dag
    graph: Graph
    view: files.View = "graph"
    warnings: tuple[str, ...] = ()  # why the graph or the run may be incomplete

    @property
    def run(self) -> Run | None:
        return self.graph.runs[0] if self.graph.runs else None

    def text(self, format: str = "svg") -> str:
        """The picture as `svg`, `dot` or `mermaid`."""
        if format not in ("svg", "dot", "mermaid"):
            raise UserError(f"There is no text format `{format}`. Use svg, dot or mermaid.")
        return files.encode(self.graph, format, self.view).decode()

    def save(self, path: str | PathLike[str]) -> None:
        """Write it to a file, in the format that the extension names: .svg, .png, .pdf, .dot or .mmd."""
        files.save(self.graph, Path(path).expanduser(), self.view)

    def _repr_svg_(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Picture of {self.dag.id}: {len(self.dag.tasks)} tasks, {len(self.dag.edges)} dependencies>"


def visualize(
    path: str | PathLike[str],
    dag: str | None = None,
    run: str | PathLike[str] | None = None,
    *,
    view: files.View = "graph",
    **settings: Any,
) -> Picture:
    """The graph of a DAG or flow in a file or folder, which is read but not run.

    `dag` is its id or name, needed where there are several. `run` is the export of a run whose states to show.
    `view` is "graph" or "sankey". Other keywords are settings, as in mkdocs.yml: `variables={"env": "prod"}`.
    """
    if view not in get_args(files.View):
        raise UserError(f"There is no view `{view}`. Use graph or sankey.")
    catalog = readers.read(discover([Path(path).expanduser()], **settings)).catalog
    return draw(catalog, dag, Path(run).expanduser() if run else None, view)


def draw(catalog: Catalog, name: str | None, export: Path | None, view: files.View) -> Picture:
    dags = _named(catalog, name)
    found = runs.load([export], dags, told=len(dags) == 1) if export else runs.Runs({}, ())
    if export and not found.by_dag:
        raise UserError("\n".join(found.messages))
    dag = _only([dag for dag in dags if dag.key in found.by_dag] or dags)
    findings = [each for each in catalog.findings if each.file == dag.file and each.dag in (None, dag.id, dag.key)]
    doubts = _doubts(dag, findings)
    if dag.stand_in and not dag.tasks:
        raise UserError("\n".join([f"No DAG could be read from {dag.file}.", *doubts[1:]]))

    newest, warnings = found.by_dag.get(dag.key, ()), [*doubts, *found.messages]
    warnings += [note for run in newest[:1] for note in run.notes if not any(note in each for each in warnings)]
    if len(newest) > 1:
        warnings.append(f"{export} holds several runs of {dag.id}. The newest is shown: {newest[0].title}.")
    inferred = ["Inferred from the flow's source."] if dag.inferred else []
    graph = replace(from_dag(dag, findings=findings, runs=newest[:1]), notes=(*inferred, *doubts))
    return Picture(dag, graph, view, tuple(warnings))


def _named(catalog: Catalog, name: str | None) -> list[Dag]:
    if not catalog.dags:
        reasons = [_sentence(finding) for finding in catalog.findings[:_MAX_REASONS]]
        raise UserError("\n".join(["No DAG or flow was found there.", *reasons]))
    if name is None:
        return [dag for dag in catalog.dags if not dag.stand_in] or list(catalog.dags)
    dags = [dag for dag in catalog.dags if dag.key == name] or [dag for dag in catalog.dags if dag.id == name]
    if not dags:
        keys = [dag.key for dag in catalog.dags]
        advice = Spelling(keys, likeness=0.6).hint(name) or f"There are: {listing(keys, _MAX_LISTED, str)}."
        raise UserError(f"There is no DAG or flow `{name}`. {advice}")
    return dags


def _only(dags: list[Dag]) -> Dag:
    if len(dags) > 1:
        keys = listing([dag.key for dag in dags], _MAX_LISTED, str)
        raise UserError(f"There are {len(dags)} DAGs or flows. Name one of them: {keys}.")
    return dags[0]


def _doubts(dag: Dag, findings: list[Finding]) -> list[str]:
    """That the graph is not certain, and the reasons."""
    if dag.status == "complete":
        return []
    reasons = [_sentence(each) for each in findings if each.level == "error" or each.rule == "unresolved"]
    verdict = "This file would fail to load." if dag.status == "failed" else "This graph may be incomplete."
    return [verdict, *reasons[:_MAX_REASONS]]


def _sentence(finding: Finding) -> str:
    return f"{finding.file}:{finding.line}: {finding.message} {finding.remedy or ''}".strip()
