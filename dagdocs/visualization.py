"""One DAG's graph, for Python and Jupyter and for `dagdocs graph`."""

from os import PathLike
from pathlib import Path
from typing import Any, Self, get_args

import graphviz
from msgspec.structs import replace

from dagdocs import readers, runs
from dagdocs.errors import UserError
from dagdocs.graph import Graph, files, from_dag
from dagdocs.graph.dot import fill
from dagdocs.model import Catalog, Dag, Finding, Run
from dagdocs.phrases import Spelling, listing
from dagdocs.settings import discover

_MAX_LISTED = 20
_MAX_REASONS = 5


class Picture(graphviz.Digraph):  # type: ignore[misc]
    """The graph of a DAG or flow. As the last value of a Jupyter cell, it is displayed.

    dagdocs draws it until it is edited as a `Digraph`. From then on Graphviz does, so that the edits show.
    """

    dag: Dag
    run: Run | None
    warnings: tuple[str, ...]  # why the DAG is partial, failed or may differ, and what the run lacks
    _graph: Graph
    _view: files.View
    _unedited: tuple[str, str] | None = None  # the source and the engine

    @classmethod
    def of(cls, dag: Dag, graph: Graph, view: files.View, warnings: tuple[str, ...]) -> Self:
        """The constructor stays that of `Digraph`, which calls it for copies and subgraphs."""
        picture = cls()
        fill(picture, graph)
        picture.dag, picture.warnings = dag, warnings
        picture.run = graph.runs[0] if graph.runs else None
        picture._graph, picture._view = graph, view
        picture._unedited = picture.source, picture.engine
        return picture

    def text(self, format: str = "svg") -> str:
        """The picture as `svg`, `dot` or `mermaid`."""
        if format not in ("svg", "dot", "mermaid"):
            raise UserError(f"There is no text format `{format}`. Use svg, dot or mermaid.")
        return self._encode(format).decode()

    def save(self, filename: str | PathLike[str] | None = None, directory: str | PathLike[str] | None = None) -> str:
        """Write it to a file, in the format that the extension names: .svg, .png, .pdf, .dot or .mmd."""
        path = Path(directory or self.directory, Path(filename or self.filename).expanduser())
        files.write(path, self._encode(files.format_of(path)))
        return str(path)

    def render(self, *args: Any, **kwargs: Any) -> str:
        """As for any `Digraph`, whose own method counts on `save` to write DOT under any name."""
        source = graphviz.Source(
            self.source, filename=self.filename, directory=self.directory, format=self.format, engine=self.engine
        )
        return str(source.render(*args, **kwargs))

    def copy(self) -> Self:
        twin: Self = super().copy()
        twin.__dict__ = self.__dict__ | twin.__dict__
        return twin

    def _encode(self, format: str) -> bytes:
        if (self.source, self.engine) == self._unedited:
            return files.encode(self._graph, format, self._view)
        return files.encode_dot(self.source, format, self.engine)

    def _repr_svg_(self) -> str:
        return self.text()

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> dict[str, str]:
        """That of `Digraph` would start the program `dot`."""
        return {"image/svg+xml": self.text()}

    def __repr__(self) -> str:
        if self._unedited is None:
            return "<Picture of a subgraph>"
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
    dags = dags_named(catalog, name)
    found = runs.load([export], dags, told=len(dags) == 1) if export else runs.Runs({}, (), ())
    if export and not found.by_dag:
        raise UserError("\n".join(found.messages))
    dag = only_dag([dag for dag in dags if dag.key in found.by_dag] or dags)
    findings = catalog.findings_of(dag)
    newest = found.by_dag.get(dag.key, ())
    graph = from_dag(dag, findings=findings, runs=newest[:1])
    reasons = [_sentence(each) for each in findings if each.is_load_failure or each.is_doubt]
    doubts = [graph.caveat, *reasons[:_MAX_REASONS]] if graph.caveat else []
    if dag.stand_in and not dag.tasks:
        raise UserError("\n".join([f"No DAG could be read from {dag.file}.", *doubts[1:]]))

    warnings = [*doubts, *found.messages]
    warnings += [note for run in newest[:1] for note in run.notes if not any(note in each for each in warnings)]
    if len(newest) > 1:
        warnings.append(f"{export} holds several runs of {dag.id}. The newest is shown: {newest[0].title}.")
    inferred = ["Inferred from the flow's source."] if dag.inferred else []
    return Picture.of(dag, replace(graph, notes=(*inferred, *doubts)), view, tuple(warnings))


def dags_named(catalog: Catalog, name: str | None) -> list[Dag]:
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


def only_dag(dags: list[Dag]) -> Dag:
    if len(dags) > 1:
        keys = listing([dag.key for dag in dags], _MAX_LISTED, str)
        raise UserError(f"There are {len(dags)} DAGs or flows. Name one of them: {keys}.")
    return dags[0]


def _sentence(finding: Finding) -> str:
    return f"{finding.file}:{finding.line}: {finding.message} {finding.remedy or ''}".strip()
