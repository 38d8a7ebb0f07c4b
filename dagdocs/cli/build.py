from pathlib import Path

import click

from dagdocs.cli.options import progress_bar
from dagdocs.cli.standalone import fail_on_option, project, site_options, title_option
from dagdocs.settings import Settings
from dagdocs.site.output import staged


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
    with staged(output) as stage, project(settings, title, offline=offline) as arguments:
        from mkdocs.commands.build import build as build_site
        from mkdocs.config import load_config

        from dagdocs.plugin import Prepared

        arguments["plugins"]["dagdocs"] = {"prepared": Prepared(settings, progress_bar, stage)}
        config = load_config(**arguments, site_dir=str(stage.path.resolve()), site_url=site_url, strict=strict)
        try:
            build_site(config)
        finally:
            config.plugins.on_shutdown()
    click.echo(f"The site is in {output}" + (f": open {output / 'index.html'}" if offline else ""), err=True)
