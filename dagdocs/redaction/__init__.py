"""The one exit for text from the repository. No hidden value, and nothing that is taken for a secret, passes it.

A `Redactor` takes what either reader made of some files. A `Masker` takes what is published beside the catalog.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property, partial
from itertools import chain

from msgspec.structs import replace

from dagdocs.errors import UserError
from dagdocs.model import Catalog, SecretSpan, is_installed
from dagdocs.publishing import texts_of
from dagdocs.redaction import known, python, text
from dagdocs.redaction.catalog import (
    AnyRecord,
    drop_comments,
    hide_values,
    mask_texts,
    printable,
    with_numbered_queries,
)
from dagdocs.redaction.comments import unindented, without_comments
from dagdocs.redaction.data import DataNames, match_derived_assets
from dagdocs.redaction.echoes import Echoes, may_echo
from dagdocs.redaction.hardcoded import Search, passed
from dagdocs.redaction.installed import without_installed_text
from dagdocs.redaction.judging import Suspicion
from dagdocs.redaction.text import Secret, mask
from dagdocs.settings import Settings
from dagdocs.sources import Sources, text_of

__all__ = ["Masker", "Redactor", "mask", "masked_errors", "match_assets", "printable", "unindented"]


class Redactor:
    def __init__(self, sources: Sources, settings: Settings) -> None:
        self._sources = sources
        self._search = Search(sources)
        self._declared = known.declared(settings)
        self._settings, self._show_values = settings, settings.show_values
        self._data_names = DataNames(settings)

    def redact(self, catalog: Catalog, opened: Mapping[str, str], file: str | None = None) -> Catalog:
        """`opened` has the files that the catalog was read from, with their digests. Findings go on `file`."""
        secrets = self._search.secrets(opened)
        found = [*chain(*secrets.values()), *passed(catalog)]
        traced = known.traceable(found)
        if file and found:
            catalog = replace(catalog, findings=(*catalog.findings, *self._search.findings(file, catalog, secrets)))
        is_written = cache(partial(self._search.spells, opened))
        dags = tuple(
            hide_values(self._data_names.published(dag, is_written), self._show_values) for dag in catalog.dags
        )
        shown, texts = drop_comments(replace(catalog, dags=dags, secrets=self._search.spans(traced, secrets)))
        if any(map(is_installed, opened)):
            shown = without_installed_text(shown, self._sources, opened)
            texts = texts_of(shown)
        echoes = None
        if not self._show_values and may_echo(texts):
            declared = {value for _, value in known.declared_for(catalog.dags, self._settings)}
            echoes = Echoes(texts_of(catalog), texts, declared, lambda: self._search.names_in_code(opened))
        return mask_texts(shown, texts, traced | self._declared, echoes)

    def is_tainted(self, content: str, opened: Mapping[str, str]) -> bool:
        """Whether the text holds a secret of the settings or of these files, or one that its form gives away."""
        found = known.traceable(chain(*self._search.secrets(opened).values()))
        certain: known.Values = {
            value: rank for value, rank in (found | self._declared).items() if rank is Suspicion.CERTAIN
        }
        return bool(known.Tracer(certain, content)) or mask(content, Suspicion.CERTAIN) != content


class Masker:
    """Knows the secrets of a whole reading: those that the settings declare, and those met in any file."""

    def __init__(self, sources: Sources, settings: Settings, met: Iterable[SecretSpan] = ()) -> None:
        self._sources, self._settings, self._met = sources, settings, met

    def readme(self, content: bytes) -> str:
        markdown = text_of(content)
        # What a comment calls a password is one in the rest of the text too.
        traced = known.traceable(text.find(markdown))
        markdown = without_comments(markdown)
        return self._cover(markdown, list(text.find(markdown)), traced, Suspicion.POSSIBLE)

    def source(self, source: str) -> str:
        """Python source with its secrets masked, and as many lines as before."""
        source = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        secrets = python.find(source)
        return self._cover(source, secrets, known.traceable(secrets), Suspicion.CERTAIN)

    def record(self, record: AnyRecord) -> AnyRecord:
        """For a record that no `Redactor` saw together with these secrets. Its names stay as they were matched."""
        record, texts = drop_comments(record)
        certain = [value for value, rank in self._known.items() if rank is Suspicion.CERTAIN]
        return mask_texts(record, texts, dict.fromkeys(certain, Suspicion.LIKELY))

    def _cover(self, content: str, secrets: list[Secret], traced: known.Values, least: Suspicion) -> str:
        values = known.merged(self._known, traced)
        spans = known.Tracer(values, content).spans(content, least)
        return text.cover(content, [(secret.start, secret.end) for secret in secrets] + spans)

    @cached_property
    def _known(self) -> known.Values:
        return known.merged(Search(self._sources).values(self._met), known.declared(self._settings))


def match_assets(catalog: Catalog) -> Catalog:
    """Files are redacted one by one. This last step keeps assets equal, or distinct, across them."""
    return with_numbered_queries(match_derived_assets(catalog))


@contextmanager
def masked_errors() -> Iterator[None]:
    """For steps whose errors quote what another program printed."""
    try:
        yield
    except UserError as error:
        raise UserError(mask(str(error))) from None
