"""What the commands that build no site tell their user about excluded DAGs."""

import click

from dagdocs import readers
from dagdocs.settings import Settings


def report_exclusions(reading: readers.Reading, settings: Settings, *, publishing: bool) -> None:
    for warning in readers.check_exclusions(reading, settings, publishing=publishing):
        click.echo(f"Warning: {warning}", err=True)
    for error in reading.excluded.errors:
        click.echo(f"{error.file}:{error.line}: {error.rule}: an error in what is left out.", err=True)
