"""Reads each file in a worker, unless the cache holds its reading and no file that it looked at has changed."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import asdict

from dagdocs import workers
from dagdocs.cache import Cache
from dagdocs.frameworks import FRAMEWORKS, Job
from dagdocs.model import Catalog
from dagdocs.readers import failures, libraries
from dagdocs.redaction import Redactor
from dagdocs.settings import Settings
from dagdocs.sources import Sources, read_bytes
from dagdocs.sources.recording import Answers, Recorder, opened

_DECODER = msgspec.json.Decoder(Catalog)
# A file with a loop at its top may make hundreds of DAGs. Read last, it would leave the other workers idle.
_LOOP = re.compile(rb"^for ", re.MULTILINE)
_VERSIONS = 3  # kept for each content of a file, so that a branch and its base do not evict each other
_AFTER_READING = {  # the settings that no file's reading depends on
    *("cache", "dags", "live", "other_dags", "timeout", "variables_file", "workers"),
    *("exclude", "exclude_tags", "fail_on", "lint"),
    *("airflow_url", "diff_base", "prefix", "repo_branch", "repo_url", "runs", "show_source", "templates"),
}


class _Entry(Struct, array_like=True):
    answers: Answers
    catalog: Raw


# A server keeps one from each reading to the next, so that it decodes only what has changed.
Memory = dict[str, tuple[Answers, Catalog]]


def read(
    jobs: Sequence[Job],
    now: Recorder,
    settings: Settings,
    progress: workers.Progress | None,
    memory: Memory,
    meanwhile: Callable[[], object],
) -> tuple[list[Catalog], dict[str, Answers]]:
    """A redacted catalog for each job, and by file, all that its reading asked of the sources."""
    cache = Cache.open(settings, "readings")
    sources = now.sources
    key_of = _keys(cache, now, settings)
    results: dict[Job, Catalog] = {}
    answers: dict[str, Answers] = {}
    missing: list[tuple[Job, str]] = []
    stored: list[tuple[Job, str, _Entry]] = []
    earlier = memory.copy()
    memory.clear()

    def keep(job: Job, key: str, asked: Answers, catalog: Catalog) -> None:
        answers[job.file], results[job] = asked, catalog
        memory[key] = asked, catalog

    def decode(job: Job, key: str, asked: Answers, encoded: bytes | Raw) -> None:
        try:
            keep(job, key, asked, _DECODER.decode(encoded))
        except msgspec.ValidationError:  # a value of the wrong type must fail this file, not the build
            results[job] = failures.unread(job, workers.Failure("error", "a value of the wrong type"), settings)

    for job in jobs:
        if reason := sources.withheld(job.file):
            results[job] = failures.withheld(job, reason)
            continue
        key = key_of(job)
        if key in earlier and now.agrees(earlier[key][0]):
            keep(job, key, *earlier[key])
        elif entry := next((each for each in cache.get(key, list[_Entry]) or () if now.agrees(each.answers)), None):
            stored.append((job, key, entry))
        else:
            missing.append((job, key))
    missing.sort(key=lambda each: not _LOOP.search(read_bytes(sources, each[0].file)))
    for framework in {job.framework for job, _ in missing}:
        FRAMEWORKS[framework].reader()  # imported once, for forked workers to inherit
    reader = _Reader(sources, settings, cache)
    with closing(workers.Work(reader, missing, deadline=settings.timeout, workers=settings.workers)) as work:
        meanwhile()
        for job, key, entry in stored:  # decoded while the workers read
            decode(job, key, entry.answers, entry.catalog)
        for (job, key), outcome in zip(missing, work.results(progress), strict=True):
            if isinstance(outcome, workers.Failure):
                results[job] = failures.unread(job, outcome, settings)
            else:
                decode(job, key, *outcome)
    if missing:
        cache.prune()
    return [results[job] for job in jobs], answers


def forget(jobs: Sequence[Job], now: Recorder, settings: Settings) -> None:
    """Take these files' readings out of the cache."""
    cache = Cache.open(settings, "readings")
    for key in map(_keys(cache, now, settings), jobs):
        cache.remove(key)


def forget_earlier(excluded: set[str], jobs: Sequence[Job], now: Recorder, settings: Settings) -> None:
    """Once a further DAG is excluded, drop the cached pages, and all readings but the present ones of these jobs.

    Nothing tells which entries came from an earlier version of that DAG's file.
    """
    cache = Cache.open(settings, "readings")
    record = cache.key("excluded")
    if not excluded:
        cache.remove(record)
        return
    digests = {cache.key(name) for name in excluded}
    if not digests <= (cache.get(record, set[str]) or set()):
        Cache.open(settings, "pages").clear()
        cache.clear(keep=set(map(_keys(cache, now, settings), jobs)))
    cache.put(record, digests)


def _keys(cache: Cache, now: Recorder, settings: Settings) -> Callable[[Job], str]:
    relevant = {name: value for name, value in asdict(settings).items() if name not in _AFTER_READING}
    context = cache.key(now.name, repr(relevant))
    return lambda job: cache.key(context, repr(job), now.answer(f"read {job.file}"))


class _Reader:
    """What a worker does with a job. Only redacted JSON leaves it."""

    def __init__(self, sources: Sources, settings: Settings, cache: Cache) -> None:
        self._sources, self._settings, self._cache = sources, settings, cache
        self._redactor = Redactor(sources, settings)

    def __call__(self, item: tuple[Job, str]) -> tuple[Answers, bytes]:
        job, key = item
        recorder = Recorder(self._sources)
        recorder.read(job.file)
        raw = libraries.read(job, recorder, self._settings)
        files = opened(recorder.answers, "read")
        encoded = msgspec.json.encode(self._redactor.redact(raw, files, job.file))
        failed_lookups = "\n".join(asked for asked, answer in recorder.answers.items() if not answer)
        # A path may be made from a secret.
        if self._cache.folder and not self._redactor.is_tainted(failed_lookups, files):
            older = self._cache.get(key, list[_Entry]) or []
            self._cache.put(key, [_Entry(recorder.answers, Raw(encoded)), *older][:_VERSIONS])
        return recorder.answers, encoded
