"""A command line as a `Call`, to which rules apply, and the data that the flags of an unknown program name."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from dagdocs.extract import sql
from dagdocs.extract.data import names, rules
from dagdocs.extract.shell import Simple
from dagdocs.extract.values import Call

_ANY_FLAG = r"--?\w.*"
_PLURAL = re.compile(r"(destination|input|output|source|target|table([-_]?(id|name))?)s$", re.IGNORECASE)
_WAYS: dict[Literal["reads", "writes"], set[str]] = {
    "reads": set("from in input inputs read source sources src".split()),
    "writes": set("dest destination destinations dst out output outputs sink target targets to write".split()),
}
_NOT_DATA = set("cache config exclude ignore jar jars key log logs no skip staging temp template tmp".split())
_TABLE_NAME = re.compile(r"(.*?)(?<![a-z])table(?:[-_]?(?:id|name))?s?")
_BUCKET_NAME = re.compile(r"(.*(?<![a-z])(?:gcs|gs|s3)[-_])bucket(?:[-_]name)?")
_CODE = (".jar", ".py", ".sh", ".sql", ".whl", ".yaml", ".yml")
_DBT = re.compile(r"(^|/)dbt(-ol)?$|^\{[^{}]*dbt[^{}]*\}$", re.IGNORECASE)
_HINT = re.compile(r"://|table|bucket", re.IGNORECASE)


class Named(NamedTuple):
    way: Literal["reads", "writes"]
    name: str
    is_sure: bool  # false where the flag's name does not tell the way


def as_call(words: list[str], options: str = _ANY_FLAG, *, takes_lists: bool = False) -> Call:
    """`options` matches the flags that take a value. Each flag has the list of its values.

    With `takes_lists`, a flag such as `--tables` takes every word up to the next flag.
    """
    positional: list[str] = []
    flags: dict[str, Any] = {}
    waiting = None
    for word in words:
        if word.startswith("-") and word[1:].lstrip("-")[:1].isalpha():
            flag, has_value, value = word.partition("=")
            waiting = flag if not has_value and re.fullmatch(options, flag, re.VERBOSE) else None
            if has_value:
                flags.setdefault(flag, []).append(value)
        elif waiting:
            flags.setdefault(waiting, []).append(word)
            waiting = waiting if takes_lists and _PLURAL.search(waiting) else None
        else:
            positional.append(word)
    return Call("", tuple(positional), flags)


def of_program(program: rules.Program, command: Simple) -> tuple[rules.Rule, Call] | None:
    """The rule of its subcommand, and the words after that. None if the subcommand is not listed."""
    words = command.words[1:]
    start = -1 if "*" in program.commands else next((i for i, w in enumerate(words) if w in program.commands), None)
    if start is None:
        return None
    call = as_call(words[start + 1 :], program.options)
    flags = as_call(words, program.options).kwargs
    texts = [word.partition("=")[2] if re.match(r"--?[\w-]+=", word) else word for word in words]
    queries = [text for text in (*texts, command.stdin) if text and (text.endswith(".sql") or sql.looks_like_sql(text))]
    first = call.args[0] if call.args else ""
    extra = {
        "last": list(call.args[-1:]),
        "others": list(call.args[:-1]),
        "listed": first.split(","),
        "dotted": first if "." in re.sub(r"\{[^{}]*\}", "", first).rpartition(":")[2] else None,
        "queries": queries or "{query}",
    }
    path = posixpath.basename(command.words[0])
    return program.commands["*" if start < 0 else words[start]], Call(path, call.args, flags | extra)


def implied_scripts(words: list[str]) -> list[str]:
    """The files that a command may run without naming them."""
    if posixpath.basename(words[0]) == "make":
        return ["Makefile"]
    if "-m" in words[1:-1] and any("python" in word or word.startswith("{") for word in words[: words.index("-m")]):
        module = words[words.index("-m") + 1].replace(".", "/")
        return [f"{module}.py", f"{module}/__main__.py"]
    return []


def start_of_dbt(words: list[str]) -> int | None:
    """Where dbt's own arguments start, also behind a runner such as `uv run`, or a program whose path is unknown."""
    for index, word in enumerate(words if "dbt" in " ".join(words).lower() else ()):
        if _DBT.search(word):
            return index + 1
    return 1 if words[0].startswith("{") and "--select" in words else None


def named_by(words: list[str], environment: Mapping[str, str]) -> Iterator[Named]:
    """The tables and objects among the flags and environment values of a program that has no rule."""
    if not environment and not _HINT.search(" ".join(words)):
        return
    call = as_call(words, takes_lists=True)
    flags = [(_lower(flag), value) for flag, values in call.kwargs.items() for value in values]
    # A bare bucket in the environment is often given to every task alike.
    settings = [(_lower(name), value) for name, value in environment.items() if not _is_bare_bucket(name, value)]
    for given in (flags, settings, [("", word) for word in call.args]):
        for name, value in given:
            parts = set(re.split(r"[\W_]+", name))
            if not parts.isdisjoint(_NOT_DATA):
                continue
            ways = [way for way, telling in _WAYS.items() if not parts.isdisjoint(telling)]
            if names.is_object(value) and not value.endswith(_CODE):
                yield Named(ways[0], value, True) if len(ways) == 1 else Named("reads", value, False)
            elif (bucket := _BUCKET_NAME.fullmatch(name)) and (uri := _in_bucket(bucket[1], value, dict(given))):
                yield Named(ways[0], uri, True) if len(ways) == 1 else Named("reads", uri, False)
            elif table := _TABLE_NAME.fullmatch(name):
                for each in filter(_can_be_table, value.split(",")):
                    full = _qualified(each, table[1], dict(given))
                    yield Named(ways[0], full, True) if len(ways) == 1 else Named("writes", full, False)


@lru_cache(maxsize=4096)
def tells_a_way(name: str) -> bool:
    parts = set(re.split(r"[\W_]+", _lower(name)))
    return not all(map(parts.isdisjoint, _WAYS.values()))


def _lower(name: str) -> str:
    """`outputTable` becomes `output_table`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _is_bare_bucket(name: str, value: str) -> bool:
    return value.rstrip("/").count("/") == 2 and not tells_a_way(name)


def _in_bucket(prefix: str, bucket: str, given: Mapping[str, str]) -> str | None:
    """`TARGET_GCS_BUCKET` with `TARGET_GCS_PATH`. The prefix tells the store."""
    key = next((given[prefix + noun] for noun in ("path", "prefix", "key", "object") if prefix + noun in given), None)
    return key and f"{'s3' if 's3' in prefix else 'gs'}://{bucket}/{key}"


def _can_be_table(value: str) -> bool:
    return names.is_table(value) and not value.isdigit() and value.lower() not in ("true", "false", "all", "none")


def _qualified(table: str, prefix: str, given: Mapping[str, str]) -> str:
    """`--source-table` takes its schema from `--source-dataset`, else from `--dataset`."""

    def part(nouns: str) -> str | None:
        for start in (re.escape(prefix), r"-*(?:bq[-_]|gcp[-_])?"):
            for name, value in given.items():
                if re.fullmatch(rf"{start}(?:{nouns})(?:[-_]?(?:id|name))?", name) and not value.endswith(".json"):
                    return value
        return None

    return names.qualified(table, part("dataset|schema"), part("project|catalog"))
