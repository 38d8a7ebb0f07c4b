"""Finds how a repository asks for the package behind an import, in a form that pip takes and that may be published."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator, Set
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from packaging.requirements import InvalidRequirement, Requirement

from dagdocs.frameworks.project_files import as_text, levels
from dagdocs.model import INSTALLED
from dagdocs.sources import Sources, read_bytes, read_text

_URL = re.compile(r"(?:([\w.-]+)(?:\[[^\]]*\])? *@ *)?((?:git\+)?(?:https?|ssh|git)://[^\s\"'`]+)")
_PINNED = re.compile(r"(?<![\w./$-])[\w.-]+(?:\[[\w, -]*\])? *(?:[=~]=|[<>]=?) *\d[\w.*,<>=!]*")
_FILLER = frozenset({"py", "python", "airflow", "apache", "prefect", "provider", "providers", "lib", "sdk"})

Named = tuple[str, str]  # a distribution's name, and the requirement


def requirement_for(package: str, folder: str, sources: Sources, users: Set[str]) -> str | None:
    """The nearest requirement with the package's name, else the only one whose name is much like it.

    `users` are the installed packages that import it, whose own requirements come last.
    """
    listed = [*_requirements(folder, sources), *_of_libraries(users, sources)]
    for likeness in (_words, lambda name: _words(name) - _FILLER):
        fitting = [(name, line) for name, line in listed if likeness(name) == likeness(package)]
        if likeness(package) and len({_words(name) for name, _ in fitting}) == 1:
            return fitting[0][1]
    return None


def _words(name: str) -> frozenset[str]:
    return frozenset(re.split(r"[-_.]+", name.lower()))


def _requirements(folder: str, sources: Sources) -> Iterator[Named]:
    """From the nearest folder outwards, and in each from the most exact kind of file to the least."""
    for level in levels(folder, sources):
        for kind, read in _KINDS:
            for file in (*level.own, *level.below):
                if re.search(rf"(^|/)({kind})$", file):
                    with suppress(ValueError, AttributeError, KeyError, TypeError):  # a file of another shape
                        yield from read(as_text(read_bytes(sources, file)))


def _of_libraries(packages: Set[str], sources: Sources) -> Iterator[Named]:
    wanted = {_words(package) - _FILLER for package in packages}
    for name in sources.names(INSTALLED) or ():
        if name.endswith(".dist-info") and _words(name.partition("-")[0]) - _FILLER in wanted:
            metadata = read_text(sources, f"{INSTALLED}/{name}/METADATA")
            yield from _listed("\n".join(re.findall(r"^Requires-Dist:(.*)", metadata, re.MULTILINE)))


def _listed(text: str) -> Iterator[Named]:
    for line in text.replace("\\\n", " ").splitlines():
        line = re.split(r"(?:^|\s)#|\s--|;", line)[0].strip()
        if url := _URL.fullmatch(re.sub(r"^(-e|--editable)[ =]*", "", line)):
            yield from _from_url(url[1], url[2])
            continue
        with suppress(InvalidRequirement):
            requirement = Requirement(line)
            if not requirement.url:
                yield requirement.name, f"{requirement.name}{requirement.specifier}"


def _mentioned(text: str) -> Iterator[Named]:
    text = re.sub(r"(?<!\S)#.*", "", text)
    for name, url in _URL.findall(text):
        if name or url.startswith("git+"):
            yield from _from_url(name, url)
    yield from _listed("\n".join(_PINNED.findall(text)))


def _from_url(name: str | None, url: str) -> Iterator[Named]:
    """Without the user, password and query, any of which may be a secret."""
    scheme, _, rest = url.partition("://")
    rest = re.sub(r"^(?:[^/]*|[^/@]*:(?!\d+/)[^@]*)@", "", rest)  # a password may hold a slash
    parts = urlsplit(f"{scheme}://{rest}")
    options = dict(parse_qsl(parts.fragment))
    address = f"{scheme}://{'git@' if scheme.endswith('ssh') else ''}{parts.netloc}{parts.path}"
    if "subdirectory" in options:
        address += f"#subdirectory={options['subdirectory']}"
    if "`" in address or not address.isprintable():
        return
    if name := name or options.get("egg", "").partition("[")[0]:
        if re.fullmatch(r"\w[\w.-]*", name):
            yield name, f"{name} @ {address}"
    else:
        project = re.split(r"\.git\b|@|/archive/|-\d", parts.path)[0]
        yield posixpath.basename(options.get("subdirectory", project).rstrip("/")), address


def _locked(text: str) -> Iterator[Named]:
    for package in tomllib.loads(text)["package"]:
        source = package.get("source", package)
        if source.get("type") == "git":
            source = {"git": source["url"], "rev": source["resolved_reference"]} | source
        if not {"editable", "virtual", "directory", "path"} & {*source, source.get("type")}:
            yield from _entry(package["name"], {"version": package.get("version", "")} | source)


def _locked_by_pipenv(text: str) -> Iterator[Named]:
    document = json.loads(text)
    for name, entry in (document.get("develop", {}) | document["default"]).items():
        yield from _entry(name, entry)


def _tabled(text: str) -> Iterator[Named]:
    document = tomllib.loads(text)
    tool, project = document.get("tool", {}), document.get("project", {})
    poetry = tool.get("poetry", {})
    groups = [group.get("dependencies", {}) for group in poetry.get("group", {}).values()]
    pipenv = [document.get(name, {}) for name in ("packages", "dev-packages")]
    elsewhere = {name: each for name, each in tool.get("uv", {}).get("sources", {}).items() if "index" not in each}
    for table in (elsewhere, poetry.get("dependencies", {}), *groups, *pipenv):
        for name, entry in table.items():
            yield from _entry(name, entry if isinstance(entry, dict) else {"version": entry})
    extras = project.get("optional-dependencies", {}) | document.get("dependency-groups", {})
    for lines in (project.get("dependencies", ()), *extras.values()):
        listed = _listed("\n".join(line for line in lines if isinstance(line, str)))
        yield from ((name, line) for name, line in listed if name not in elsewhere)


def _entry(name: str, entry: dict[str, Any]) -> Iterator[Named]:
    """One dependency as Poetry, Pipenv or uv writes it."""
    if url := entry.get("git"):
        url, _, locked = re.sub(r"^git@([^:/]+):", r"ssh://git@\1/", url.removeprefix("git+")).partition("#")
        url, _, query = url.partition("?")
        entry = dict(parse_qsl(query)) | entry
        revision = locked or next(
            (entry[key] for key in ("revision", "rev", "tag", "ref", "branch") if key in entry), ""
        )
        folder = f"#subdirectory={entry['subdirectory']}" if "subdirectory" in entry else ""
        yield from _from_url(name, f"git+{url}{'@' if revision else ''}{revision}{folder}")
    elif "url" in entry and entry.get("type", "url") == "url":
        yield from _from_url(name, entry["url"])
    elif isinstance(version := entry.get("version"), str):
        yield from _listed(name + _specifier(version.strip()))


def _specifier(version: str) -> str:
    """Poetry's `^1.2`, `~1.2`, `1.2` and `*` in pip's spelling."""
    if match := re.fullmatch(r"([\^~])(\d+(?:\.\d+)*)", version):
        numbers = match[2].split(".")
        fixed = 2 if match[1] == "~" else next((end for end, each in enumerate(numbers, 1) if int(each)), len(numbers))
        return f">={match[2]},=={'.'.join(numbers[:fixed])}.*"
    return f"=={version}" if version[:1].isdigit() else version.removeprefix("*")


_KINDS = (
    (r"(uv|poetry|pdm)\.lock", _locked),
    (r"Pipfile\.lock", _locked_by_pipenv),
    (r"(requirements/[^/]*|[^/]*requirements[^/]*)\.(txt|in)", _listed),
    (r"pyproject\.toml|Pipfile", _tabled),
    (r"setup\.(py|cfg)|[^/]*Dockerfile[^/]*", _mentioned),
)
