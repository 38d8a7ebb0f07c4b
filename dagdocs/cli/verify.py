"""`dagdocs verify`."""

import sys
from itertools import groupby

import click
import msgspec
from msgspec.structs import replace

from dagdocs import readers
from dagdocs.cli.options import reading_options
from dagdocs.errors import UserError
from dagdocs.frameworks.airflow.live import airflow_version
from dagdocs.frameworks.airflow.live.comparison import Difference, differences
from dagdocs.model import Catalog
from dagdocs.phrases import plural, spelled_out
from dagdocs.redaction import masked_errors
from dagdocs.settings import Settings


@click.command()
@reading_options
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="Default: text.")
def verify(settings: Settings, form: str) -> None:
    """Compare the static reading with a real Airflow's. Exits 1 if they differ."""
    if not settings.live:
        raise UserError("Name a Python with Airflow, as in `--live .venv/bin/python`, or set `live` in mkdocs.yml.")
    live = readers.read(settings).catalog
    static = readers.read(replace(settings, live=())).catalog
    found = differences(static, live)
    if found and not settings.airflow_version:
        with masked_errors():
            version = airflow_version(settings)
        static = readers.read(replace(settings, live=(), airflow_version=version)).catalog
        inferred, found = found, differences(static, live)
        if found != inferred:
            click.echo(f"Compared as Airflow {version}. Set `airflow_version` so that other commands do too.", err=True)
    if form == "json":
        click.echo(msgspec.json.format(msgspec.json.encode({"differences": found})))
    else:
        click.echo("\n".join([*_listing(found, static), _summary(found, live)]))
    sys.exit(1 if found else 0)


def _listing(found: list[Difference], static: Catalog) -> list[str]:
    unresolved = {each.file: each for each in reversed(static.findings) if each.is_doubt}
    lines = []
    for (file, dag), group in groupby(found, key=lambda each: (each.file, each.dag)):
        lines.append(f"{file}: {dag}" if dag else file)
        lines += [f"  {each.subject}: {each.static} (static), {each.live} (live)" for each in group]
        if why := unresolved.get(file):
            lines.append(f"  The static reading has a doubt at line {why.line}: {why.message} {why.remedy or ''}")
        lines.append("")
    return [spelled_out(line).rstrip() for line in lines]


def _summary(found: list[Difference], live: Catalog) -> str:
    if found:
        return f"{plural(len(found), 'difference')} in {plural(len({each.file for each in found}), 'file')}."
    loaded = sum(dag.framework == "airflow" and dag.status == "complete" for dag in live.dags)
    refused = len({dag.file for dag in live.dags if dag.status == "failed"})
    both_refuse = f", and on refusing {plural(refused, 'file')}" if refused else ""
    return f"The static and live readings agree on {plural(loaded, 'DAG')}{both_refuse}."
