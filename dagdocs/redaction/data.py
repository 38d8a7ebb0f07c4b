"""The names of a task's data and work, as far as they may be published."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from urllib.parse import quote, quote_plus, unquote

from msgspec.structs import replace

from dagdocs.frameworks.airflow.uris import fingerprint
from dagdocs.model import Asset, Catalog, Dag, Data, Gap, Task, Work
from dagdocs.publishing import records_in
from dagdocs.redaction.catalog import without_userinfo
from dagdocs.redaction.known import declared_for
from dagdocs.settings import Settings

_HIDDEN = Gap("hidden", "`show_data` is off")
_FROM_ARGUMENTS = ("dbt", "image")  # the kinds of work whose names are no names of code
_HOST = re.compile(r"(?<=://)[^/{][^/]*")  # with its port
_LOGIN = re.compile(r"(?<=://)[^\s:/]*:[^\s@]*@")  # a bucket has no port, so digits too start a password
_AFTER_THE_ADDRESS = re.compile(r"[?#]|%3[Ff]|&\w+=|\s+(?:-\S|\w+=)")  # a query, or the options of a command
_NAMELESS = "{table}"
_LONG = 8  # a shorter value is only recognised as a word of its own
_PIECE = re.compile(rf"[^\W_]{{{_LONG},}}")
_WORD = re.compile(r"\{[^{}]*\}|([^\W_]{3,})")  # outside holes


class DataNames:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def published(self, dag: Dag, is_written: Callable[[str], bool] = lambda _: False) -> Dag:
        """`is_written` tells whether the DAG's files spell out a word, which is given in lower case."""
        if not self._settings.show_data:
            return _with_each_step(dag, _without_data)
        if not any(map(_names_data, dag.steps)):
            return dag
        holes = {} if self._settings.show_values else self._holes(dag)
        pieces = {piece: hole for form, hole in holes.items() for piece in _PIECE.findall(form) if piece not in holes}
        values = sorted(holes | pieces, key=len, reverse=True)
        words = [re.escape(v) if len(v) >= _LONG else rf"(?<![^\W_]){re.escape(v)}(?![^\W_])" for v in values]
        declared = re.compile("|".join([r"\{[^{}]*\}", *words]), re.IGNORECASE)
        every_form = "\n".join(holes)

        def hole(found: re.Match[str]) -> str:
            """A word of a value may have been cut from it, or may be a common one that the code has too."""
            form = found[0].lower()
            return pieces[form] if form in pieces and not is_written(form) else holes.get(form, found[0])

        def cut(found: re.Match[str]) -> str:
            """A word that a value holds and no file does can only have come from that value."""
            word = (found[1] or "").lower()
            if not word or word not in every_form or is_written(word):
                return found[0]
            return next(hole for form, hole in holes.items() if word in form)

        @cache
        def holed(name: str) -> str:
            start = name.find("://") + 3 if "://" in name else 0
            return name[:start] + _WORD.sub(cut, declared.sub(hole, name[start:])) if holes else name

        def data(listed: tuple[Data, ...]) -> tuple[Data, ...]:
            return tuple(dict.fromkeys(replace(each, name=holed(_address(each.name))) for each in listed))

        def work(each: Work) -> Work:
            if each.kind == "image" and not self._settings.show_values:
                return replace(each, name=holed(re.split("[:@]", each.name.rpartition("/")[2])[0]))
            return replace(each, name=holed(each.name)) if each.kind in _FROM_ARGUMENTS else each

        def gap(each: Gap) -> Gap:
            return replace(each, reason=holed(each.reason)) if each.kind == "unmatched" else each

        def outlet(each: Asset) -> Asset:
            if not each.derived or self._settings.show_values:
                return each
            uri = holed(_HOST.sub("{host}", unquote(each.uri or ""), count=1))
            return replace(each, name=uri, uri=uri)

        def task(each: Task) -> Task:
            each = replace(each, outlets=tuple(map(outlet, each.outlets)))
            runs, gaps = tuple(map(work, each.runs)), each.gaps and tuple(map(gap, each.gaps))
            return replace(each, runs=runs, reads=data(each.reads), writes=data(each.writes), gaps=gaps)

        return _with_each_step(dag, lambda each: task(each) if _names_data(each) else each)

    def _holes(self, dag: Dag) -> dict[str, str]:
        """The hole for each declared value that may have gone into the DAG's names, as it would be spelled there."""
        holes = {}
        for path, value in declared_for([dag], self._settings):
            for form in _forms(value):
                holes[form.lower()] = f"{{{'.'.join(path)}}}"
        return holes


