"""Reviewing a change: reading its base, and presenting the diff."""

from msgspec.structs import replace

from dagdocs.diff import Diff, compare
from dagdocs.model import Catalog
from dagdocs.review.base import Scan, read_base
from dagdocs.settings import Settings
from dagdocs.sources import WorkTree

__all__ = ["against_base"]


def against_base(head: Catalog, settings: Settings, scan: Scan) -> Diff:
    """Compare `head` with `settings.diff_base`. Both sides are read by `scan`, with the same settings."""
    checkout = WorkTree.of(settings)
    base = read_base(settings.diff_base or "HEAD", settings, checkout, scan)
    diff = compare(base.catalog, head, checkout)
    return replace(diff, base=base.name, notes=base.notes + diff.notes)
