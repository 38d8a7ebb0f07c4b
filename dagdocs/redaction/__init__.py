"""The one exit of both readers. No raw argument value, and nothing that is taken for a secret, passes it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain

from msgspec.structs import replace

from dagdocs.errors import UserError
from dagdocs.model import Catalog
from dagdocs.redaction import known, python, text
from dagdocs.redaction.catalog import hide_values, mask_texts, number_queries, printable
from dagdocs.redaction.hardcoded import Search, passed
from dagdocs.redaction.judging import Suspicion
from dagdocs.redaction.text import mask
from dagdocs.settings import Settings
from dagdocs.sources import Sources

__all__ = ["Redactor", "mask", "mask_source", "number_queries", "printable"]


class Redactor:
    def __init__(self, sources: Sources, settings: Settings) -> None:
        self._search = Search(sources)
        self._declared = known.declared(settings)
        self._show_values = settings.show_values

    def redact(self, catalog: Catalog, opened: Mapping[str, str], file: str | None = None) -> Catalog:
        """`opened` has the files that the catalog was read from, with their digests. Findings go on `file`."""
        secrets = self._search.secrets(opened)
        found = [*chain(*secrets.values()), *passed(catalog)]
        if file and found:
            catalog = replace(catalog, findings=(*catalog.findings, *self._search.findings(file, catalog, secrets)))
        catalog = replace(catalog, dags=tuple(hide_values(dag, self._show_values) for dag in catalog.dags))
        return mask_texts(catalog, known.traceable(found) | self._declared)

    def is_tainted(self, content: str, opened: Mapping[str, str]) -> bool:
        """Whether the text holds a secret of the settings or of these files, or one that its form gives away."""
        found = known.traceable(chain(*self._search.secrets(opened).values()))
        certain: known.Values = {
            value: rank for value, rank in (found | self._declared).items() if rank is Suspicion.CERTAIN
        }
        return bool(known.Tracer(certain, content)) or mask(content, Suspicion.CERTAIN) != content


def mask_source(source: str, settings: Settings) -> str:
    """Python source with its secrets masked, and as many lines as before."""
    source = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    secrets = python.find(source)
    tracer = known.Tracer(known.traceable(secrets) | known.declared(settings), source)
    spans = tracer.spans(source, Suspicion.CERTAIN)
    return text.cover(source, [(secret.start, secret.end) for secret in secrets] + spans)


@contextmanager
def masked_errors() -> Iterator[None]:
    """For steps whose errors quote what another program printed."""
    try:
        yield
    except UserError as error:
        raise UserError(mask(str(error))) from None
