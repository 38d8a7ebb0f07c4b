"""What a repository tells about the Airflow that it is deployed to: its version and its options."""

import codecs
import configparser
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain

from dagdocs.frameworks.project_files import levels, uncommented
from dagdocs.settings import Settings
from dagdocs.sources import Sources, text_of
from dagdocs.sources.packages import installed_versions

_PinReader = Callable[[str], Iterable[str]]

_DOCKERFILE = re.compile(r"(^|/)(airflow\.)?(docker|container)file(\.\w+)?$").search
_COMPOSE = re.compile(r"(^|/)(docker-)?compose[^/]*\.ya?ml$").search

_RELEASE = r"([1-9](?:\.\d+){0,2})"
_PACKAGE = r"""(?<![\w-])apache[-_]airflow(?:[-_]core)?(?![\w-])"""
_REQUIREMENT = re.compile(rf"""{_PACKAGE}(?:\[[^\]]{{0,500}}\])?[ (]*([=<>~!][=<>~!\d.*, ]*)""", re.IGNORECASE)
_TABLE_ENTRY = re.compile(rf"""^"?{_PACKAGE}"? *= *(?:\{{[^}}]{{0,500}}?version *= *)?["']([^"'\n]+)""", re.MULTILINE)
_LOCKED = re.compile(rf"""^name = "{_PACKAGE}"\nversion = "{_RELEASE}""", re.MULTILINE)
_CONSTRAINTS = re.compile(rf"apache/airflow/constraints-{_RELEASE}/")
_IMAGE = re.compile(rf"(?:apache/airflow|bitnami/airflow|docker-airflow|ap-airflow):(?:slim-)?{_RELEASE}(?!\d)")
_RUNTIME_OF_3 = re.compile(r"(?:astrocrpublic\.azurecr\.io/runtime|astro-runtime):(3\.\d+)-\d")
_RUNTIME_OF_2 = re.compile(r"astro-runtime:(?:[4-9]|1[0-3])\.\d+\.\d")
_ARGUMENT = re.compile(r"""^(?:ARG|ENV) +(\w+)=["']?([^\s"']+)""", re.MULTILINE)
_SUBSTITUTION = re.compile(r"\$\{(\w+)(?::?-([^{}]*))?\}|\$(\w+)")
_OPTION_NAME = re.compile(r"AIRFLOW__([A-Z_]+?)__(\w+)")
_OPTION_VARIABLE = re.compile(rf"""{_OPTION_NAME.pattern}["']?[ :=]+("[^"\n]*"|'[^'\n]*'|[^\s,\]]+)""")

_PROVIDER = r"(?<![\w-])apache[-_]airflow[-_]providers[-_]([\w-]+)"
_PROVIDER_PINS = [
    re.compile(rf"{_PROVIDER}(?:\[[^\]]{{0,500}}\])?[ (]*((?:[=~!]=|[<>])[=<>~!\d.*, ]*)", re.IGNORECASE),
    re.compile(rf"""^"?{_PROVIDER}"? *= *(?:\{{[^}}]{{0,500}}?version *= *)?["']([^"'\n]+)""", re.MULTILINE),
    re.compile(rf'^name = "{_PROVIDER}"\nversion = "([\d.]+)', re.MULTILINE),
]
_EXACT = re.compile(r"(==)?[\d.]+").fullmatch

# Only imports at the left margin count: an indented one may be the fallback for another version.
# They search what `_as_lines` gives: a pattern that starts with `^` is ten times slower.
_NEEDS_3 = re.compile(rb"\n(?:from|import) airflow\.sdk\b")
_NEEDS_2 = re.compile(
    rb"\nfrom airflow\.(?:decorators|datasets|utils\.task_group|operators\.(?:bash|python|empty|dummy))\b"
)
_GONE_IN_3 = re.compile(
    rb"\nfrom airflow\.(?:contrib\b|operators\.(?:\w+_operator|dummy|subdag)\b|utils\.dates import days_ago)"
)
_OLD_KEYWORD = re.compile(rb"schedule_interval *=(?!=)")


def pinned_version(folder: str, sources: Sources) -> str | None:
    """The version that the repository pins, or the installed one where the pins leave room for it."""
    pinned, installed = _version_in_files(folder, sources), installed_versions(sources).get("apache-airflow")
    return installed if installed and (not pinned or installed.startswith(f"{pinned}.")) else pinned


