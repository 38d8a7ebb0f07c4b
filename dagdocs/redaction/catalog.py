"""Makes a catalog fit to publish: argument values go by allow-list, and every other text is masked."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from dagdocs.frameworks import FRAMEWORKS
from dagdocs.model import Argument, Asset, Catalog, Dag, Publishing, declarations, rewrite
from dagdocs.redaction import text
from dagdocs.redaction.judging import Suspicion, key_suspicion
from dagdocs.redaction.known import Tracer, Values
from dagdocs.sources import digest

T = TypeVar("T")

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


def mask_texts(catalog: Catalog, known: Values) -> Catalog:
    """The catalog with the known values masked, and whatever else looks like a secret."""
    try:
        texts = _texts(catalog)
    except UnicodeEncodeError:  # Python allows half a surrogate pair in a string or a file name; JSON does not
        texts = _texts(catalog := _mapped(catalog, lambda content, _: printable(content)))
    everything = "\n".join(texts)
    tracer = Tracer(known, everything)
    uris = (content != _bare(content) for content in texts if "://" in content)
    if not (tracer or any(uris) or any(text.find(everything))):
        return catalog

    @cache
    def masked(content: str, least: Suspicion) -> str:
        spans = [(secret.start, secret.end) for secret in text.find(content) if secret.suspicion >= least]
        return text.cover(content, spans + tracer.spans(content, least))

    return _mapped(replace(catalog, dags=tuple(_distinct(dag, masked) for dag in catalog.dags)), masked)


def _texts(catalog: Catalog) -> list[str]:
    """Each distinct string. Cutting them out of the JSON is several times quicker than a walk."""
    encoded = msgspec.json.encode(catalog).replace(b"\\\\", rb"\u005c").replace(b'\\"', rb"\u0022")
    distinct = dict.fromkeys(encoded.split(b'"')[1::2])
    return msgspec.json.decode(b'["%b"]' % b'","'.join(distinct), type=list[str])


def printable(content: str) -> str:
    return content.encode(errors="replace").decode()


def _mapped(value: T, masked: Callable[[str, Suspicion], str], kind: Publishing = Publishing.PLAIN) -> T:
    """The value with every text in it masked as its field declares."""
    result: Any = value
    if isinstance(value, str) and kind is Publishing.PLAIN:
        result = printable(value)
    elif isinstance(value, str):
        result = masked(value, Suspicion.CERTAIN if kind in _NAMES else Suspicion.POSSIBLE)
    elif isinstance(value, tuple):
        result = tuple([_mapped(item, masked, kind) for item in value])
    elif isinstance(value, dict):
        result = {masked(key, Suspicion.CERTAIN): _mapped(item, masked, kind) for key, item in value.items()}
    elif isinstance(value, Struct):
        record = replace(value, name=_bare(value.name), uri=_bare(value.uri)) if isinstance(value, Asset) else value
        fields = declarations(type(record)).items()
        changed = {name: _mapped(item, masked, kind) for name, kind in fields if (item := getattr(record, name))}
        result = replace(record, **changed)
    return cast(T, result)


def _bare(uri: str | None) -> str | None:
    """An asset's URI without credentials. Its query gives way to a mark, which `number_queries` replaces."""
    if not uri or "://" not in uri:
        return uri
    uri = _USERINFO.sub("", uri[:4096], count=1)
    base = re.split("[?#]", uri)[0]
    return uri if base == uri else f"{base}?{text.MASK}{digest(uri[len(base) :].encode(errors='replace'))}"


def number_queries(catalog: Catalog) -> Catalog:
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


def _distinct(dag: Dag, masked: Callable[[str, Suspicion], str]) -> Dag:
    """Number the ids of tasks and groups that masking would make equal."""
    ids = [task.id for task in dag.tasks] + [group.id for group in dag.groups]
    changed = [id for id in ids if masked(id, Suspicion.CERTAIN) != id]
    if len({masked(id, Suspicion.CERTAIN) for id in changed}) == len(changed):
        return dag
    numbered = {id: f"{masked(id, Suspicion.CERTAIN)}~{number}" for number, id in enumerate(changed, 1)}
    return _mapped(dag, lambda content, _: numbered.get(content, content))
