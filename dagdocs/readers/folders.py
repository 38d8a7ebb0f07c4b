"""Walks the DAG folders, and asks each framework which of the files are its own."""

import posixpath
from collections.abc import Iterator

from dagdocs.errors import UserError
from dagdocs.frameworks import Job, finders
from dagdocs.settings import Settings
from dagdocs.sources import Sources

MAX_ENTRIES = 1_000_000
_INSTALLED = frozenset({"node_modules", "site-packages", ".tox", ".nox", ".venv", ".packages"})
_GENERATED = frozenset({"venv", "env", "site", "logs", "build", "dist", "target"})  # skipped when git ignores them


def find_jobs(sources: Sources, settings: Settings) -> list[Job]:
    """The files to read, in order. Among them are the paths that may hold DAGs but are withheld."""
    jobs: dict[tuple[str, str], Job] = {}
    for folder, files in _folders(sources, settings).items():
        for finder in finders():
            for job in finder.find(folder, sorted(files), sources, settings):
                jobs.setdefault((job.file, job.framework), job)
    return [jobs[key] for key in sorted(jobs)]


def _folders(sources: Sources, settings: Settings) -> dict[str, set[str]]:
    folders: dict[str, set[str]] = {}
    packages = {settings.relative(path) for path in settings.packages if path.is_relative_to(settings.root)}
    for path in map(settings.relative, settings.dags):
        if sources.kind(path) == "folder":
            folders.setdefault(path, set()).update(_walk(path, sources, packages))
        else:
            folders.setdefault(_folder_of(path), set()).add(path)
    return folders


def _folder_of(file: str) -> str:
    """The DAG folder of a file that is named alone."""
    above, found, _ = f"/{file}".rpartition("/dags/")
    return f"{above}/dags"[1:] if found else posixpath.dirname(file)


def _walk(top: str, sources: Sources, packages: set[str]) -> Iterator[str]:
    pending, count = [top], 0
    while pending:
        folder = pending.pop()
        names = sources.names(folder) or ()
        if folder != top and _is_not_source(names):
            continue
        count += len(names)
        if count > MAX_ENTRIES:
            raise UserError(f"The DAG folder {top or '.'} holds over {MAX_ENTRIES:,} files. Name a narrower one.")
        for name in names:
            path = posixpath.join(folder, name)
            # `..data` repeats a Kubernetes volume's files.
            if name in _INSTALLED or name.startswith("..") or path in packages:
                continue
            kind = sources.kind(path)
            if kind == "folder":
                pending.append(path)
            elif kind or (name not in _GENERATED and sources.withheld(path)):
                yield path


def _is_not_source(names: tuple[str, ...]) -> bool:
    """Whether these are the entries of a Python environment or a built site."""
    return "pyvenv.cfg" in names or "conda-meta" in names or ("sitemap.xml" in names and "404.html" in names)