def _version_in_files(folder: str, sources: Sources) -> str | None:
    """The version that the nearest pins fix, as far as they agree: "2.10.5", "3" or None."""
    for files, read_pins in _pinning_files(folder, sources):
        if pins := [pin.split(".") for file in files for pin in read_pins(uncommented(file, sources))]:
            longest = max(pins, key=len)
            agreed = posixpath.commonprefix([pin + longest[len(pin) :] for pin in pins])
            return ".".join(agreed) or None
    return None


def provider_pins(folder: str, sources: Sources) -> tuple[tuple[str, str], ...]:
    """The nearest specifiers of each provider. One whose pins disagree counts as not pinned.

    One that no file pins has its installed release.
    """
    nearest: dict[str, set[str]] = {}
    for files, _ in _pinning_files(folder, sources):
        found: dict[str, set[str]] = {}
        for text in (_on_providers(uncommented(file, sources)) for file in files):
            for name, pin in (match for pattern in _PROVIDER_PINS for match in pattern.findall(text)):
                if any(map(str.isdigit, pin)):
                    found.setdefault(name.lower().replace("_", "-"), set()).add(pin.replace(" ", "").strip(".,"))
        nearest = found | nearest
    narrowest = {name: set(filter(_EXACT, pins)) or pins for name, pins in nearest.items()}
    for package, version in installed_versions(sources).items():
        if provider := re.fullmatch(_PROVIDER, package):
            narrowest.setdefault(provider[1], {f"=={version}"})
    return tuple(sorted((name, min(pins)) for name, pins in narrowest.items() if len(pins) == 1))


def _on_providers(text: str) -> str:
    """The paragraphs that mention one. A lock file has thousands of others, which would be slow to search."""
    return "\n\n".join(paragraph for paragraph in text.split("\n\n") if "providers" in paragraph.lower())


def package_version(package: str, folder: str, sources: Sources) -> tuple[int, ...] | None:
    """The release of another package that the nearest pin names, else the installed one, else the last one allowed."""
    version = installed_versions(sources).get(package)
    installed = _as_release(version) if version else None
    for files, _ in _pinning_files(folder, sources):
        for file in files:
            if match := _pin_in(uncommented(file, sources), package):
                parts = _as_release(match[2])
                last = _last_before(parts) if match[1] == "<" else parts
                return min(installed, last) if installed and match[1] else last
    return installed


@lru_cache(256)
def _pin_in(text: str, package: str) -> re.Match[str] | None:
    name, release = package.replace("-", "[-_]"), r"(\d+(?:\.\d+)*)"
    relation = r"""(?:\[[^\]]*\])? *(?:[=~]=+|(?:>=?[\d. ]+, *)?(<=?)|"?\s*(?:version *)?= *["'][=~^]*) *"""
    return re.search(rf"(?<![\w-]){name}{relation}{release}", text, re.IGNORECASE)


def _as_release(version: str) -> tuple[int, ...]:
    return (*map(int, version.split(".")), 0, 0)[:3]


def _last_before(release: tuple[int, ...]) -> tuple[int, ...]:
    """A release that compares as the last one before another: 1.8.99 for 1.9.0."""
    last = max((index for index, part in enumerate(release) if part), default=0)
    return (*release[:last], release[last] - 1, 99)


def is_stale(version: str, texts: Iterable[bytes]) -> bool:
    """Whether several files are written for another major version, and fewer for this one."""
    threes = olds = 0
    for text in map(_as_lines, texts):
        if _NEEDS_3.search(text):
            threes += 1
        if _GONE_IN_3.search(text) or _has_old_keyword(text):
            olds += 1
    against, supporting = (olds, threes) if version >= "3" else (threes, olds)
    return against > max(2, supporting)


def imported_version(texts: Iterable[bytes]) -> str | None:
    """The one major version in which the imports of all these files work."""
    everything = b"".join(map(_as_lines, texts))
    needs_3, before_3 = _NEEDS_3.search(everything), _GONE_IN_3.search(everything)
    if needs_3:
        return None if before_3 or _has_old_keyword(everything) else "3"
    return "2" if before_3 and _NEEDS_2.search(everything) else None


def own_version(text: bytes) -> str | None:
    """What one file needs, in a folder whose files disagree."""
    return "3" if _NEEDS_3.search(_as_lines(text)) else None


def _has_old_keyword(text: bytes) -> bool:
    """Neither in a comment, nor as a global that is then passed under the new name."""
    leads = (text[text.rfind(b"\n", 0, at) + 1 : at] for at in (found.start() for found in _OLD_KEYWORD.finditer(text)))
    return any(lead and b"#" not in lead for lead in leads)


def _as_lines(text: bytes) -> bytes:
    """With a line feed before the first line too."""
    return b"\n" + text.removeprefix(codecs.BOM_UTF8)


