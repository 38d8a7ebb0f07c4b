"""What one evaluation of a body meets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from dagdocs.evaluator.conventions import COMMON, MODELLED
from dagdocs.evaluator.objects import Object
from dagdocs.evaluator.values import Text, Unknown, UnseenCall, Value, listed_options
from dagdocs.extract.data import packages, rules
from dagdocs.extract.data.names import is_object
from dagdocs.extract.fields import as_label
from dagdocs.extract.from_evaluator import Converter, function_of
from dagdocs.extract.idioms import Idioms, UseKind, uses_of
from dagdocs.extract.records import Body
from dagdocs.extract.values import Call, Opaque, TextWithHoles, content_digest, parts
from dagdocs.model import Gap, GapKind, Link, Observation, Place

MAX_CALLS = 2000  # that name data, in one body

_NOUNS = {"connections": "a connection", "variables": "a Variable"}
_HOLE = re.compile(r"\{[^{}]*\}")
_CLIENT = re.compile(
    r"([hH]ook|cursor|connect|get_conn|[bB]ucket|\.Object|resource)\(\)$|([cC]lient|Api|from_env)\(\)(\.\w+)?$"
    r"|\.meta\.client$"
)
_PLUMBING = re.compile(
    r"get_(conn|client|cursor|cred|uri|sqlalchemy|session|auto)|set_|close|commit|rollback|_"
    r"|(cursor|fetch(one|many|all|df|_pandas_all)|mogrify|begin|transaction|autocommit|execution_options|nextset)$"
)


class Notes:
    def __init__(self, idioms: Idioms) -> None:
        self.idioms = idioms
        self.calls: dict[tuple[Place, str], dict[str, Call]] = {}  # by place and name, then by digest
        self.uses: dict[tuple[UseKind, str], None] = {}
        self.links: dict[Place, dict[Link, None]] = {}
        self.gaps: dict[Gap, None] = {}
        self.observations: dict[Observation, None] = {}
        self.files: set[str] = set()
        self.env: set[str] = set()
        self.assumptions: tuple[str, ...] = ()
        self.result: Value = None
        self.met_default = False  # a value was unknown although it has a default
        self.has_unknown_use = False
        self.texts: set[str] = set()  # the arguments in which data will be searched for
        self.kept_calls = 0
        self.distinct_calls = 0
        self._used: dict[int, UnseenCall] = {}

    @property
    def progress(self) -> int:
        """Grows with each thing that is named."""
        return len(self.calls) + len(self.uses) + len(self.links)

    def gap(self, kind: GapKind, reason: str, place: Place | None) -> None:
        self.gaps[Gap(kind, reason, place)] = None

    def use(self, kind: UseKind, value: Value, place: Place) -> None:
        """`value` is a name, or a list of names."""
        for name in listed_options(value):
            name = name if type(name) is str or isinstance(name, Unknown) else self.convert(name)
            if isinstance(name, Unknown) and kind in _NOUNS:
                self.has_unknown_use = True
                self.gap("unknown", f"the name of {_NOUNS[kind]} is only known at run time", place)
            elif isinstance(name, str) and name and "{{" not in name:
                self.uses[kind, name] = None

    def call(self, made: UnseenCall, place: Place) -> None:
        """Its arguments are converted at once, since the code may go on to change them."""
        link: UnseenCall | None = made
        while link and id(link) not in self._used:  # the import may have made the receiver
            self._used[id(link)] = link
            for kind, value in self.idioms.in_call(link.path, link.args, link.kwargs):
                self.use(kind, value, place)
            link = link.receiver
        owner, _, name = made.path.rpartition(".")
        if name in self.idioms.linking_calls:
            self.links.setdefault(place, {}).update(dict.fromkeys(self.idioms.links_in(self.convert(made))))
        rule = rules.of_call(made.path)
        if name.endswith(("Operator", "Sensor")) or (rule and rule != rules.Rule(text=rule.text)):
            self._keep(made, name, place)
        elif rule is None and (_gets_an_object(made) or (_is_unlisted_client(owner) and not _PLUMBING.match(name))):
            self.gap("unseen", f"dagdocs does not know which data `{owner.rpartition('.')[2]}.{name}` touches", place)

    def _keep(self, made: UnseenCall, name: str, place: Place) -> None:
        if self.kept_calls >= MAX_CALLS:
            self.gap("limit", f"its code makes more than {MAX_CALLS:,} calls that name data", None)
            return
        converted = self.convert(made)
        here, digest = self.calls.setdefault((place, name), {}), content_digest(converted)
        self.distinct_calls += digest not in here
        here[digest] = converted
        self.texts.update(filter(None, map(as_label, converted.args)))
        self.kept_calls += 1

    def convert(self, value: Value) -> Any:
        return _WithoutCode()(value)

    def prefer(self, other: Notes) -> None:
        """Take what the other evaluation met, in place of the calls at the same lines whose holes it fills."""
        reached = {place for place, _ in other.calls}
        self.gaps = {gap: None for gap in self.gaps if gap in other.gaps or gap.place not in reached} | other.gaps
        for key, filled in other.calls.items():
            known = "\0".join(piece for call in filled.values() for piece in _known_pieces(call))
            for digest, call in list(self.calls.setdefault(key, {}).items()):
                if digest in filled or all(piece in known for piece in _known_pieces(call)):
                    del self.calls[key][digest]
            self.calls[key] |= filled
        self.links |= other.links
        self.uses |= other.uses
        self.files |= other.files
        self.env |= other.env
        self.assumptions, self.result = other.assumptions, other.result

    def body(self) -> Body:
        return Body(
            calls=tuple((call, place) for (place, _), calls in self.calls.items() for call in calls.values()),
            uses=uses_of(self.uses),
            links=tuple({link: None for links in self.links.values() for link in links}),
            gaps=tuple(self.gaps),
            observations=tuple(self.observations),
            files=tuple(sorted(self.files)),
            env=frozenset(self.env),
            assumptions=self.assumptions,
            result=self.result,
        )


def _known_pieces(call: Call) -> Iterator[str]:
    for part in parts(call):
        if isinstance(part, str | TextWithHoles):
            yield from _HOLE.split(part if isinstance(part, str) else part.text)


def _gets_an_object(made: UnseenCall) -> bool:
    """Whether a well-known library is given a URI. A logger, say, is not among those."""
    first = made.args[0] if made.args else None
    text = first.text if type(first) is Text else first
    return type(text) is str and is_object(text) and made.path.partition(".")[0] in COMMON - MODELLED


def _is_unlisted_client(path: str) -> bool:
    if not _CLIENT.search(path):
        return False
    return path.partition(".")[0] not in packages.WITHOUT_DATA and not packages.store_of(path)


class _WithoutCode(Converter):
    """No rule looks into a function or into a framework's object, and their digests are slow to make."""

    def of_object(self, value: Object, depth: int) -> Any:
        if function_of(value) or getattr(getattr(value, "cls", None), "library", False):
            inner = getattr(value, "payload", None)
            return inner if type(inner) is str else Opaque(value.name)
        return super().of_object(value, depth)
