from contextlib import closing
from pathlib import Path

import click

from dagdocs.cli.options import progress_bar
from dagdocs.cli.standalone import fail_on_option, site_options
from dagdocs.settings import Settings


@click.command()
@site_options
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, metavar="DIR", help="Where to write.")
@click.option("--hugo", is_flag=True, help="Name each page _index.md, as Hugo needs, in place of index.md.")
@fail_on_option
def export(settings: Settings, output: Path, hugo: bool) -> None:
    """Write the pages as Markdown and assets, for Zensical, Hugo and other generators."""
    from dagdocs import pipeline
    from dagdocs.site.markdown_files import write

    with progress_bar("Reading") as progress:
        reading = pipeline.read(settings, progress=progress)
    if refusal := pipeline.refusal(settings, reading):
        raise click.ClickException(refusal)
    with closing(pipeline.site(settings, reading, exported=True)) as site, progress_bar("Writing") as progress:
        write(site, output, "_index.md" if hugo else "index.md", progress)
    for line in (*site.warnings, site.outline, f"The pages are in {output}"):
        click.echo(line, err=True)
