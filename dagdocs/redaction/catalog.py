"""Makes a catalog fit to publish: argument values go by allow-list, and every other text is masked."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Any, TypeVar, cast

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from dagdocs.frameworks import FRAMEWORKS
from dagdocs.model import Argument, Asset, Catalog, Dag, Publishing, declarations, rewrite
from dagdocs.redaction import text
from dagdocs.redaction.comments import without_comments
from dagdocs.redaction.echoes import Echoes, Texts, is_quoted
from dagdocs.redaction.judging import Suspicion, key_suspicion
from dagdocs.redaction.known import Tracer, Values, is_ordinary
from dagdocs.sources import digest

T = TypeVar("T")
_Masking = Callable[[str, Publishing], str]

_NO_TEXT = (type(None), bool, int, float)
_MASKED_QUERY = re.compile(r"\?\*\*\*[0-9a-f]*\Z")
_NAMES = (Publishing.NAME, Publishing.PRIVATE)
# In `abfss://container@account`, what stands before the @ is part of the address.
_USERINFO = re.compile(
    r"(?<=://)([^\s/]*:[^\s/]*|[^\s:/]*:(?!\d+/)[^\s@]*)@"
    r"|(?<=://)(?<!abfs://)(?<!abfss://)(?<!wasb://)(?<!wasbs://)[^\s/]+@"
)


def hide_values(dag: Dag, show_values: bool) -> Dag:
    """The DAG without the values that may not be published, and with digests of its arguments."""
    public = FRAMEWORKS[dag.framework].public_arguments if dag.framework in FRAMEWORKS else frozenset()
    withheld: dict[Publishing, Callable[[Any], Any] | None] = {Publishing.UNDECLARED: None}
    if not show_values:
        withheld[Publishing.VALUE] = None

    @cache
    def published(argument: Argument) -> Argument:
        hidden = rewrite(argument, withheld)
        if argument.value is None or not (show_values or argument.name in public):
            return replace(hidden, value=None)
        return replace(hidden, value=text.MASK if key_suspicion(argument.name) else argument.value)

    changes = withheld | {Publishing.ARGUMENTS: lambda arguments: tuple(map(published, arguments))}
    hidden = rewrite(_with_digests(dag), changes)
    # Users name their own parameters, so one called `mode` or `queue` is not what the allow-list means.
    return replace(hidden, parameters=tuple(map(published, dag.parameters))) if show_values else hidden


def _with_digests(dag: Dag) -> Dag:
    @cache
    def digested(argument: Argument) -> str:
        # Why a value is unknown may name a line, and moving code is no change.
        return digest(argument.value.encode(errors="surrogatepass") if isinstance(argument.value, str) else b"\0")

    def digests(arguments: tuple[Argument, ...], prefix: str = "") -> dict[str, str]:
        return {prefix + argument.name: digested(argument) for argument in arguments}

    return replace(
        dag,
        tasks=tuple(replace(task, digests=digests(task.arguments) | (task.digests or {})) for task in dag.tasks),
        digests=digests(dag.arguments) | digests(dag.parameters, "params.") | (dag.digests or {}),
    )


def drop_comments(record: T) -> T:
    return rewrite(record, {Publishing.MARKDOWN: without_comments})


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


def texts_of(record: Struct) -> Texts:
    """Each distinct text in the record, by how it is published."""
    texts: Texts = {kind: set() for kind in Publishing}
    # One field of many records is taken at a time, which is several times quicker than one record at a time.
    pending: list[tuple[Publishing, Sequence[Any]]] = [(Publishing.PLAIN, [record])]
    while pending:
        kind, column = pending.pop()
        types = set(map(type, column))
        for each in types.difference(_NO_TEXT):
            values: Sequence[Any] = column if len(types) == 1 else [value for value in column if type(value) is each]
            if issubclass(each, str):
                texts[kind].update(values)
            elif issubclass(each, Struct):
                fields = zip(*map(astuple, values), strict=True)
                columns = zip(declarations(each).values(), fields, strict=True)
                pending += [(kind, field) for kind, field in columns if any(field)]
            elif each is dict:
                pending.append((kind, [*chain(*values), *chain(*map(dict.values, values))]))
            elif each is tuple and any(values):
                pending.append((kind, [*chain(*values)]))
    return texts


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
    marked = re.compile(rb'"([^"]{0,4096}\?\*\*\*)([0-9a-f]{24})"')
    encoded = msgspec.json.encode(catalog)
    if b"?***" not in encoded:
        return catalog
    numbers: dict[bytes, dict[bytes, int]] = {}

    def numbered(match: re.Match[bytes]) -> bytes:
        seen = numbers.setdefault(match[1], {})
        number = seen.setdefault(match[2], len(seen) + 1)
        return b'"%b%b"' % (match[1], b"%d" % number if number > 1 else b"")

    return msgspec.json.decode(marked.sub(numbered, encoded), type=Catalog)


def _keeping_apart(dag: Dag, masked: _Masking) -> _Masking:
    """The same masking, but it numbers the ids of tasks and groups if it would make some of them equal."""
    ids = [task.id for task in dag.tasks] + [group.id for group in dag.groups]
    changed = {id: masked(id, Publishing.NAME) for id in ids if masked(id, Publishing.NAME) != id}
    if len(set(changed.values())) == len(changed):
        return masked
    numbered = {id: f"{changed[id]}~{number}" for number, id in enumerate(changed, 1)}
    return lambda content, kind: numbered.get(content) or masked(content, kind)
