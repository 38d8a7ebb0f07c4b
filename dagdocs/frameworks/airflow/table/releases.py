"""Which of the table's releases stand for those that a deployment's pins allow."""

import re
from typing import NamedTuple

from dagdocs.frameworks.airflow.table.stored import CORE, packages

Number = tuple[int, ...]

_CLAUSE = re.compile(r"([=<>~^!]*) *(\d+(?:\.\d+){0,2})(\.\*)?")
_ENDLESS = 9999
_WHOLLY_TABLED = "standard"  # it came with Airflow 3, which always installs it
_ADAPTER = "common-compat"  # other providers need its latest names, and it works with any Airflow
_SUPPORTED_MINORS = 3  # a provider's release needs an Airflow that is at most about this many minor versions old


class Fitting(NamedTuple):
    indexes: tuple[int, ...]  # into `Package.releases`, the likeliest first
    is_certain: bool  # what all of these agree on holds for every release that the pins allow
    is_tabled: bool = True  # else the pins allow none of the table's, and `indexes` has the nearest


def number(text: str) -> Number:
    return tuple(map(int, text.split(".")))


def fitting_airflow(given: Number, likely_major: int) -> Fitting:
    """One release stands for all patches of its minor version."""
    minors = [number(release)[:2] for release in packages()[CORE].releases]
    if len(given) > 1:
        fitting = _between(minors, given[:2], given[:2])
        return fitting._replace(indexes=fitting.indexes[::-1])
    fitting = _between(minors, (*given, 0), (*given, _ENDLESS)) if given else _between(minors, minors[0], minors[-1])
    of_major = [index for index in fitting.indexes if minors[index][0] == likely_major]
    others = [] if given else [index for index in fitting.indexes if index not in of_major]
    return Fitting((*of_major, *others), True) if of_major else fitting


def fitting_provider(name: str, pin: str | None, airflow: Fitting) -> Fitting:
    package = packages()[name]
    releases, needs = list(map(number, package.releases)), list(map(number, package.oldest_airflow))
    minors = [number(release)[:2] for release in packages()[CORE].releases]
    installable = [index for index, need in enumerate(needs) if need <= minors[max(airflow.indexes)]] or [0]
    if pin is None and name == _ADAPTER:
        return Fitting((len(releases) - 1,), False)
    if pin is None:
        oldest = min(minors[max(min(airflow.indexes) - _SUPPORTED_MINORS, 0)], needs[-1])
        usual = [index for index in installable if needs[index] >= oldest or name == _WHOLLY_TABLED]
        # The releases that the table skips on the way to the next one may be installed too, and have its names.
        has_next = installable[-1] + 1 < len(releases) and name != _WHOLLY_TABLED
        following = [installable[-1] + 1] if has_next else []
        return Fitting((*reversed(usual or installable[-1:]), *following), name == _WHOLLY_TABLED)
    lowest, highest = _bounds(pin)
    too_new = releases[installable[-1] + 1 :]
    if too_new and lowest < too_new[0]:
        highest = min(highest, too_new[0])
    return _between(releases, lowest, highest)


def newest_providers(airflow: Number) -> tuple[tuple[str, str], ...]:
    """Pins for the table's newest release of each provider that can be installed with this Airflow."""
    core = fitting_airflow(airflow, airflow[0])
    providers = ((name, package) for name, package in sorted(packages().items()) if name != CORE)
    return tuple(
        (name, f"=={each.releases[fitting_provider(name, None, core).indexes[0]]}") for name, each in providers
    )


def _between(releases: list[Number], lowest: Number, highest: Number) -> Fitting:
    """The releases in a range, and the neighbour on each side that the range reaches towards."""
    first = max((index for index, release in enumerate(releases) if release <= lowest), default=0)
    last = min((index for index, release in enumerate(releases) if release >= highest), default=len(releases) - 1)
    is_inside = releases[0] <= lowest and highest <= releases[-1]
    overlaps = lowest <= releases[-1] and releases[0] <= highest
    return Fitting(tuple(range(max(first, last), first - 1, -1)), is_inside, overlaps)


def _bounds(pin: str) -> tuple[Number, Number]:
    """Of specifiers as pip or Poetry write them."""
    lows: list[Number] = [(0, 0, 0)]
    highs: list[Number] = [(_ENDLESS,)]
    for relation, text, wildcard in _CLAUSE.findall(pin):
        parts = number(text)
        release = (*parts, 0, 0)[:3]
        if relation not in ("<", "<=", "!="):
            lows.append(release)
        if fixed := {"~=": parts[:-1], "^": parts[:1], "~": parts[:2]}.get(relation, parts if wildcard else ()):
            highs += [(*fixed, _ENDLESS)] if relation != "!=" else []
        elif relation in ("", "==", "===", "<", "<="):
            highs.append(release)
    return max(lows), min(highs)
