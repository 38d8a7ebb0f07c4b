"""Reads the old side of a comparison, a git revision or a saved manifest, and compares a reading with it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from dagdocs import manifest
from dagdocs.diff import Diff, compare, earlier
from dagdocs.diff.edits import Edits, Version
from dagdocs.errors import UserError
from dagdocs.frameworks.airflow.deployment import pinned_version
from dagdocs.model import Catalog
from dagdocs.phrases import listing, plural
from dagdocs.readers import Reading
from dagdocs.readers.exclusion import Exclusion, exclude, without, without_notes_of_file
from dagdocs.redaction import Masker
from dagdocs.redaction.data import DataNames
from dagdocs.settings import Settings
from dagdocs.settings.config_file import with_former_exclusions
from dagdocs.settings.loading import exported_variables
from dagdocs.sources import Sources, WorkTree
from dagdocs.sources.git import GitRepository, edited_files, not_checked_out, revision
from dagdocs.sources.git.revision import GitTree

__all__ = ["against_base"]
Scan = Callable[[Settings, Sources], Reading]

_WITHOUT_GIT = "To compare without git, save a manifest with `dagdocs scan --json`, and give that file as the base."


def against_base(head: Reading, settings: Settings, scan: Scan) -> Diff:
    """Compare `head` with `settings.diff_base`. Both sides are read by `scan`, with the same settings."""
    checkout = WorkTree.of(settings)
    try:
        base = _read_base(settings.diff_base or "HEAD", settings, checkout, scan)
        released = [dag for dag in head.catalog.dags if dag.id in base.excluded.ids]
        new, _ = without(head.catalog, released)
        account = Edits(base.version, (head, checkout, settings), base.edited).account if base.version else None
        old = base.catalog if base.version else earlier.completed(base.catalog, new)
        shared = head.excluded.homes | base.excluded.homes
        old, new = _without_notes(_without_excluded(old, head), shared), _without_notes(new, shared)
        diff = compare(old, new, checkout, account)
        unused_pins = _unused_pins(base.version[1], checkout, new, settings) if base.version else ()
    finally:
        revision.close()
    notes = base.notes + diff.notes + unused_pins
    if released:
        notes += (f"Excluded in the base, and so not compared: {plural(len(released), 'DAG')}.",)
    return replace(diff, base=base.name, notes=notes)


def _unused_pins(base: Sources, head: Sources, catalog: Catalog, settings: Settings) -> tuple[str, ...]:
    """Notes on a new pin of Airflow that the reading set aside, as it does if most DAG files contradict it."""
    used = {dag.version for dag in catalog.dags if dag.framework == "airflow"}
    if settings.airflow_version or not used:
        return ()
    folders = map(settings.relative, settings.dags)
    pins = {(pinned_version(folder, base), pinned_version(folder, head)) for folder in folders}
    return tuple(
        f"Airflow is now pinned to {new}, but the DAGs are written for another version, and were not read as on {new}. "
        f"Give `--airflow-version {new}` to `dagdocs lint` to see what it refuses."
        for new in sorted({new for old, new in pins if new and new != old and new not in used})
    )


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


def _without_notes(catalog: Catalog, files: frozenset[str]) -> Catalog:
    """An excluded DAG that joins or leaves a file changes nothing for the others in it."""
    dags = (without_notes_of_file(dag) if dag.file in files else dag for dag in catalog.dags)
    return replace(catalog, dags=tuple(dags))


class Base(NamedTuple):
    catalog: Catalog
    name: str
    excluded: Exclusion
    notes: tuple[str, ...] = ()
    version: Version | None = None  # a manifest has no files
    edited: frozenset[str] = frozenset()


def _read_base(base: str, settings: Settings, checkout: WorkTree, scan: Scan) -> Base:
    """A name that ends in .json is a file. So is any other file's name, unless git knows it as a revision."""
    file = next((path for path in (Path(base), settings.root / base) if os.path.isfile(path)), None)
    if base.lower().endswith(".json") and not file:
        raise UserError(f"The manifest {base} does not exist. Save one with `dagdocs scan --json`.")
    if file and (file.suffix.lower() == ".json" or not GitRepository(settings.root).commit(base)):
        # An earlier release may have published what is masked now, and that is no change.
        catalog = Masker(checkout, settings).record(manifest.load(file))
        if not settings.show_data:
            catalog = replace(catalog, dags=tuple(map(DataNames(settings).published, catalog.dags)))
        catalog, excluded = exclude(catalog, settings)
        return Base(catalog, f"the manifest `{file.name}`", excluded)

    repository = GitRepository.around(settings.root, _WITHOUT_GIT)
    commit = repository.merge_base(base)
    edited, absent = edited_files(settings.root, commit), not_checked_out(settings.root)
    tree = GitTree(repository, commit, checkout, absent)
    folders, notes = _folders(settings, repository, commit, tree)
    if unread := edited & absent:
        notes += (f"Edited, but outside this sparse checkout, and so not compared: {plural(len(unread), 'file')}.",)
    if submodules := sorted(path for path in edited if checkout.names(path) == ()):
        notes += (f"Edited, but not checked out, and so not compared: the submodule {listing(submodules)}.",)
    former = with_former_exclusions(replace(settings, dags=folders), tree.read)
    former = _with_former_variables(former, tree, checkout)
    reading = scan(former, tree) if folders else Reading(Catalog((), ()))
    name = f"`{commit[:10]}`" + ("" if commit.startswith(base) else f", the merge base with `{base}`")
    catalog = reading.catalog
    if former.variables != settings.variables:  # a secret may have moved from the code into the Variables
        catalog = Masker(checkout, settings).record(catalog)
    return Base(catalog, name, reading.excluded, notes, (reading, tree, former), edited - absent)


def _with_former_variables(settings: Settings, tree: GitTree, checkout: WorkTree) -> Settings:
    """With the base's version of the Variables file. If it has none, both sides share the present one."""
    file = settings.variables_file
    if not (file and file.is_relative_to(settings.root)):
        return settings
    before, after = (side.read(settings.relative(file)) for side in (tree, checkout))
    if before is None or after is None:
        return settings
    try:
        old, new = exported_variables(before, file), exported_variables(after, file)
    except UserError:  # a file that was broken then must not stop the change that mends it
        return settings
    declared = {name: value for name, value in settings.variables.items() if name not in new or new[name] != value}
    return replace(settings, variables=old | declared)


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
