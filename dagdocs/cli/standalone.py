"""What `build`, `serve`, `export` and `init` share: the site's flags, and a Material site with no mkdocs.yml."""

import functools
import html
import json
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, get_args

import click
from msgspec.structs import replace

from dagdocs.cli.options import progress_bar, reading_options
from dagdocs.errors import UserError
from dagdocs.model import Level
from dagdocs.settings import Settings

if TYPE_CHECKING:
    from mkdocs.config.defaults import MkDocsConfig

    from dagdocs.site.assembly import Site

THEME = """\
theme:
  name: material
  font: false
  icon:
    logo: material/graph-outline
  features: [navigation.instant, navigation.top, search.suggest]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to light mode}
"""

# Material's own values, which it would compile three templates to look up.
_SEARCH = {"lang": ["en"], "separator": r"[\s\-]+", "pipeline": ["stopWordFilter"]}
_EXISTING = click.Path(exists=True, resolve_path=True, path_type=Path)
_OPTIONS = (
    click.option("--base", "diff_base", metavar="REV", help="Show what changed since this revision or manifest."),
    click.option("--runs", type=_EXISTING, multiple=True, help="A run's export, or a folder of them. Repeatable."),
    click.option("--show-source", is_flag=True, help="Publish each DAG's source, masked."),
    click.option("--show-values", is_flag=True, help="Publish the values of arguments, masked."),
)
fail_on_option = click.option(
    "--fail-on", type=click.Choice(get_args(Level)), help="Write nothing and exit 1 on a finding this grave."
)
title_option = click.option("--title", metavar="TEXT", help="The site's name. Default: after the root folder.")


def site_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the reading options and those that shape the site, all of which the command gets as `settings`."""

    @functools.wraps(command)
    def with_settings(settings: Settings, **given: Any) -> Any:
        flags = {name: given.pop(name, None) for name in ("diff_base", "runs", "show_source", "show_values", "fail_on")}
        return command(settings=replace(settings, **{name: value for name, value in flags.items() if value}), **given)

    for add in reversed(_OPTIONS):
        add(with_settings)
    return reading_options(with_settings)


def site_name(root: Path) -> str:
    return root.name if root.name.lower().endswith("catalog") else f"{root.name} catalog".strip()


def publishable(
    settings: Settings,
    *,
    directory_urls: bool = True,
    exported: bool = False,
    meanwhile: Callable[[], object] = lambda: None,
) -> "Site":
    """The repository's site, unless `fail_on` forbids it."""
    from dagdocs import pipeline

    with progress_bar("Reading") as progress:
        reading = pipeline.read(settings, progress=progress, meanwhile=meanwhile)
    if refusal := pipeline.refusal(settings, reading):
        raise click.ClickException(refusal)
    return pipeline.site(settings, reading, directory_urls=directory_urls, exported=exported)


@contextmanager
def project(
    settings: Settings, title: str | None, *, offline: bool = False, **options: Any
) -> Iterator["MkDocsConfig"]:
    """A throwaway project, with these further options of MkDocs. Meanwhile its messages go to standard error."""
    os.environ.setdefault("NO_MKDOCS_2_WARNING", "1")
    from mkdocs.config import load_config

    with TemporaryDirectory(prefix="dagdocs-") as temporary, _logging():
        docs = Path(temporary, "docs")
        docs.mkdir()
        config = docs.with_name("mkdocs.yml")
        # Opened from a folder, a page with instant navigation runs none of its scripts.
        config.write_text(THEME.replace("navigation.instant, ", "") if offline else THEME)
        yield load_config(
            str(config),
            site_name=html.escape(title or site_name(settings.root)),
            copyright="Made with dagdocs and Material for MkDocs",
            extra={"generator": False, "polyfills": [_offline_search(docs)] if offline else []},
            plugins=[{"search": _SEARCH}, *["offline"] * offline],
            **options,
        )


def _offline_search(docs: Path) -> str:
    """A page opened from a folder may not start a worker from a file, but may from text.

    Material would fetch a shim for that from another host, unless a script has this one's name.
    """
    import material

    worker = next(Path(material.__file__).parent.glob("templates/assets/javascripts/workers/search.*.js"), None)
    if worker is None:
        raise UserError(
            f"Material for MkDocs {material.__version__} has no search worker where --offline looks for it. "
            'Run `pip install --force-reinstall "mkdocs-material==9.8.*"`, or build without --offline.'
        )
    start = f"URL.createObjectURL(new Blob([{json.dumps(worker.read_text('utf-8'))}]))"
    script = docs / "iframe-worker.js"
    script.write_text(f"window.Worker = class extends Worker {{ constructor() {{ super({start}); }} }};\n")
    return script.name


@contextmanager
def _logging() -> Iterator[None]:
    logger, handler = logging.getLogger("mkdocs"), logging.StreamHandler()
    handler.addFilter(lambda record: record.levelno >= logging.WARNING or _is_news(record))
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _is_news(record: logging.LogRecord) -> bool:
    return record.name.endswith("dagdocs") or "Serving on" in record.getMessage()
