"""`dagdocs scan`."""

import sys
from collections import Counter, defaultdict

import click

from dagdocs import causes, manifest, pipeline, readers
from dagdocs.cli.exclusions import report_exclusions
from dagdocs.cli.options import progress_bar, reading_options
from dagdocs.frameworks import nouns
from dagdocs.model import Catalog, Dag, Finding, Subject
from dagdocs.phrases import plural, spelled_out
from dagdocs.settings import Settings

_COLOURS = {"complete": "green", "partial": "yellow", "failed": "red"}
_FLAGS = {
    "variables": "--variable {}=VALUE",
    "env": "--env {}=VALUE",
    "mounts": "--mount {}=DIR",
}
_SHOWN = 5


@click.command()
@reading_options
@click.option("--json", "as_json", is_flag=True, help="Print the manifest instead.")
def scan(settings: Settings, as_json: bool) -> None:
    """List the DAGs in FOLDER, and what would make their graphs complete."""
    with progress_bar() as progress:
        reading = pipeline.read(settings, progress=progress)
    report_exclusions(reading, settings, publishing=as_json)
    catalog = reading.catalog
    if as_json:
        click.echo(manifest.dumps(catalog, indent=2 * sys.stdout.isatty()).encode(), nl=False)
    elif catalog.dags or catalog.findings:
        sections = (_table(catalog.dags), _reasons(catalog), [_summary(catalog)], _advice(catalog.findings))
        click.echo("\n\n".join("\n".join(lines) for lines in sections if lines))
    if not catalog.dags:
        click.echo(readers.why_empty(catalog, settings), err=True)


def _table(dags: tuple[Dag, ...]) -> list[str]:
    """Plain columns: each DAG stays on one line for grep, and ten thousand take no time."""
    rows = [("DAG", "STATUS", "TASKS", "SCHEDULE", "FILE")]
    rows += [
        (spelled_out(dag.id), dag.status, str(len(dag.tasks)), spelled_out(_schedule(dag)), spelled_out(dag.file))
        for dag in dags
    ]
    widths = [min(60, max(map(len, column))) for column in zip(*rows, strict=True)]
    lines = [
        f"{id:{widths[0]}}  {click.style(status.ljust(widths[1]), fg=_COLOURS.get(status))}  "
        f"{tasks:>{widths[2]}}  {schedule:{widths[3]}}  {file}"
        for id, status, tasks, schedule, file in rows
    ]
    return [click.style(click.unstyle(lines[0]), bold=True), *lines[1:]] if dags else []


def _schedule(dag: Dag) -> str:
    if dag.schedule.kind == "interval" and dag.schedule.seconds:
        from dagdocs import schedules

        return schedules.describe(dag.schedule)
    return dag.cron if isinstance(dag.cron, str) else dag.schedule.kind


def _reasons(catalog: Catalog) -> list[str]:
    """For each file that failed or has a doubt, the first finding that says why. Files with one cause share a line."""
    failed = {dag.file for dag in catalog.dags if dag.status == "failed"}
    first: dict[str, Finding] = {}
    for finding in sorted(catalog.findings, key=lambda finding: finding.is_doubt):
        refusal = finding.is_load_failure and finding.file in failed
        if refusal or finding.is_doubt:
            first.setdefault(finding.file, finding)
    lines = [spelled_out(causes.line(each)) for each in causes.merged(first.values(), catalog.dags)]
    shown, rest = lines[: 2 * _SHOWN], lines[2 * _SHOWN :]
    if rest:
        shown.append(f"... and {plural(len(rest), 'more reason')}.")
    return shown


def _summary(catalog: Catalog) -> str:
    statuses: Counter[str] = Counter(dag.status for dag in catalog.dags)
    levels = Counter(finding.level for finding in causes.merged(catalog.findings))
    parts = ", ".join(f"{statuses[status]} {status}" for status in _COLOURS if statuses[status])
    files = {dag.file for dag in catalog.dags}
    line = f"{nouns(catalog.dags).count(len(catalog.dags))} in {plural(len(files), 'file')}"
    line += f": {parts}." if parts else "."
    if found := " and ".join(plural(levels[level], level) for level in ("error", "warning") if levels[level]):
        line += f" `dagdocs lint` lists {found}."
    return line


def _advice(findings: tuple[Finding, ...]) -> list[str]:
    """The settings that would resolve the most DAGs."""
    affected = defaultdict(set)
    remedies = {finding.setting: finding.remedy for finding in findings}
    for finding in findings:
        if finding.setting:
            affected[finding.setting].add(finding.subject)
    best = sorted(affected, key=lambda setting: (-len(affected[setting]), setting))[:_SHOWN]
    advice = {setting: _as_flag(setting) or remedies[setting] or setting for setting in best}
    lines = [f"  {_counted(affected[setting]):>9}  {spelled_out(advice[setting])}" for setting in best]
    return ["These settings would resolve the most DAGs:", *lines] if lines else []


def _counted(subjects: set[Subject]) -> str:
    """A file counts where its DAGs are not known."""
    counts = Counter("DAG" if dag else "file" for _, dag in subjects)
    return ", ".join(plural(count, noun) for noun, count in sorted(counts.items()))


def _as_flag(setting: str) -> str | None:
    kind, _, name = setting.partition(".")
    return _FLAGS[kind].format(name) if kind in _FLAGS else None
