"""`dagdocs upgrade`."""

import os
import shlex

import click

from dagdocs import readers
from dagdocs.cli.exclusions import report_exclusions
from dagdocs.cli.options import progress_bar, reading_options
from dagdocs.settings import Settings
from dagdocs.upgrade import check, formats

_FORMATS = {"text": formats.as_text, "markdown": formats.as_markdown, "json": formats.as_json}


@click.command()
@reading_options
@click.option("--to", metavar="VERSION", default="3", help="A release such as 3.1. Default: 3, the newest known.")
@click.option("--format", type=click.Choice(list(_FORMATS)), default="text", show_default=True)
def upgrade(settings: Settings, to: str, format: str) -> None:
    """Say what Airflow 3 would refuse in FOLDER, or do differently. Exits 1 if it would refuse something."""
    with progress_bar() as progress:
        report, reading = check(settings, to, progress)
    report_exclusions(reading, settings, publishing=False)
    if not reading.catalog.files:
        click.echo(f"Warning: {readers.why_empty(reading.catalog, settings)}", err=True)
    folders = [os.path.relpath(path) for path in dict.fromkeys((*settings.dags, *settings.paths))]
    ruff = shlex.join(["ruff", "check", "--select", "AIR301,AIR302", "--fix", "--unsafe-fixes", *folders])
    click.echo(_FORMATS[format](report, ruff))
    if report.is_refused or any(error.is_load_failure for error in reading.excluded.errors):
        raise SystemExit(1)
