"""Makes a catalog fit to publish: argument values go by allow-list, and every other text is masked."""

import re
from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import Any, TypeVar, cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from dagdocs.frameworks import FRAMEWORKS
from dagdocs.model import Argument, Asset, Catalog, Dag, Parameter, Publishing
from dagdocs.publishing import Change, Rewriter, Texts, declarations, each, records_in, texts_of
from dagdocs.redaction import text
from dagdocs.redaction.comments import without_comments
from dagdocs.redaction.echoes import Echoes, is_quoted
from dagdocs.redaction.judging import Suspicion, key_suspicion
from dagdocs.redaction.known import Tracer, Values, is_ordinary
from dagdocs.sources import digest

T = TypeVar("T")
AnyRecord = TypeVar("AnyRecord", bound=Struct)
_Arguments = tuple[Argument, ...]
_Masking = Callable[[str, Publishing], str]

_without_comments = Rewriter({Publishing.MARKDOWN: each(without_comments)})
_MASKED_QUERY = re.compile(r"\?\*\*\*[0-9a-f]*\Z")
_NAMES = (Publishing.NAME, Publishing.PRIVATE)
# In `abfss://container@account`, what stands before the @ is part of the address.
_USERINFO = re.compile(
    r"(?<=://)([^\s/]*:[^\s/]*|[^\s:/]*:(?!\d+/)[^\s@]*)@"
    r"|(?<=://)(?<!abfs://)(?<!abfss://)(?<!wasb://)(?<!wasbs://)[^\s/]+@"
)


def hide_values(dag: Dag, show_values: bool) -> Dag:
    """The DAG without the values that may not be published."""
    hide, published = _hiding(dag.framework, show_values)
    hidden = hide(dag)
    if any(each.choices for each in dag.signature):
        hidden = replace(hidden, signature=tuple(map(_without_secret_choices, hidden.signature)))
    # Users name their own parameters, so one called `mode` or `queue` is not what the allow-list means.
    return replace(hidden, parameters=published([dag.parameters])[0]) if show_values else hidden


def _without_secret_choices(parameter: Parameter) -> Parameter:
    return replace(parameter, choices=()) if key_suspicion(parameter.name) is Suspicion.LIKELY else parameter


@cache
def _hiding(framework: str, show_values: bool) -> tuple[Rewriter, Change]:
    """What hides the values of a whole record, and what hides those of its arguments."""
    public = FRAMEWORKS[framework].public_arguments if framework in FRAMEWORKS else frozenset()
    withheld = dict.fromkeys([Publishing.UNDECLARED] if show_values else [Publishing.UNDECLARED, Publishing.VALUE])
    withhold = Rewriter(withheld)

    def published(argument: Argument, hidden: Argument) -> Argument:
        if argument.value is None or not (show_values or argument.name in public):
            return hidden
        return replace(hidden, value=text.MASK if key_suspicion(argument.name) else argument.value)

    def all_published(listings: list[_Arguments]) -> list[_Arguments]:
        distinct = tuple(set().union(*listings))
        shown = dict(zip(distinct, map(published, distinct, withhold(distinct)), strict=True))
        return [tuple(map(shown.__getitem__, arguments)) for arguments in listings]

    return Rewriter(withheld | {Publishing.ARGUMENTS: all_published}), all_published


def drop_comments(record: AnyRecord) -> tuple[AnyRecord, Texts]:
    """The record without comments in its docs, and the texts that it then has."""
    texts = texts_of(record)
    if any(without_comments(doc) != doc for doc in texts[Publishing.MARKDOWN]):
        record = _without_comments(record)
        texts = texts_of(record)
    return record, texts


