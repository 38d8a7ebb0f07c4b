from contextlib import ExitStack, closing
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dagdocs.cache import Cache
from dagdocs.cli.options import progress_bar
from dagdocs.cli.standalone import fail_on_option, project, publishable, site_name, site_options, title_option
from dagdocs.phrases import plural
from dagdocs.settings import Settings
from dagdocs.site.output import staged

if TYPE_CHECKING:
    from dagdocs.plugin.theme import Theme


@click.command()
@site_options
@click.option("-o", "--output", type=click.Path(path_type=Path), default="site", metavar="SITE", help="Default: site.")
@click.option("--offline", is_flag=True, help="Make a site that works from a folder, with no server.")
@click.option("--site-url", metavar="URL", help="Where the site will be published. It speeds up navigation.")
@title_option
@fail_on_option
@click.option("--strict", is_flag=True, help="Write nothing and exit 1 if the build gives a warning.")
def build(
    settings: Settings, output: Path, offline: bool, site_url: str | None, title: str | None, strict: bool
) -> None:
    """Build the catalog as a whole site, with no mkdocs.yml needed."""

    @cache
    def load_theme() -> "Theme":
        from dagdocs.plugin.theme import Theme

        return Theme(stack.enter_context(project(settings, title, offline=offline, site_url=site_url)))

    @cache
    def theme() -> "Theme":
        load_theme().show(site)
        return load_theme()

    def get_ready() -> None:
        """Load what writing will need, which takes as long as reading a small repository."""
        import_module("dagdocs.site.incremental")

        if Cache.open(settings, "pages").is_empty():
            for library in ("markdown_it", "pygraphviz"):  # for the workers to inherit
                import_module(library)
            load_theme()

    with ExitStack() as stack:
        stage = stack.enter_context(staged(output))
        site = stack.enter_context(closing(publishable(settings, directory_urls=not offline, meanwhile=get_ready)))
        from dagdocs.site import incremental

        click.echo(f"dagdocs: {site.outline}", err=True)
        with progress_bar("Writing") as progress:
            incremental.write(site, stage, theme, (title or site_name(settings.root), offline, site_url), progress)
        for warning in site.warnings:
            click.echo(f"dagdocs: {warning}", err=True)
        if strict and site.warnings:
            raise click.ClickException(
                f"Nothing was written, because of --strict and {plural(len(site.warnings), 'warning')}."
            )
    click.echo(f"The site is in {output}" + (f": open {output / 'index.html'}" if offline else ""), err=True)
