from contextlib import closing
from pathlib import Path

import click

from dagdocs.cli.options import progress_bar
from dagdocs.cli.standalone import fail_on_option, publishable, site_options
from dagdocs.settings import Settings


@click.command()
@site_options
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, metavar="DIR", help="Where to write.")
@click.option("--hugo", is_flag=True, help="Name each page _index.md, as Hugo needs, in place of index.md.")
@fail_on_option
def export(settings: Settings, output: Path, hugo: bool) -> None:
    """Write the pages as Markdown and assets, for Zensical, Hugo and other generators."""
    from dagdocs.site.markdown_files import write

    with closing(publishable(settings, exported=True)) as site, progress_bar("Writing") as progress:
        write(site, output, "_index.md" if hugo else "index.md", progress)
    for line in (*site.warnings, site.outline, f"The pages are in {output}"):
        click.echo(line, err=True)