def mask_texts(record: T, texts: Texts, known: Values, echoes: Echoes | None = None) -> T:
    """The record, which holds `texts`, with the known values masked and whatever else looks like a secret."""
    everything = "\n".join(chain(*texts.values()))
    tracer = Tracer(known, everything)
    is_clean = not (
        tracer
        or any(text.find(everything))
        or everything != printable(everything)
        or any(content != _bare(content) for content in texts[Publishing.NAME] if "://" in content)
        or (echoes and any(echoes.spans(content, kind) for kind in texts for content in texts[kind]))
    )
    if is_clean:
        return record

    def is_own_word(content: str, kind: Publishing, span: tuple[int, int]) -> bool:
        """A message may use the word that is someone's weak password. Masking it would give the password away."""
        return kind is Publishing.PROSE and content[slice(*span)].lower() in ordinary and not is_quoted(content, *span)

    ordinary = set(filter(is_ordinary, known))

    @cache
    def masked(content: str, kind: Publishing) -> str:
        if kind is Publishing.PLAIN:
            return printable(content)
        least = Suspicion.CERTAIN if kind in _NAMES else Suspicion.POSSIBLE
        spans = [(secret.start, secret.end) for secret in text.find(content) if secret.suspicion >= least]
        spans += [span for span in tracer.spans(content, least) if not is_own_word(content, kind, span)]
        spans += echoes.spans(content, kind) if echoes else []
        return printable(text.cover(content, spans))

    return _mapped(record, masked)


def printable(content: str) -> str:
    """Python allows half a surrogate pair in a string or a file name. JSON does not."""
    return content.encode(errors="replace").decode()


def _mapped(value: T, masked: _Masking, kind: Publishing = Publishing.PLAIN) -> T:
    """The value with every text in it masked as its field declares."""
    result: Any = value
    if isinstance(value, str):
        result = masked(value, kind)
    elif isinstance(value, tuple):
        result = tuple([_mapped(item, masked, kind) for item in value])
    elif isinstance(value, dict):
        result = {masked(key, Publishing.NAME): _mapped(item, masked, kind) for key, item in value.items()}
    elif isinstance(value, Struct):
        record: Struct = value
        if isinstance(value, Asset):
            record = replace(value, name=_bare(value.name), uri=_bare(value.uri))
        elif isinstance(value, Dag):
            masked = _keeping_apart(value, masked)
        fields = declarations(type(record)).items()
        changed = {name: _mapped(item, masked, kind) for name, kind in fields if (item := getattr(record, name))}
        result = replace(record, **changed)
    return cast(T, result)


def without_userinfo(uri: str) -> str:
    return _USERINFO.sub("", uri[:4096], count=1)


def _bare(uri: str | None) -> str | None:
    """An asset's URI without credentials. Its query gives way to a mark, which is numbered later."""
    if not uri or "://" not in uri:
        return uri
    uri = without_userinfo(uri)
    base = re.split("[?#]", uri)[0]
    query = uri[len(base) :]
    if not query or _MASKED_QUERY.match(query):
        return uri
    return f"{base}?{text.MASK}{digest(query.encode(errors='replace'))}"


def with_numbered_queries(catalog: Catalog) -> Catalog:
    """Tell apart the assets that differ only in a masked query, without publishing a digest of it."""
    if not any("?***" in f"{asset.name} {asset.uri}" for asset in records_in(catalog, Asset)):
        return catalog
    marked = re.compile(rb'"([^"]{0,4096}\?\*\*\*)([0-9a-f]{24})"')
    numbers: dict[bytes, dict[bytes, int]] = {}

    def numbered(match: re.Match[bytes]) -> bytes:
        seen = numbers.setdefault(match[1], {})
        number = seen.setdefault(match[2], len(seen) + 1)
        return b'"%b%b"' % (match[1], b"%d" % number if number > 1 else b"")

    return msgspec.json.decode(marked.sub(numbered, msgspec.json.encode(catalog)), type=Catalog)


def _keeping_apart(dag: Dag, masked: _Masking) -> _Masking:
    """The same masking, but it numbers the ids of tasks and groups if it would make some of them equal."""
    ids = [task.id for task in dag.tasks] + [group.id for group in dag.groups]
    changed = {id: masked(id, Publishing.NAME) for id in ids if masked(id, Publishing.NAME) != id}
    if len(set(changed.values())) == len(changed):
        return masked
    numbered = {id: f"{changed[id]}~{number}" for number, id in enumerate(changed, 1)}
    return lambda content, kind: numbered.get(content) or masked(content, kind)
