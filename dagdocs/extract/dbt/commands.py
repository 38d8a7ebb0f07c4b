"""dbt's command line: which project it means, and which nodes it runs."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct

from dagdocs.extract.dbt.holes import hole, with_holes
from dagdocs.extract.dbt.nodes import BUILT, Project, Unreadable
from dagdocs.extract.dbt.packages import parse_yaml
from dagdocs.extract.dbt.selection import Selection, select
from dagdocs.model import Place

# The kinds of node that each command runs. The others, such as `deps` and `docs`, touch no table.
_KINDS = {
    "": (*BUILT, "test", "source"),  # it is unknown
    "build": (*BUILT, "test"),
    "clone": BUILT,
    "freshness": ("source",),
    "run": ("model",),
    "seed": ("seed",),
    "snapshot": ("snapshot",),
    "test": ("test",),
}
_OTHER_VERBS = {
    "clean",
    "compile",
    "debug",
    "deps",
    "docs",
    "init",
    "list",
    "ls",
    "parse",
    "retry",
    "run-operation",
    "show",
}
_SPELLINGS = {
    "-s": "--select",
    "-m": "--select",
    "--model": "--select",
    "--models": "--select",
    "-t": "--target",
    "--resource-types": "--resource-type",
    "--exclude-resource-types": "--exclude-resource-type",
}
_LISTS = ("--select", "--exclude", "--resource-type", "--exclude-resource-type")
_VALUES = ("--selector", "--indirect-selection", "--project-dir", "--profiles-dir", "--profile", "--target", "--vars")
# Flags without a value, so that the next word is not theirs.
_SWITCHES = ("--full-refresh", "-f", "--fail-fast", "-x", "--defer", "--empty", "--store-failures")


class Command(Struct, frozen=True):
    """Unknown parts of its texts are holes, as in `tag:{team}`."""

    verb: str
    options: dict[str, list[str]] = {}  # by their long names, such as `--select`
    folder: str = ""  # where it is started, if the script says
    unknown: tuple[str, ...] = ()  # holes that belong to no flag, and so may select anything

    def option(self, name: str) -> str | None:
        return self.options[name][-1] if self.options.get(name) else None

    @property
    def runs_nodes(self) -> bool:
        return self.verb in _KINDS

    @property
    def project_dir(self) -> str:
        return posixpath.join(self.folder, self.option("--project-dir") or "")

    @property
    def vars(self) -> Any:
        """A mapping, or a hole if they cannot be read."""
        with suppress(Unreadable):
            given = parse_yaml(self.option("--vars") or "", "")
            if None not in given.values() and (given or not self.option("--vars")):
                return {name: _holed(value) for name, value in given.items()}
        return hole("vars")

    @property
    def kinds(self) -> set[str]:
        """Of the nodes that it can run, whatever it selects."""
        kinds = set(_KINDS.get(self.verb, ())) - set(self.options.get("--exclude-resource-type", ()))
        wanted = set(self.options.get("--resource-type", ())) - {"all", "default"}
        return kinds & wanted if wanted else kinds

    def selection(self, project: Project, place: Place) -> Selection:
        """The nodes that it runs. `Project.inputs` gives what each reads."""
        kinds = self.kinds
        if not kinds:
            return Selection([], [], [])
        included, excluded = [*self.options.get("--select", ()), *self.unknown], self.options.get("--exclude", ())
        found = select(
            project, place, included, excluded, self.option("--selector"), self.option("--indirect-selection")
        )
        return found._replace(nodes=[node for node in found.nodes if node.kind in kinds and not node.is_empty])


def _holed(value: Any) -> Any:
    if isinstance(value, dict) and list(value.values()) == [None]:  # YAML's reading of a bare `{ds}`
        return hole(str(next(iter(value))))
    return with_holes(value) if isinstance(value, str) else value


def command_of(arguments: Sequence[str], folder: str = "") -> Command | None:
    """From the words after `dbt`."""
    verb, current = None, None
    options: dict[str, list[str]] = {}
    unknown: list[str] = []
    for word in arguments:
        if word.startswith("-"):
            name, has_value, word = word.partition("=")
            current = None if name in _SWITCHES or name.startswith("--no-") else _SPELLINGS.get(name, name)
            if not has_value:
                continue
        if current in _LISTS or current in _VALUES:
            options.setdefault(current, []).append(word)
            current = current if current in _LISTS else None
        elif verb is None and word and (word in _KINDS or word in _OTHER_VERBS):
            verb, unknown = word, []
        elif word.startswith("{") and current is None:
            unknown.append(word)
        else:
            current = None
    return Command(verb or "", options, folder, tuple(unknown)) if verb or unknown else None
