"""The members of Python's and third parties' libraries that evaluated code may use.

Each model here has `MEMBERS`, by full dotted name. A member is a value that files share, or a `PerFile` maker.
"""

from functools import cache
from importlib import import_module

from dagdocs.evaluator import exceptions  # noqa: F401  (the base of every exception that a model names)
from dagdocs.evaluator.machine import Library, Machine
from dagdocs.evaluator.values import MISSING, Value
from dagdocs.libraries.kit import PerFile

# A model, imported on first use, and the packages or single members that it stands for.
_COVERAGE = {
    "builtins": "builtins",
    "chance": "getpass random secrets socket tempfile uuid",
    "containers.abstract": "collections types",
    "containers.concrete": "collections.Counter collections.OrderedDict collections.defaultdict collections.deque",
    "containers.itertools": "itertools",
    "containers.orders": "bisect heapq more_itertools random.shuffle",
    "contexts": "contextlib",
    "copies": "copy",
    "dynamic": "ast builtins.compile builtins.eval builtins.exec",
    "enums": "enum strenum",
    "formats.ini": "configparser",
    "formats.jinja": "jinja2",
    "formats.json": "json simplejson ujson",
    "formats.tables": "csv toml tomli tomlkit tomllib",
    "formats.yaml": "yaml oyaml",
    "functions": "functools cached_property",
    "hints": "abc typing typing_extensions",
    "logs": "absl logging loguru pprint structlog traceback warnings",
    "modules": "imp importlib importlib_metadata importlib_resources pkgutil pydoc builtins.__import__",
    "numbers": "base64 binascii decimal hashlib math numbers zlib",
    "operator": "operator",
    "records.attrs": "attr attrs",
    "records.dataclasses": "dataclasses",
    "records.pydantic": "pydantic pydantic_core pydantic_settings",
    "records.tuples": "collections.namedtuple typing.NamedTuple typing_extensions.NamedTuple",
    "reflection": "inspect sys._getframe",
    "regexes": "fnmatch re",
    "system.dotenv": "decouple dotenv environs",
    "system.os": "glob os posixpath shutil",
    "system.pathlib": "pathlib",
    "system.streams": "codecs io builtins.open",
    "system.sys": "platform site sys",
    "text": "distutils html keyword shlex slugify string textwrap unicodedata urllib",
    "times.dateutil": "dateutil",
    "times.pendulum": "pendulum",
    "times.standard": "calendar datetime pytz time zoneinfo",
    "versions": "packaging",
}
_MODELS = {name: model for model, names in _COVERAGE.items() for name in names.split()}


@cache
def _members(model: str) -> dict[str, Value]:
    members: dict[str, Value] = import_module(f"{__name__}.{model}").MEMBERS
    return members


class Stdlib(Library):
    def covers(self, package: str) -> bool:
        return package in _MODELS

    def resolve(self, vm: Machine, dotted: str) -> Value:
        package, _, name = dotted.partition(".")
        model = name and (_MODELS.get(dotted) or _MODELS.get(package))
        member = _members(model).get(dotted, MISSING) if model else MISSING
        return member.of(vm) if isinstance(member, PerFile) else member
