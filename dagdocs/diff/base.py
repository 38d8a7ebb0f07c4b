"""Reads the old side of a comparison, a git revision or a saved manifest, and compares a reading with it."""

import glob
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from dagdocs import manifest
from dagdocs.diff import Diff, compare
from dagdocs.diff.unread import unread_files
from dagdocs.errors import UserError
from dagdocs.model import Catalog
from dagdocs.phrases import listing
from dagdocs.readers import Reading
from dagdocs.redaction import Masker
from dagdocs.settings import Settings
from dagdocs.sources import Sources, WorkTree
from dagdocs.sources.git import GitRepository, revision
from dagdocs.sources.git.revision import GitTree

__all__ = ["against_base"]
Scan = Callable[[Settings, Sources], Catalog]

_WITHOUT_GIT = "To compare without git, save a manifest with `dagdocs scan --json`, and give that file as the base."


def against_base(head: Reading, settings: Settings, scan: Scan) -> Diff:
    """Compare `head` with `settings.diff_base`. Both sides are read by `scan`, with the same settings."""
    checkout = WorkTree.of(settings)
    # A DAG that has only now been given an excluded tag must not show as removed.
    settings = replace(settings, exclude=(*settings.exclude, *map(glob.escape, sorted(head.excluded))))
    base = read_base(settings.diff_base or "HEAD", settings, checkout, scan)
    diff = compare(base.catalog, head.catalog, checkout)
    notes = base.notes + diff.notes
    if silent := sorted(base.edited - {change.dag.file for change in diff.dags}):
        notes += (f"Edited, but partial or failing to load, so a change may not show: {listing(silent)}.",)
    return replace(diff, base=base.name, notes=notes)


class Base(NamedTuple):
    catalog: Catalog
    name: str
    notes: tuple[str, ...] = ()
    edited: frozenset[str] = frozenset()  # the files that are partial or fail to load, and now have other content


def read_base(base: str, settings: Settings, checkout: WorkTree, scan: Scan) -> Base:
    """A name that ends in .json is a file. So is any other file's name, unless git knows it as a revision."""
    file = next((path for path in (Path(base), settings.root / base) if os.path.isfile(path)), None)
    if base.lower().endswith(".json") and not file:
        raise UserError(f"The manifest {base} does not exist. Save one with `dagdocs scan --json`.")
    if file and (file.suffix.lower() == ".json" or not GitRepository(settings.root).commit(base)):
        # An earlier release may have published what is masked now, and that is no change.
        catalog = Masker(checkout, settings).record(manifest.load(file))
        return Base(catalog, f"the manifest `{file.name}`")

    repository = GitRepository.around(settings.root, _WITHOUT_GIT)
    commit = repository.merge_base(base)
    tree = GitTree(repository, commit, checkout)
    try:
        folders, notes = _folders(settings, repository, commit, tree)
        catalog = scan(replace(settings, dags=folders), tree) if folders else Catalog((), ())
        uncertain = {dag.file for dag in catalog.dags if dag.status != "complete"} | unread_files(catalog).keys()
        edited = frozenset(file for file in uncertain if checkout.read(file) not in (None, tree.read(file)))
    finally:
        revision.close()
    name = f"`{commit[:10]}`" + ("" if commit.startswith(base) else f", the merge base with `{base}`")
    return Base(catalog, name, notes, edited)


def _folders(
    settings: Settings, repository: GitRepository, commit: str, tree: GitTree
) -> tuple[tuple[Path, ...], tuple[str, ...]]:
    """Where the DAG folders were in the base, and notes on those that were not there."""
    folders, notes = [], []
    for folder in settings.dags:
        name = settings.relative(folder)
        if tree.kind(name):
            folders.append(folder)
        elif (former := repository.former_path(folder, commit)) and former.is_relative_to(settings.root):
            folders.append(former)
            notes.append(f"`{name}` was `{settings.relative(former)}` in the base.")
        else:
            notes.append(f"`{name or settings.root.name}` is not in the base, so its DAGs are new.")
    return tuple(dict.fromkeys(folders)), tuple(notes)
