"""The tables of operators, calls and commands that name data, which the YAML files beside this one hold.

A rule's patterns are texts with fields. `<a|0>` is the argument `a`, else the first positional one. `<a.b>` looks into
a mapping or object. `<a?>` may be absent; without any other field, the pattern does not apply. `<@>` is the text of
the call's receiver, and `<@.a>` the argument `a` of the nearest call that led to it. A list gives one text for each
item. A flag gives an empty text if it is on, and is absent otherwise.
"""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from dagdocs.settings import FIELD

Patterns = tuple[str, ...]


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    reads: Patterns = ()  # tables, or objects if they are URIs
    writes: Patterns = ()
    loads: Patterns = ()  # read, but only if they are URIs: anything else is a local file
    saves: Patterns = ()
    opens: Patterns = ()  # loaded or saved, as `mode` says
    mode: Patterns = ()
    schema: Patterns = ()  # for tables that name none
    database: Patterns = ()
    sql: Patterns = ()  # texts, or names of files
    script: Patterns = ()  # for a shell
    image: Patterns = ()
    words: Patterns = ()  # the arguments that, one after the other, make up a command line
    dbt: Patterns = ()  # the words after `dbt`
    text: Patterns = ()  # what a call's result stands for: the first pattern that applies
    source: Patterns = ()  # the id of the connection that it reads from, where there are several
    target: Patterns = ()
    unseen: Patterns = ()  # why it may touch more

    @property
    def names_data(self) -> bool:
        """Whether its patterns are for more than local files and the texts of results."""
        return bool(self.reads or self.writes or self.sql or self.script or self.words or self.dbt)


NO_DATA = Rule()


class Program(Struct, frozen=True, forbid_unknown_fields=True):
    commands: dict[str, Rule]  # by subcommand; `*` if it has none
    options: str = "--?\\w.*"  # a regular expression for the flags that take a value; white space is ignored


def _table(name: str) -> dict[str, Any]:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    table: dict[str, Any] = yaml.load(Path(__file__).with_name(f"{name}.yaml").read_bytes(), loader)
    return table


def _rules(rows: dict[str, dict[str, Any]]) -> dict[str, Rule]:
    """A row's key lists the names that it is for. One that says `like` has the rule of that operator."""
    rules: dict[str, Rule] = {}
    for names, row in rows.items():
        listed = {key: value if isinstance(value, list) else [value] for key, value in row.items()}
        rule = operators()[row["like"]] if "like" in row else msgspec.convert(listed, Rule)
        rules |= dict.fromkeys(names.split(), rule)
    return rules


@cache
def operators() -> dict[str, Rule]:
    return _rules(_table("operators"))


@cache
def calls() -> dict[str, list[tuple[re.Pattern[str], Rule]]]:
    """By the name that is called, each with an expression for the path before that name."""
    found: dict[str, list[tuple[re.Pattern[str], Rule]]] = {}
    for owner, rows in _table("calls").items():
        for name, rule in _rules(rows).items():
            found.setdefault(name, []).append((re.compile(owner), rule))
    return found


@cache
def programs() -> dict[str, Program]:
    found: dict[str, Program] = {}
    for names, row in _table("commands").items():
        found |= dict.fromkeys(names.split(), Program(**row | {"commands": _rules(row.get("commands", {}))}))
    return found


@lru_cache(maxsize=4096)
def of_operator(classes: tuple[str, ...], is_own: bool = False) -> Rule | None:
    """The rule of the nearest class that has one. Wildcards are not for a class of the repository's own."""
    rules = operators()
    for name in classes:
        name = name.removesuffix("Async").replace("GoogleCloudStorage", "GCS")
        wildcards = (rule for pattern, rule in rules.items() if "*" in pattern and fnmatchcase(name, pattern))
        if rule := rules.get(name) or (None if is_own else next(wildcards, None)):
            return rule
        is_own = False  # its bases may be a provider's
    return None


@lru_cache(maxsize=4096)
def of_call(path: str) -> Rule | None:
    owner, _, name = path.removesuffix(".submit").rpartition(".")  # which starts a task of Prefect's libraries
    return next((rule for pattern, rule in calls().get(name, ()) if pattern.search(owner)), None)


def is_for_any_object(path: str) -> bool:
    """Whether a call's rule goes by its name alone."""
    return of_call(path) is of_call(path.rpartition(".")[2])


@lru_cache(maxsize=4096)
def is_telling(method: str) -> bool:
    """Whether a method of this name likely touches data, whatever it is called on. Most single words do not tell."""
    is_distinct = "_" in method or method in ("delete", "download", "run", "upload")
    return is_distinct and any(rule.names_data for _, rule in calls().get(method, ()))


@cache
def arguments_of(rule: Rule) -> frozenset[str]:
    """The arguments that its patterns name."""
    fields = FIELD.findall(" ".join(pattern for patterns in msgspec.structs.astuple(rule) for pattern in patterns))
    paths = [path for field in fields for path in field.rstrip("?").split("|")]
    return frozenset(path.partition(".")[0] for path in (*paths, *rule.words))
