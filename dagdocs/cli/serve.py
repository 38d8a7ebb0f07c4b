import click

from dagdocs.cli.standalone import project, site_options, title_option
from dagdocs.errors import UserError
from dagdocs.settings import Settings


@click.command()
@site_options
@click.option(
    "-a", "--dev-addr", "address", default="127.0.0.1:8000", metavar="HOST:PORT", help="Default: 127.0.0.1:8000."
)
@click.option("--open", "open_in_browser", is_flag=True, help="Open the site in a browser.")
@title_option
def serve(settings: Settings, address: str, open_in_browser: bool, title: str | None) -> None:
    """Serve the catalog, and reload it whenever a DAG or anything that it reads changes."""
    with project(settings, title) as arguments:
        from mkdocs.commands.serve import serve as serve_site

        try:
            serve_site(**arguments, dev_addr=address, open_in_browser=open_in_browser)
        except OSError as error:
            if error.filename:
                raise
            raise UserError(f"Cannot serve on {address}: {error.strerror}. Name another with --dev-addr.") from None
