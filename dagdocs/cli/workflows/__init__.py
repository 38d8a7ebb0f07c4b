"""The GitHub workflows that publish a site and review pull requests."""

import json
import sys
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from dagdocs.cli.workflows import origin
from dagdocs.diff.markdown import MARKER
from dagdocs.errors import UserError
from dagdocs.sources.git import GitRepository

NAMES = ("dagdocs-publish.yml", "dagdocs-preview.yml")

_NEXT_STEPS = """\
Commit the new files and push them. After the first run, open Settings > Pages on GitHub and choose
"Deploy from a branch" and gh-pages. The site replaces what is on that branch.
A Pages site is usually public, even when its repository is private."""
_NO_SOURCE = """\
dagdocs was installed from a place that GitHub cannot reach. In both workflows, set DAGDOCS_SOURCE to its git URL
(git+https://...), or to the path of a copy in this repository."""


def files(config: Path) -> dict[Path, str]:
    """The workflows for a `mkdocs.yml`, by the path that each must have."""
    repository = _repository(config)
    texts = render(
        config=config.resolve().relative_to(repository.top).as_posix(),
        source=origin.requirement(origin.installed_from(), repository) or "",
        branches=_default_branches(repository),
        python=f"{sys.version_info.major}.{sys.version_info.minor}",
        submodules=(repository.top / ".gitmodules").is_file(),
    )
    return {repository.top / ".github" / "workflows" / name: text for name, text in texts.items()}


def next_steps(config: Path) -> str:
    """What the user has left to do."""
    known = origin.requirement(origin.installed_from(), _repository(config))
    return _NEXT_STEPS if known else f"{_NO_SOURCE}\n{_NEXT_STEPS}"


def render(*, config: str, source: str, branches: list[str], python: str, submodules: bool) -> dict[str, str]:
    environment = Environment(
        loader=PackageLoader(__name__),
        undefined=StrictUndefined,
        trim_blocks=True,
        # The usual braces are GitHub's here.
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
    )
    environment.filters["quoted"] = _quoted
    context = {"config": config, "source": source, "branches": branches, "python": python, "submodules": submodules}
    return {name: environment.get_template(f"{name}.j2").render(context, marker=MARKER) + "\n" for name in NAMES}


def _repository(config: Path) -> GitRepository:
    return GitRepository.around(config.parent, "The workflows belong in a git repository: run `git init` first.")


def _default_branches(repository: GitRepository) -> list[str]:
    """The default branch if the clone knows it, else the candidates: the workflow checks for itself."""
    if known := repository.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return [known.removeprefix("refs/remotes/origin/")]
    return sorted({"main", "master", repository.ask("branch", "--show-current")} - {""})


def _quoted(value: str | list[str]) -> str:
    text = json.dumps(value, ensure_ascii=False)
    if "${{" in text:
        raise UserError(f"GitHub would take part of {text} for an expression. Rename it.")
    return text
