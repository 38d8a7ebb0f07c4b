"""The secrets that a reading met, in the settings and in files, so that they are masked wherever they flow."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

from dagdocs.model import Dag
from dagdocs.redaction import text
from dagdocs.redaction.judging import Suspicion, can_be_traced, judge, key_suspicion, random_parts
from dagdocs.redaction.text import Secret
from dagdocs.settings import Settings

Values = dict[str, Suspicion]


def traceable(secrets: Iterable[Secret]) -> Values:
    """The values that are to be masked wherever else they stand."""
    ranked = sorted(secrets, key=lambda secret: secret.suspicion)
    return {each.value: _reach(each.value, each.suspicion) for each in ranked if each.suspicion >= Suspicion.LIKELY}


def merged(one: Values, other: Values) -> Values:
    """The values of both, each with the higher suspicion."""
    return one | {value: max(rank, one.get(value, rank)) for value, rank in other.items()}


def _reach(value: str, suspicion: Suspicion) -> Suspicion:
    """A password such as `warehouse` stands in ids by chance. Masking it there would spoil them, and give it away."""
    return min(suspicion, Suspicion.LIKELY) if is_ordinary(value) else suspicion


def is_ordinary(value: str) -> bool:
    return value.isalpha() and value.islower() and len(value) < 12 and not key_suspicion(value)


def declared(settings: Settings) -> Values:
    """The secrets among the declared Variables and environment values."""
    found = [
        pair
        for path, value in leaves([settings.env, settings.variables])
        for pair in _declared(value, max(reversed(path), key=key_suspicion))
    ]
    return dict(sorted(found, key=lambda pair: pair[1]))


def _declared(value: str, key: str) -> Iterator[tuple[str, Suspicion]]:
    yield from traceable(text.find(value)).items()
    if key_suspicion(key) and can_be_traced(value):
        named = key_suspicion(key) is Suspicion.LIKELY or judge("token", value) is Suspicion.CERTAIN
        yield value, _reach(value, Suspicion.CERTAIN if named else Suspicion.LIKELY)


def declared_for(dags: Sequence[Dag], settings: Settings) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each declared value that may have gone into these DAGs. A file that made none may have read any."""
    read = {name for dag in dags for name in dag.variables}
    read.update(name for dag in dags for task in dag.steps for name in task.variables)
    variables = {name: value for name, value in settings.variables.items() if name in read or not dags}
    return leaves({"env": settings.env, "var": variables})


def leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each single value among declared ones, with the keys that lead to it."""
    if isinstance(value, str):
        value = _as_json(value) or value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, str(key)))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, str(index)))
    else:
        yield path, str(value)


def _as_json(value: str) -> Any:
    try:
        return json.loads(value) if value.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


class Tracer:
    """Finds known values, also after the changes that code commonly makes to text."""

    def __init__(self, values: Values, within: str) -> None:
        """`within` holds every text that will be searched."""
        lower = within.lower()
        present = {form: rank for value, rank in values.items() for form in _forms(value) if form.lower() in lower}
        if certain := "\n".join(value for value, rank in values.items() if rank is Suspicion.CERTAIN):
            slices = [part for part in random_parts(within) if part in certain]  # as from `token[:12]`
            present |= dict.fromkeys(slices, Suspicion.CERTAIN)
        self._patterns = {
            least: re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))), re.IGNORECASE)
            for least in Suspicion
            if (forms := [form for form, rank in present.items() if rank >= least])
        }

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def spans(self, content: str, least: Suspicion = Suspicion.POSSIBLE) -> list[tuple[int, int]]:
        pattern = self._patterns.get(least)
        return [match.span() for match in pattern.finditer(content)] if pattern else []


@lru_cache(maxsize=16384)
def _forms(value: str) -> set[str]:
    if value.isascii() and value.isalnum():
        return {value}
    escaped = (repr(value)[1:-1], json.dumps(value)[1:-1], re.sub(r"\W", "_", value))
    return {value, *escaped, quote(value, safe="", errors="replace"), quote_plus(value, errors="replace")}
