"""From settings to a catalog that is fit to publish."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dagdocs import redaction
from dagdocs.errors import UserError
from dagdocs.frameworks import FRAMEWORKS
from dagdocs.model import Catalog, Dag, SecretSpan
from dagdocs.readers import failures, folders, static
from dagdocs.readers.exclusion import Exclusion, exclude
from dagdocs.readers.patterns import Pattern
from dagdocs.readers.static import Memory
from dagdocs.settings import Settings
from dagdocs.settings.schema import Narrowed
from dagdocs.sources import Sources, WorkTree
from dagdocs.sources.archives import Archives
from dagdocs.sources.packages import on_disk, with_packages
from dagdocs.sources.recording import Answers, Recorder, opened
from dagdocs.workers import Progress


class Reading(Struct, frozen=True):
    catalog: Catalog
    watched: tuple[Path, ...] = ()  # every path that was asked about, also those that do not exist
    excluded: Exclusion = Exclusion()
    secrets: tuple[SecretSpan, ...] = ()  # where the files that were read hold secrets, also the excluded files
    answers: dict[str, Answers] = {}  # what the reading of each scanned file asked of the sources


def read(
    settings: Settings,
    sources: Sources | None = None,
    progress: Progress | None = None,
    pins: tuple[tuple[str, str], ...] = (),
    memory: Memory | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> Reading:
    """Read every DAG file, from the work tree unless other sources are given. `pins` replace the repository's."""
    sources = sources or WorkTree.of(settings)
    tree = Archives(with_packages(sources, settings.packages))
    finding = Recorder(tree)
    jobs = folders.find_jobs(finding, settings)
    if pins:
        jobs = [replace(job, pins=pins) for job in jobs]
    submodules = failures.submodules(finding, settings)
    discovery = finding.answers.copy()  # checking the cache adds the questions of stale readings
    parts, by_file = static.read(jobs, finding, settings, progress, {} if memory is None else memory, meanwhile)
    parts.append(submodules)
    answers: Answers = {}
    for each in by_file.values():
        answers |= each
    frameworks = {redaction.printable(job.file): job.framework for job in jobs}
    dags = tuple(dag for part in parts for dag in part.dags)
    catalog = Catalog(dags, tuple(each for part in parts for each in part.findings), tuple(frameworks))
    secrets = {span for part in parts for span in part.secrets}
    if settings.live:
        from dagdocs.frameworks.airflow import live

        with redaction.masked_errors():
            raw = live.read(settings, sources)
        imported = redaction.Redactor(tree, settings).redact(raw, opened(answers, "read"))
        secrets.update(imported.secrets)
        catalog = live.merge(catalog, imported, frameworks)
    catalog = failures.with_stand_ins(catalog, defaultdict(lambda: next(iter(FRAMEWORKS)), frameworks))
    catalog, excluded = exclude(catalog, settings)
    if excluded.files:  # only the whole catalog tells which files name an excluded DAG
        static.forget([job for job in jobs if redaction.printable(job.file) in excluded.files], finding, settings)
    if isinstance(sources, WorkTree):
        static.forget_earlier({*excluded.ids, *excluded.homes}, jobs, finding, settings)
    if secrets:  # one file's secret may stand in the docs of another's DAG
        catalog = redaction.Masker(tree, settings, secrets).record(catalog)
    catalog = redaction.match_assets(replace(catalog, dags=_with_keys(catalog.dags)))
    return Reading(catalog, _watched(discovery | answers, settings), excluded, tuple(secrets), by_file)


def check_exclusions(reading: Reading, settings: Settings, *, publishing: bool = True) -> list[str]:
    """The warnings for the person who builds. Raises if an excluded file, folder or id seems to have been renamed.

    When part of a project is read, a pattern may be meant for the rest. That is read too, but only for `publishing`.
    """
    excluded = reading.excluded
    unmatched, unmatched_tags = excluded.unmatched, excluded.unmatched_tags
    if isinstance(settings, Narrowed) and (unmatched or unmatched_tags):
        whole = replace(settings, dags=(*settings.dags, *settings.other_dags))
        everywhere = read(whole).excluded if publishing else Exclusion()
        unmatched, unmatched_tags = everywhere.unmatched, everywhere.unmatched_tags
    if names := [f"`{written}`" for written in unmatched if not Pattern(written).has_wildcard]:
        stop = (
            f"In `exclude`, nothing matches {', '.join(names)}. If it was renamed, its DAGs would now be published. "
            "Correct or remove the entry. To name a folder, end it with a slash."
        )
        raise UserError("\n".join([stop, *excluded.warnings]))
    return [
        *excluded.warnings,
        *(f"In `exclude`, nothing matches `{written}`. Was something renamed?" for written in unmatched),
        *(f"In `exclude_tags`, no DAG has the tag `{written}`. Was it renamed?" for written in unmatched_tags),
    ]


def why_empty(catalog: Catalog, settings: Settings) -> str:
    """The message for a catalog without DAGs."""
    where = ", ".join(map(str, settings.dags))
    if settings.exclude or settings.exclude_tags:
        return f"No DAGs were found in {where}, or the settings `exclude` and `exclude_tags` leave none."
    if len(settings.dags) == 1 and settings.dags[0].is_file():
        return f"No DAG was found in {settings.relative(settings.dags[0])}."
    if catalog.files:
        return f"No DAGs were found in {where}: none of the files that were read ({len(catalog.files)}) defines one."
    names = " or ".join(dict.fromkeys(framework.title.split()[0] for framework in FRAMEWORKS.values()))
    return f"No DAGs were found in {where}: it is empty, or holds no file that {names} would load."


def _with_keys(dags: Iterable[Dag]) -> tuple[Dag, ...]:
    """In order of id. Of those that share one, the first by file keeps it as its key."""
    ordered = sorted(dags, key=lambda dag: (dag.id, dag.file, dag.line))
    ids = {dag.id for dag in ordered}
    counts: Counter[str] = Counter()

    def key(id: str) -> str:
        counts[id] += 1
        while counts[id] > 1 and f"{id}~{counts[id]}" in ids:
            counts[id] += 1
        return id if counts[id] == 1 else f"{id}~{counts[id]}"

    return tuple(replace(dag, key=key(dag.id)) for dag in ordered)


def _watched(answers: Answers, settings: Settings) -> tuple[Path, ...]:
    paths = {question.partition(" ")[2] for question in answers}
    zips = {path.partition(".zip/")[0] + ".zip" for path in paths if ".zip/" in path}
    inside = (path for path in sorted(paths | zips) if not path.startswith(("/", "../")))
    return tuple(place for path in inside for place in on_disk(path, settings.root, settings.packages))
