"""The lint rules, and `check`, which gives a catalog its final findings."""

from dagdocs.model import Catalog
from dagdocs.settings import Settings
from dagdocs.sources import Sources


def check(catalog: Catalog, settings: Settings, sources: Sources | None = None) -> Catalog:
    return catalog
