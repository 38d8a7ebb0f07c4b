"""The table as it is stored: an index, and one compressed JSON file for Airflow and for each provider.

A set of a package's releases is a number, in which bit `i` stands for `Package.releases[i]`.
"""

import gzip
from functools import cache
from pathlib import Path

from msgspec import Raw, Struct, json

DATA = Path(__file__).with_name("data")
CORE = "airflow"
ANY = "?"  # in a list of names: there may be others
REFERENCE = "*"  # starts the path of a class or constant whose value stands here
WITHOUT = "-"  # starts a name that is taken out of a list


class Init(Struct, frozen=True, omit_defaults=True):
    """What one class's own `__init__` does with its arguments."""

    parameters: tuple[str, ...] = ()
    positional: int = 0  # how many of them can be given by position
    required: tuple[str, ...] = ()
    connections: tuple[tuple[str, str], ...] = ()  # the defaults of connection ids
    rest: bool = False  # it has `**kwargs`
    forwards: bool = False  # it passes them to its base's `__init__`
    reads: tuple[str, ...] = ()  # the keys that it takes from them
    supplies: tuple[str, ...] = ()  # the keywords that it gives its base
    renames: tuple[tuple[str, str], ...] = ()  # a parameter, and a template field or a base's keyword that it fills


class Definition(Struct, frozen=True, omit_defaults=True):
    """A class or, if it has no bases and no facts, any other value."""

    bases: tuple[str, ...] = ()
    init: Init | None = None
    template_fields: tuple[str, ...] | None = None
    template_ext: tuple[str, ...] | None = None
    constants: tuple[tuple[str, str], ...] = ()
    redirects: tuple[str, ...] = ()  # it is defined elsewhere: at the first of these paths that exists
    lazy: bool = False  # the redirect is followed only when the name is asked for
    deprecated: bool = False


class Module(Struct, omit_defaults=True):
    """The name `*` redirects all other names to modules or, with no redirects, says that any name may exist."""

    releases: int = 0
    deprecated: int = 0
    plain: dict[str, int] = {}  # the names of which nothing more is known
    defined: dict[str, list[tuple[int, Definition]]] = {}


class Package(Struct, frozen=True):
    releases: tuple[str, ...]  # oldest first
    oldest_airflow: tuple[str, ...]  # that each can be installed with
    docs: str  # the root of its pages under airflow.apache.org/docs
    decorators: dict[str, str]  # the class that each `@task.…` makes


@cache
def packages() -> dict[str, Package]:
    """By the name that follows `apache-airflow-providers-`."""
    return json.decode((DATA / "index.json").read_bytes(), type=dict[str, Package])


def title(package: str) -> str:
    return "Airflow" if package == CORE else f"apache-airflow-providers-{package}"


@cache
def undecoded_modules(package: str) -> dict[str, Raw]:
    return json.decode(gzip.decompress((DATA / f"{package}.json.gz").read_bytes()), type=dict[str, Raw])


@cache
def module(package: str, name: str) -> Module:
    raw = undecoded_modules(package).get(name)
    return json.decode(raw, type=Module) if raw else Module()
