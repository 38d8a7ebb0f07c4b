"""What the commands that read DAGs share: FOLDER, the flags that override settings, and the progress bar."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from dagdocs.settings import discover

_PATH = click.Path(path_type=Path)


def _pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    pairs = [text.partition("=") for text in given]
    if not all(name and sign for name, sign, _ in pairs):
        raise click.BadParameter(f"write it as {parameter.metavar}.")
    return {name: value for name, _, value in pairs} or None


def _many(flag: str, setting: str, metavar: str, help: str) -> tuple[list[str], dict[str, Any]]:
    callback = _pairs if "=" in metavar else None
    return [flag, setting], {"metavar": metavar, "multiple": True, "callback": callback, "help": f"{help} Repeatable."}


def _one(flag: str, setting: str, metavar: str, help: str) -> tuple[list[str], dict[str, Any]]:
    return [flag, setting], {"metavar": metavar, "help": help}


_FLAGS = (
    _one("--root", "root", "DIR", "The only tree that may be read. Default: the top of the checkout."),
    _many("--path", "paths", "DIR", "An import root."),
    _many("--env", "env", "NAME=VALUE", "An environment value that DAG files see."),
    _many("--variable", "variables", "NAME=VALUE", "An Airflow Variable."),
    _one("--variables", "variables_file", "FILE", "The output of `airflow variables export`."),
    _one("--airflow-version", "airflow_version", "VERSION", "Default: inferred from pins, then imports."),
    _many("--mount", "mounts", "DEPLOYED=DIR", "Where a path of the deployment lies in the checkout."),
    _many("--packages", "packages", "DIR", "A virtual environment, or a folder of installed packages."),
    _many("--stubs", "stubs", "DIR", "A folder of stand-ins for private libraries."),
    _many("--read-ignored", "read_ignored", "PATH", "A file or folder to read although git ignores it."),
    _many("--exclude", "exclude", "PATTERN", "Leave out the DAGs whose id or file matches."),
    _many("--exclude-tag", "exclude_tags", "TAG", "Leave out the DAGs with this tag."),
    _one("--live", "live", "COMMAND", "Import the DAGs for real, in the Python with Airflow that COMMAND starts."),
    _one("--timeout", "timeout", "SECONDS", "The processor time allowed for one file."),
    _one("--workers", "workers", "COUNT", "Default: one for each core."),
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add FOLDER and the shared flags to a command, which gets them as `settings`."""

    @functools.wraps(command)
    def with_settings(*args: Any, folder: Path | None, config_file: Path | None, no_cache: bool, **given: Any) -> Any:
        overrides = {setting: given.pop(setting) for (_, setting), _ in _FLAGS}
        settings = discover([folder] if folder else [], config_file, cache=False if no_cache else None, **overrides)
        return command(*args, settings=settings, **given)

    parameters = [
        click.argument("folder", type=_PATH, required=False),
        click.option("-f", "--config-file", type=_PATH, metavar="FILE", help="The mkdocs.yml to take settings from."),
        *(click.option(*names, **attributes) for names, attributes in _FLAGS),
        click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
    ]
    for add in reversed(parameters):
        add(with_settings)
    return with_settings


@contextmanager
def progress_bar(label: str = "Reading") -> Iterator[Callable[[int, int], None] | None]:
    """A `progress(done, total)` that draws on standard error, or None when that is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    with ExitStack() as stack:
        bar = None

        def advance(done: int, total: int) -> None:
            nonlocal bar
            if bar is None:  # only now is the total known
                bar = stack.enter_context(click.progressbar(length=total, label=label, show_pos=True, file=sys.stderr))
            bar.length = total
            bar.update(done - bar.pos)

        yield advance
