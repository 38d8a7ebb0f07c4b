"""`dagdocs show`: one DAG, as Markdown."""

import click

from dagdocs.cli.options import progress_bar, reading_options
from dagdocs.settings import Settings


@click.command()
@reading_options
@click.argument("dag", required=False)
@click.option("--show-values", is_flag=True, help="Show the values of arguments and parameters, masked.")
def show(settings: Settings, dag: str | None, show_values: bool) -> None:
    """Print one DAG or flow as Markdown, for terminals and coding agents.

    FOLDER may be a single file. DAG is needed where there are several.
    """
    from msgspec.structs import replace

    from dagdocs import pipeline, visualization
    from dagdocs.site import plain_text
    from dagdocs.site.survey import Survey
    from dagdocs.site.team_docs import TeamDocs
    from dagdocs.site.views.dag import dag_view

    if show_values:
        settings = replace(settings, show_values=True)
    with progress_bar() as progress:
        reading = pipeline.read(settings, progress=progress)
    key = visualization.only_dag(visualization.dags_named(reading.catalog, dag)).key
    docs = TeamDocs(settings, reading)
    survey = Survey(reading.catalog, docs.owners)
    chosen = next(each for each in survey.dags if each.key == key)
    click.echo(plain_text.of_dag(dag_view(chosen, survey, docs)).encode(), nl=False)