def _with_each_step(dag: Dag, change: Callable[[Task], Task]) -> Dag:
    return replace(dag, tasks=tuple(map(change, dag.tasks)), body=dag.body and change(dag.body))


def _names_data(task: Task) -> bool:
    """Whether it has a name that was made from its arguments."""
    if task.reads or task.writes or (task.outlets and any(each.derived for each in task.outlets)):
        return True
    if task.runs and any(each.kind in _FROM_ARGUMENTS for each in task.runs):
        return True
    return any(each.kind == "unmatched" for each in task.gaps or ())


@lru_cache(maxsize=16384)
def _forms(value: str) -> Iterable[str]:
    address = _address(value).rpartition("://")[2].strip("/")
    forms = (address, address.replace(":", "."), address.replace("-", "_"), *map(str.strip, address.split(",")))
    parts = [part for part in re.split("[/.:]", address) if len(part) >= _LONG]  # code often takes a URI apart
    return [form for form in (*forms, *parts, *_encodings(value)) if any(map(str.isalnum, form))]


def _encodings(value: str) -> list[str]:
    """What code makes of a value so that it fits in a name: a slug, a part of a URL, base64 or hex."""
    content = value.encode(errors="replace")
    slugs = [re.sub(signs, joint, value) for signs in (r"[\W_]+", r"\W", " ") for joint in ("_", "-", "")]
    quoted = [quote(content), quote(content, safe=""), quote_plus(content)]
    coded = [encode(content).decode() for encode in (base64.b64encode, base64.urlsafe_b64encode)]
    forms = [*slugs, *quoted, *coded, *(each.rstrip("=") for each in coded), content.hex()]
    return [form for form in forms if len(form) >= _LONG]  # a short one would be met by chance


def _address(name: str) -> str:
    return _AFTER_THE_ADDRESS.split(_LOGIN.sub("", without_userinfo(name)))[0] if "://" in name else name


def _without_data(task: Task) -> Task:
    unmatched = [gap for gap in task.gaps or () if gap.kind == "unmatched"][:1]
    gaps = (_HIDDEN, *(replace(gap, reason="a selection matches nothing in its dbt project") for gap in unmatched))
    runs = tuple(work for work in task.runs if work.kind not in _FROM_ARGUMENTS)
    outlets = tuple(replace(each, name=_NAMELESS, uri=_NAMELESS) if each.derived else each for each in task.outlets)
    return replace(task, runs=runs, reads=(), writes=(), gaps=gaps, outlets=outlets)


def match_derived_assets(catalog: Catalog) -> Catalog:
    """Give a derived asset its whole URI if some DAG spells that out: it is published anyway, and the two must match.

    Any other stays as it was redacted. If nothing is left of its name, it is dropped, unless it may match after all.
    """
    if not any(each.derived for dag in catalog.dags for task in dag.tasks for each in task.outlets):
        return catalog
    written = (
        text for each in records_in(catalog, Asset) if not each.derived for text in (each.uri, each.name) if text
    )
    spelled = {fingerprint(text): text for text in written}

    def outlets(task: Task) -> Iterator[Asset]:
        for each in task.outlets:
            if each.derived in spelled:
                yield replace(each, name=spelled[each.derived], uri=spelled[each.derived])
            elif not each.derived or each.uri != _NAMELESS or each.uncertain:
                yield each

    def matched(dag: Dag) -> Dag:
        return replace(dag, tasks=tuple(replace(task, outlets=tuple(outlets(task))) for task in dag.tasks))

    return replace(catalog, dags=tuple(map(matched, catalog.dags)))
