"""Which files Airflow would load from a DAG folder."""

import logging
import posixpath
from collections.abc import Iterable, Iterator, Sequence

from dagdocs.evaluator.files import ancestors
from dagdocs.frameworks import Job
from dagdocs.frameworks.airflow import deployment
from dagdocs.frameworks.airflow.ignore import IgnoreFiles
from dagdocs.settings import Settings
from dagdocs.sources import Sources

log = logging.getLogger("dagdocs")
# Those that change what a file makes.
_OPTIONS = (
    ("core", "default_task_execution_timeout"),
    ("core", "default_task_retries"),
    ("core", "default_timezone"),
    ("core", "max_active_runs_per_dag"),
    ("email", "default_email_on_failure"),
    ("operators", "allow_illegal_arguments"),
    ("operators", "default_owner"),
    ("scheduler", "catchup_by_default"),
    ("scheduler", "create_cron_data_intervals"),
    ("sensors", "default_timeout"),
)


def find(folder: str, files: Sequence[str], sources: Sources, settings: Settings) -> list[Job]:
    """Those of the files that Airflow would load, and the withheld paths that it might."""
    configured = deployment.options(folder, sources, settings)
    contents = {path: sources.read(path) for file in files for path in _modules(file, sources)}
    safe_mode = configured.get(("core", "dag_discovery_safe_mode"), "").lower() not in ("false", "f", "0")
    contents = {path: text for path, text in contents.items() if text is None or not safe_mode or _mentions(text)}
    if not contents:
        return []
    version = settings.airflow_version or _pinned(folder, sources, filter(None, contents.values()))
    is_stale = not version and deployment.pinned_version(folder, sources)
    pins = () if is_stale else deployment.provider_pins(folder, sources)
    syntax = configured.get(("core", "dag_ignore_file_syntax"), "").lower()
    named = set(map(settings.relative, settings.dags))

    def loaded(version: str | None) -> list[str]:
        ignore = IgnoreFiles(folder, sources, syntax or _default_syntax(version))
        candidates = (path for path, text in contents.items() if _is_loaded(path, text, version, safe_mode))
        return [path for path in candidates if path in named or not ignore.hides(_on_disk(path))]

    paths = loaded(version)
    if not version and (version := deployment.imported_version(contents[path] or b"" for path in paths)):
        paths = loaded(version)
    elif not version and not syntax and (disputed := _ignored_as_regexp(paths, folder, sources)):
        log.warning(
            "Airflow 2 would skip %r because of .airflowignore, but Airflow 3 would not. It is read; "
            "set `airflow_version` to settle this.",
            disputed,
        )
    options = tuple((name, configured[section, name]) for section, name in _OPTIONS if (section, name) in configured)
    policies = _policies(folder, sources)
    return [
        Job(path, folder, "airflow", version or deployment.own_version(contents[path] or b""), options, policies, pins)
        for path in paths
    ]


def _policies(folder: str, sources: Sources) -> tuple[str, ...]:
    """The nearest `airflow_local_settings.py`, if it may have a policy."""
    for place in (posixpath.join(above, name) for above in ancestors(folder) for name in ("config", "plugins", "")):
        file = posixpath.join(place, "airflow_local_settings.py")
        if (text := sources.read(file)) is not None:
            return (file,) if b"policy" in text or b"import *" in text else ()
    return ()


def _default_syntax(version: str | None) -> str | None:
    if not version:
        return None
    return "regexp" if version < "3" else "glob"


def _pinned(folder: str, sources: Sources, texts: Iterable[bytes]) -> str | None:
    version = deployment.pinned_version(folder, sources)
    if version and deployment.is_stale(version, texts):
        log.warning(
            "Airflow %s is pinned, but the DAGs are written for another version. The pin is not used; "
            "set `airflow_version` to settle this.",
            version,
        )
        return None
    return version


def _modules(file: str, sources: Sources) -> Iterator[str]:
    name = posixpath.basename(file)
    if name.lower().endswith(".py"):
        yield file
    elif sources.withheld(file):
        if name.endswith(".zip") or "." not in name:  # the latter may be a folder
            yield file
    elif name.endswith(".zip"):
        pending = [file]
        for path in pending:
            pending += [f"{path}/{member}" for member in sources.names(path) or ()]
        yield from sorted(path for path in pending if path.endswith(".py"))


def _mentions(text: bytes) -> bool:
    """Whether the latest Airflow's safe mode would load a file."""
    text = text.lower()
    return b"airflow" in text and (b"dag" in text or b"asset" in text)


def _is_loaded(path: str, text: bytes | None, version: str | None, safe_mode: bool) -> bool:
    if text is None or not version or version >= "3":
        return True
    nested = "/" in path.partition(".zip/")[2]
    return path.endswith(".py") and not nested and (not safe_mode or b"dag" in text.lower())


def _on_disk(path: str) -> str:
    stem, in_zip, _ = path.partition(".zip/")
    return f"{stem}.zip" if in_zip else path


def _ignored_as_regexp(paths: list[str], folder: str, sources: Sources) -> str | None:
    ignore = IgnoreFiles(folder, sources, "regexp")
    return next((path for path in paths if ignore.hides(_on_disk(path))), None)
