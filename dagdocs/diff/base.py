"""Reads the old side of a comparison, a git revision or a saved manifest, and compares a reading with it."""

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
from dagdocs.phrases import listing, plural
from dagdocs.readers import Reading
from dagdocs.readers.exclusion import exclude, without
from dagdocs.redaction import Masker
from dagdocs.settings import Settings
from dagdocs.settings.config_file import with_former_exclusions
from dagdocs.sources import Sources, WorkTree
from dagdocs.sources.git import GitRepository, revision
from dagdocs.sources.git.revision import GitTree

__all__ = ["against_base"]
Scan = Callable[[Settings, Sources], Reading]

_WITHOUT_GIT = "To compare without git, save a manifest with `dagdocs scan --json`, and give that file as the base."


def against_base(head: Reading, settings: Settings, scan: Scan) -> Diff:
    """Compare `head` with `settings.diff_base`. Both sides are read by `scan`, with the same settings."""
    checkout = WorkTree.of(settings)
    base = read_base(settings.diff_base or "HEAD", settings, checkout, scan)
    released = [dag for dag in head.catalog.dags if dag.id in base.excluded]
    new, _ = without(head.catalog, released)
    diff = compare(_without_excluded(base.catalog, head), new, checkout)
    notes = base.notes + diff.notes
    if released:
        notes += (f"Excluded in the base, and so not compared: {plural(len(released), 'DAG')}.",)
    if silent := sorted(base.edited - head.excluded.homes - {change.dag.file for change in diff.dags}):
        notes += (f"Edited, but partial or failing to load, so a change may not show: {listing(silent)}.",)
    return replace(diff, base=base.name, notes=notes)


def _without_excluded(base: Catalog, head: Reading) -> Catalog:
    """A DAG that has only now been excluded must not show as removed, even if its id changed with that."""
    if not head.excluded.homes:
        return base
    shown = {dag.id for dag in head.catalog.dags}
    gone = [
        dag
        for dag in base.dags
        if dag.id in head.excluded.ids or (dag.file in head.excluded.homes and dag.id not in shown)
    ]
    return without(base, gone, head.excluded.homes - set(head.catalog.files))[0]


class Base(NamedTuple):
    catalog: Catalog
    name: str
    notes: tuple[str, ...] = ()
    edited: frozenset[str] = frozenset()  # the files that are partial or fail to load, and now have other content
    excluded: frozenset[str] = frozenset()  # the ids of the DAGs that it leaves out


def read_base(base: str, settings: Settings, checkout: WorkTree, scan: Scan) -> Base:
    """A name that ends in .json is a file. So is any other file's name, unless git knows it as a revision."""
    file = next((path for path in (Path(base), settings.root / base) if os.path.isfile(path)), None)
    if base.lower().endswith(".json") and not file:
        raise UserError(f"The manifest {base} does not exist. Save one with `dagdocs scan --json`.")
    if file and (file.suffix.lower() == ".json" or not GitRepository(settings.root).commit(base)):
        # An earlier release may have published what is masked now, and that is no change.
        catalog = Masker(checkout, settings).record(manifest.load(file))
        catalog, excluded = exclude(catalog, settings)
        return Base(catalog, f"the manifest `{file.name}`", excluded=excluded.ids)

    repository = GitRepository.around(settings.root, _WITHOUT_GIT)
    commit = repository.merge_base(base)
    tree = GitTree(repository, commit, checkout)
    try:
        folders, notes = _folders(settings, repository, commit, tree)
        former = with_former_exclusions(replace(settings, dags=folders), tree.read)
        reading = scan(former, tree) if folders else Reading(Catalog((), ()))
        catalog = reading.catalog
        uncertain = {dag.file for dag in catalog.dags if dag.status != "complete"} | unread_files(catalog).keys()
        edited = frozenset(file for file in uncertain if checkout.read(file) not in (None, tree.read(file)))
    finally:
        revision.close()
    name = f"`{commit[:10]}`" + ("" if commit.startswith(base) else f", the merge base with `{base}`")
    return Base(catalog, name, notes, edited, reading.excluded.ids)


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
