"""Reviewing a change: reading its base, and presenting the diff."""

import glob

from msgspec.structs import replace

from dagdocs.diff import Diff, compare
from dagdocs.phrases import listing
from dagdocs.readers import Reading
from dagdocs.review.base import Scan, read_base
from dagdocs.settings import Settings
from dagdocs.sources import WorkTree

__all__ = ["against_base"]


def against_base(head: Reading, settings: Settings, scan: Scan) -> Diff:
    """Compare `head` with `settings.diff_base`. Both sides are read by `scan`, with the same settings."""
    checkout = WorkTree.of(settings)
    # A DAG that has only now been given an excluded tag must not show as removed.
    settings = replace(settings, exclude=(*settings.exclude, *map(glob.escape, sorted(head.excluded))))
    base = read_base(settings.diff_base or "HEAD", settings, checkout, scan)
    diff = compare(base.catalog, head.catalog, checkout)
    notes = base.notes + diff.notes
    if silent := sorted(base.edited - {change.dag.file for change in diff.dags}):
        notes += (f"Edited, but not read completely, so a change may not show: {listing(silent)}.",)
    return replace(diff, base=base.name, notes=notes)
