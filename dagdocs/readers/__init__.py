"""From settings to a catalog that is fit to publish."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dagdocs import redaction
from dagdocs.frameworks import FRAMEWORKS
from dagdocs.model import Catalog, Dag, SecretSpan
from dagdocs.readers import exclusion, failures, folders, static
from dagdocs.settings import Settings
from dagdocs.sources import Sources, WorkTree
from dagdocs.sources.archives import Archives
from dagdocs.sources.recording import Answers, Recorder, opened
from dagdocs.workers import Progress


class Reading(Struct, frozen=True):
    catalog: Catalog
    watched: tuple[Path, ...] = ()  # every path that was asked about, also those that do not exist
    excluded: frozenset[str] = frozenset()  # the ids of the DAGs that were left out
    withheld: frozenset[str] = frozenset()  # files whose source would show an excluded DAG
    excluded_assets: tuple[str, ...] = ()  # the names and URIs of what excluded DAGs produce
    secrets: tuple[SecretSpan, ...] = ()  # where the files that were read hold secrets, also the excluded files


def read(settings: Settings, sources: Sources | None = None, progress: Progress | None = None) -> Reading:
    """Read every DAG file, from the work tree unless other sources are given."""
    sources = sources or WorkTree.of(settings)
    tree = Archives(sources)
    finding = Recorder(tree)
    jobs = folders.find_jobs(finding, settings)
    parts, answers = static.read(jobs, tree, settings, progress)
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
    catalog, excluded, withheld, assets = exclusion.exclude(catalog, settings)
    if withheld:  # only the whole catalog tells which files name an excluded DAG
        static.forget([job for job in jobs if job.file in withheld], tree, settings)
    if secrets:  # one file's secret may stand in the docs of another's DAG
        catalog = redaction.Masker(tree, settings, secrets).record(catalog)
    catalog = redaction.number_queries(replace(catalog, dags=_with_keys(catalog.dags)))
    return Reading(
        catalog, _watched(finding.answers | answers, settings.root), excluded, withheld, assets, tuple(secrets)
    )


def why_empty(catalog: Catalog, settings: Settings) -> str:
    """The message for a catalog without DAGs."""
    where = ", ".join(map(str, settings.dags))
    if settings.exclude or settings.exclude_tags:
        return f"No DAGs were found in {where}, or the settings `exclude` and `exclude_tags` leave none."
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


def _watched(answers: Answers, root: Path) -> tuple[Path, ...]:
    paths = {question.partition(" ")[2] for question in answers}
    zips = {path.partition(".zip/")[0] + ".zip" for path in paths if ".zip/" in path}
    return tuple(root / path for path in sorted(paths | zips) if not path.startswith(("/", "../")))
