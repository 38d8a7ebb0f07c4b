"""The command line. Each command is a module of this package, imported only when it is used."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Any, cast

import click

from dagdocs import __version__
from dagdocs.errors import UserError

COMMANDS = ("build", "serve", "scan", "show", "graph", "lint", "diff", "upgrade", "verify", "export", "init")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return cast(click.Command, getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name))

    def invoke(self, ctx: click.Context) -> Any:
        # Most objects live to the end, so collecting them often, or on the way out, finds nothing.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
        # A pipe otherwise has the locale's encoding, which on Windows lacks most characters.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.UsageError(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Build a catalog of Airflow DAGs and Prefect flows, without running their code."""
