"""`dagdocs diff`: what changed in the DAGs."""

import sys
from functools import cache
from urllib.parse import quote

import click
from msgspec.structs import replace

from dagdocs import causes, pipeline
from dagdocs.cli.exclusions import report_exclusions
from dagdocs.cli.options import progress_bar, reading_options
from dagdocs.diff import Diff, formats
from dagdocs.diff.base import against_base
from dagdocs.model import Catalog, Place
from dagdocs.settings import Settings, git_top
from dagdocs.sources.git import GitRepository


def _web_address(context: click.Context, parameter: click.Parameter, given: str | None) -> str | None:
    if not given:
        return None
    if not given.lower().startswith(("https://", "http://")) or "?" in given or "#" in given:
        raise click.BadParameter("give the preview's home page, such as https://example.com/pr-preview/pr-7/.")
    return quote(given.removesuffix("index.html").rstrip("/"), safe=":/%") + "/"


@click.command()
@reading_options
@click.option("--base", metavar="REV", help="A git revision, or a saved manifest. Default: the setting diff_base.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["markdown", "text", "json", "github"]),
    default=lambda: "text" if sys.stdout.isatty() else "markdown",
    help="Default: text on a terminal, else markdown.",
)
@click.option("--preview-url", metavar="URL", callback=_web_address, help="The preview that the Markdown links to.")
@click.option("--lines-of", metavar="REV", help="Put annotations on the lines of this revision, not of the work tree.")
@click.option("--fail-on-new-errors", is_flag=True, help="Exit 1 if there is an error that the base does not have.")
@click.option("--exit-code", is_flag=True, help="Exit 1 if there is anything to report.")
def diff(
    settings: Settings,
    base: str | None,
    style: str,
    preview_url: str | None,
    lines_of: str | None,
    fail_on_new_errors: bool,
    exit_code: bool,
) -> None:
    """Show what changed in the DAGs since the merge base with REV.

    Uncommitted files count. The markdown format is a pull request comment; github annotates the new findings.
    """
    settings = replace(settings, diff_base=base or settings.diff_base)
    if not settings.diff_base:
        raise click.UsageError("Name what to compare with, as in `--base origin/main`.")
    with progress_bar() as progress:
        head = pipeline.read(settings, progress=progress)
    report_exclusions(head, settings, publishing=True)
    with progress_bar() as progress:
        changes = against_base(head, settings, lambda old, sources: pipeline.read(old, sources, progress))
    if style == "markdown":
        text = _comment(changes, head.catalog, settings, preview_url)
    elif style == "github":
        text = _annotations(changes, settings, lines_of)
    else:
        text = formats.as_json(changes) if style == "json" else formats.as_text(changes)
    click.echo(text.encode(errors="replace"))
    if fail_on_new_errors and (changes.new_errors or head.excluded.errors):
        raise SystemExit(1)
    if exit_code and not changes.is_empty:
        raise SystemExit(1)


def _comment(changes: Diff, head: Catalog, settings: Settings, preview_url: str | None) -> str:
    from dagdocs.diff.comment import comment
    from dagdocs.site.forge import find_forge

    forge = find_forge(settings)
    files = (lambda file, line: quote(forge.url(file, line), safe=":/%#?&=")) if forge else None
    if not preview_url:
        return comment(changes, None, files)
    from dagdocs.site.addresses import Addresses

    addresses = Addresses.of([dag.key for dag in (*head.dags, *changes.former)], settings.prefix)

    def link(key: str | None) -> str:
        return f"{preview_url}{quote(addresses.dag(key) if key else addresses.section('changes'))}/"

    return comment(changes, link, files)


def _annotations(changes: Diff, settings: Settings, lines_of: str | None) -> str:
    from dagdocs.lint.formats import as_github, relative_to

    findings = relative_to(git_top(settings.root) or settings.root, settings.root, changes.new_findings)
    if lines_of:
        repository = GitRepository.around(settings.root, "Leave out --lines-of.")
        commit = repository.commit(lines_of)
        if not commit:
            raise click.BadParameter(f"git knows no revision {lines_of!r}.", param_hint="--lines-of")

        @cache
        def in_commit(place: Place) -> Place:
            return Place(place.file, repository.line_in(commit, place.file, place.line))

        findings = [causes.moved(each, in_commit) for each in findings]
    return as_github(findings).rstrip()
