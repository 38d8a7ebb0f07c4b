"""`dagdocs graph`: one DAG's graph, as a file."""

from pathlib import Path
from typing import get_args

import click

from dagdocs import readers, visualization
from dagdocs.cli.options import progress_bar, reading_options
from dagdocs.graph import files
from dagdocs.settings import Settings

_PATH = click.Path(path_type=Path)


@click.command()
@reading_options
@click.argument("dag", required=False)
@click.option("-o", "--output", type=_PATH, metavar="FILE", help="A .svg, .png, .pdf, .dot or .mmd (Mermaid) file.")
@click.option("--view", type=click.Choice(get_args(files.View), case_sensitive=False), default="graph")
@click.option("--run", type=_PATH, metavar="FILE", help="The export of a run, whose states colour the tasks.")
def graph(settings: Settings, dag: str | None, output: Path | None, view: files.View, run: Path | None) -> None:
    """Draw one DAG or flow.

    FOLDER may be a single file. DAG is needed where there are several. Without -o, SVG goes to standard output.
    """
    if output == Path("-"):
        output = None
    if output:
        files.format_of(output)  # refuse a wrong name before the work of reading
    with progress_bar() as progress:
        catalog = readers.read(settings, progress=progress).catalog
    picture = visualization.draw(catalog, dag, run, view)
    for warning in picture.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if output:
        picture.save(output)
        click.echo(f"Wrote {output}", err=True)
    else:
        click.echo(picture.text().encode(), nl=False)