def options(folder: str, sources: Sources, settings: Settings) -> dict[tuple[str, str], str]:
    """Airflow's options, by section and name in lower case.

    The declared environment comes first, then the nearest files. Among those, a variable beats `airflow.cfg`.
    """
    found: dict[tuple[str, str], str] = {}
    for files in chain.from_iterable(levels(folder, sources)):
        own: dict[tuple[str, str], str] = {}
        for file in (file for file in files if posixpath.basename(file) == "airflow.cfg"):
            own |= _configured(text_of(sources.read(file) or b""))
        for file in (file for file in files if _DOCKERFILE(file.lower()) or _COMPOSE(file.lower())):
            own |= _from_variables(uncommented(file, sources))
        found = own | found
    declared = ((_OPTION_NAME.fullmatch(name), value) for name, value in settings.env.items())
    return found | {(match[1].lower(), match[2].lower()): value for match, value in declared if match and value}


def _configured(text: str) -> dict[tuple[str, str], str]:
    parser = configparser.RawConfigParser(strict=False, allow_no_value=True, inline_comment_prefixes=["#"])
    with suppress(configparser.Error):  # it keeps the lines that it could read
        parser.read_string(text)
    entries = ((section, *entry) for section in parser.sections() for entry in parser.items(section))
    return {(section.lower(), name): value for section, name, value in entries if _is_literal(value)}


def _from_variables(text: str) -> dict[tuple[str, str], str]:
    settings = ((section, name, value.strip("\"'")) for section, name, value in _OPTION_VARIABLE.findall(text))
    return {(section.lower(), name.lower()): value for section, name, value in settings if _is_literal(value)}


def _is_literal(value: object) -> bool:
    """Whether it is set, and is no placeholder that a deployment fills in."""
    return isinstance(value, str) and bool(value) and not re.search(r"[${]", value)


def _pinning_files(folder: str, sources: Sources) -> Iterator[tuple[list[str], _PinReader]]:
    """In groups of one place and kind, the most believable first."""
    for files in chain.from_iterable(levels(folder, sources)):
        yield from _by_kind(files)


@lru_cache(64)
def _by_kind(files: tuple[str, ...]) -> list[tuple[list[str], _PinReader]]:
    return [([file for file in files if is_kind(file.lower())], read_pins) for is_kind, read_pins in _PINS]


def _image_pins(text: str) -> Iterator[str]:
    values = dict(_ARGUMENT.findall(text))
    text = _SUBSTITUTION.sub(lambda match: values.get(match[1] or match[3]) or match[2] or "?", text)
    yield from _IMAGE.findall(text) + _RUNTIME_OF_3.findall(text)
    if _RUNTIME_OF_2.search(text):
        yield "2"
    yield from _requirement_pins(text)


def _requirement_pins(text: str) -> Iterator[str]:
    yield from _CONSTRAINTS.findall(text)
    yield from filter(None, map(_fixed_by, _REQUIREMENT.findall(text) + _TABLE_ENTRY.findall(text)))


def _fixed_by(specifiers: str) -> str | None:
    """The version that specifiers, as pip or Poetry write them, determine."""
    bounds = dict(re.findall(rf"([=<>~^!]*) *{_RELEASE}", specifiers))
    if exact := bounds.get("==") or bounds.get("===") or bounds.get(""):
        return str(exact)
    if compatible := bounds.get("~=") or bounds.get("^") or bounds.get("~"):
        return str(compatible[0])
    lowest = int((bounds.get(">=") or bounds.get(">") or "1")[0])
    limit = bounds.get("<") or bounds.get("<=") or "4"
    major, _, rest = limit.partition(".")
    highest = int(major)
    if "<=" not in bounds and not rest.strip(".0"):  # `<3.0` allows no 3, but `<3.1` does
        highest -= 1
    return str(lowest) if lowest == min(highest, 3) else None


# In the order in which they are believed. An image is what runs; requirements may be for tests alone.
_PINS: list[tuple[Callable[[str], object], _PinReader]] = [
    (_DOCKERFILE, _image_pins),
    (re.compile(r"(^|/)((uv|poetry|pdm)\.lock|pylock\.toml)$").search, _LOCKED.findall),
    (re.compile(r"(requirements/?|constraints)[^/]*\.(txt|in)$").search, _requirement_pins),
    (re.compile(r"(^|/)(pyproject\.toml|setup\.cfg|setup\.py|pipfile)$").search, _requirement_pins),
    (_COMPOSE, _image_pins),
]
