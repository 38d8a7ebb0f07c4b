from functools import partial
from pathlib import Path

import click

from dagdocs.cli.options import progress_bar
from dagdocs.cli.standalone import project, site_options, title_option
from dagdocs.errors import UserError
from dagdocs.settings import Settings
from dagdocs.settings.config_file import NAMES


@click.command()
@site_options
@click.option(
    "-a", "--dev-addr", "address", default="127.0.0.1:8000", metavar="HOST:PORT", help="Default: 127.0.0.1:8000."
)
@click.option("--open", "open_in_browser", is_flag=True, help="Open the site in a browser.")
@title_option
def serve(settings: Settings, address: str, open_in_browser: bool, title: str | None) -> None:
    """Serve the catalog, and reload it whenever a DAG or anything that it reads changes."""
    given = click.get_current_context().params
    current = partial(site_options(lambda settings, **_: settings), **given)  # mkdocs.yml or Variables may be edited
    configs = [given["config_file"], *(folder / name for folder in (Path.cwd(), settings.root) for name in NAMES)]
    with project(settings, title, dev_addr=address) as config:
        from dagdocs.plugin.on_demand import Server

        try:
            Server(config, current, list(filter(None, configs)), progress_bar).run(open_in_browser)
        except OSError as error:
            if error.filename:
                raise
            raise UserError(f"Cannot serve on {address}: {error.strerror}. Name another with --dev-addr.") from None
