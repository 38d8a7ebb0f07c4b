"""`dagdocs lint`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from dagdocs import causes, pipeline, readers
from dagdocs.cli.exclusions import report_exclusions
from dagdocs.cli.options import progress_bar, reading_options
from dagdocs.errors import UserError
from dagdocs.lint import RULES, baseline, custom, fails, formats
from dagdocs.model import LEVELS, Catalog, Finding, Level
from dagdocs.phrases import plural
from dagdocs.settings import LintSettings, Settings, git_top
from dagdocs.settings.schema import Narrowed

DEFAULT_BASELINE = "dagdocs-baseline.json"


def _list_rules(context: click.Context, parameter: click.Parameter, asked: bool) -> None:
    if asked:
        for rule in RULES.values():
            click.echo(f"{rule.id:26}{'policy' if rule.policy else rule.level:9}{rule.summary}")
        context.exit()


def _rule_ids(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(id for text in given for id in text.replace(",", " ").split())


@click.command()
@reading_options
@click.option("--format", type=click.Choice(["text", "json", "github", "sarif"]), default="text", show_default=True)
@click.option("--select", metavar="RULES", multiple=True, callback=_rule_ids, help="Apply only these rules.")
@click.option("--ignore", metavar="RULES", multiple=True, callback=_rule_ids, help="Leave these rules out as well.")
@click.option("--fail-on", type=click.Choice(LEVELS), help="The lowest level that exits 1. Default: error.")
@click.option("--baseline", "baseline_file", type=click.Path(path_type=Path), help="A file of accepted findings.")
@click.option("--write-baseline", is_flag=True, help="Accept the present findings, by writing them to the baseline.")
@click.option("--list-rules", is_flag=True, is_eager=True, expose_value=False, callback=_list_rules, help="List them.")
def lint(
    settings: Settings,
    format: str,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fail_on: Level | None,
    baseline_file: Path | None,
    write_baseline: bool,
) -> None:
    """Find faults in the DAGs of FOLDER. Exits 1 if there are errors.

    FOLDER may be one file, but only the whole DAG folder shows the faults between DAGs.
    """
    settings = replace(settings, lint=_with_flags(settings.lint, select, ignore, baseline_file))
    if write_baseline:
        if select or ignore:
            raise UserError("--write-baseline replaces the whole baseline, so it takes no --select or --ignore.")
        _write_baseline(settings)
        return
    reading = _read(settings)
    catalog = reading.catalog
    findings = causes.merged(catalog.findings, catalog.dags)
    click.echo(_render(findings, settings, format), nl=False)
    click.echo(f"{formats.tally(findings)} in {plural(len(catalog.files), 'file')}.", err=True)
    if fails((*catalog.findings, *reading.excluded.errors), fail_on or settings.fail_on or "error"):
        raise SystemExit(1)


def _with_flags(
    configured: LintSettings, select: tuple[str, ...], ignore: tuple[str, ...], baseline_file: Path | None
) -> LintSettings:
    return replace(
        configured,
        select=select or configured.select,
        ignore=(*(id for id in configured.ignore if id not in select), *ignore),
        per_path={**configured.per_path, "/**": dict.fromkeys(ignore, "off")} if ignore else configured.per_path,
        baseline=baseline_file or configured.baseline,
    )


def _read(settings: Settings) -> readers.Reading:
    with progress_bar() as progress:
        reading = pipeline.read(settings, progress=progress)
    report_exclusions(reading, settings, publishing=False)
    for sentence in _unchecked(reading.catalog, settings):
        click.echo(f"Warning: {sentence}", err=True)
    return reading


def _unchecked(catalog: Catalog, settings: Settings) -> Iterator[str]:
    """What "No findings" would not cover."""
    if not catalog.dags:
        yield readers.why_empty(catalog, settings)
    if isinstance(settings, Narrowed):
        yield "Other DAGs, and references to them and their assets, were not checked: lint the whole DAG folder."


def _write_baseline(settings: Settings) -> None:
    path = settings.lint.baseline or Path(DEFAULT_BASELINE)
    catalog = _read(replace(settings, lint=replace(settings.lint, baseline=None))).catalog
    if not catalog.files:
        raise UserError(f"There is nothing to accept, so {path} is not written.")
    baseline.write(catalog.findings, path)
    click.echo(f"Wrote {path}: {formats.tally(causes.merged(catalog.findings)).lower()}.", err=True)
    if not settings.lint.baseline:
        click.echo(f"To use it, pass --baseline {path}, or set lint.baseline in mkdocs.yml.", err=True)


def _render(findings: Sequence[Finding], settings: Settings, format: str) -> str:
    if format == "json":
        return formats.as_json(findings)
    if format == "text":
        return formats.as_text(formats.relative_to(Path.cwd(), settings.root, findings))
    # GitHub names files from the top of the repository, which the root need not be.
    findings = formats.relative_to(git_top(settings.root) or settings.root, settings.root, findings)
    if format == "github":
        return formats.as_github(findings)
    return formats.as_sarif(findings, custom.all_rules(settings.lint.custom_rules))
