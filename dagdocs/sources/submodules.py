"""Finds the git submodules that are not checked out. It needs no git, since a downloaded ZIP lacks them too."""

import re
import shlex

from dagdocs.sources.protocol import Sources, read_text

_PATH = re.compile(r'^[ \t]*path[ \t]*=[ \t]*"?([^"\n]*[^"\s/])', re.MULTILINE | re.IGNORECASE)


def missing_submodules(sources: Sources) -> list[str]:
    paths = _PATH.findall(read_text(sources, ".gitmodules"))
    return [path for path in paths if not (sources.names(path) or sources.withheld(path))]


def missing_submodule_at(sources: Sources, path: str) -> str | None:
    """The one that would hold a path."""
    return next((each for each in missing_submodules(sources) if f"{path}/".startswith(f"{each}/")), None)


def how_to_check_out(submodule: str) -> str:
    command = shlex.join(["git", "submodule", "update", "--init", "--", submodule])
    return f"The submodule `{submodule}` is not checked out. Run `{command}`."
