"""Which files may define flows, for which generation of Prefect, and which other files deploy those flows."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from dagdocs.evaluator.files import ancestors
from dagdocs.frameworks import Job
from dagdocs.frameworks.prefect.import_graph import ImportGraph, folders_around
from dagdocs.settings.schema import Narrowed, Settings
from dagdocs.sources import Sources, read_bytes

# The imports that only one generation offers.
_ONLY_IN = {
    "prefect3": re.compile(
        r"prefect\.(flows?|get_run_logger|serve|deploy|allow_failure|assets|blocks|deployments|futures|runtime|states"
        r"|task_runners|cache_policies|variables)\b"
    ),
    "prefect1": re.compile(
        r"prefect\.(Parameter|Client|case|apply_map|flatten|resource_manager|core|backend|environments|executors"
        r"|run_configs|storage|triggers|engine\.(signals|state)|schedules\.(clocks|\w+Schedule)|tasks\.[a-z_]+\.\w+)\b"
    ),
}
_DEFINITIONS = {
    "prefect3": re.compile(rb"^[ \t]*@(?:\w+\.)?flow\b|\bprefect\.flow\(", re.MULTILINE),
    "prefect1": re.compile(rb"^[ \t]*with [\w.]*Flow\(|= *(?:prefect\.)?Flow\(|^class \w+\((?:\w+\.)?Flow\)", re.M),
}
_MAKERS = {"prefect.flow", "prefect.flows.flow", "prefect.Flow", "prefect.core.Flow", "prefect.core.flow.Flow"}
_AIRFLOW = re.compile(rb"^(?:from|import) airflow\b", re.MULTILINE)
_ACTS = re.compile(rb"^(?:\xef\xbb\xbf)?(?!(?:def|class|from|import|async)\b)\w[^\n#]*[(:]", re.MULTILINE)
_DEPLOYS = re.compile(rb"\.(?:a?serve|a?deploy|a?to_deployment|build_from_flow)\(|\.schedule *=[^=]")
# A script that deploys a package's flow need not import Prefect.
_ONLY_DEPLOYS = re.compile(rb"\.(?:serve|deploy)\([^)]{0,500}\b(?:cron|interval|rrule|schedules?|work_pool_name) *=")
# `prefect deploy --prefect-file` takes any, but not a copy that was put aside.
_PROJECT_FILE = re.compile(
    r"(?!(?:.*[._-])?(?i:old|bak|bkp|backup|copy|orig|example|sample|template)\d*[._-])"
    r"(?:[\w.-]*[._-])?prefect[\w.-]*\.ya?ml"
)
_ENTRYPOINT = re.compile(rb"(?<![\w./\\-])([\w./\\-]+\.py):\w|entrypoint[:= \"']+(?![\w.]+\.py:)([\w.]+)[.:]\w+")


def find(folder: str, files: Sequence[str], sources: Sources, settings: Settings) -> list[Job]:
    """The jobs of every generation of Prefect."""
    return _Survey(folder, sources, settings).jobs(files)


def defines_flows(text: bytes) -> bool:
    """Whether a file's own text shows a flow."""
    return any(pattern.search(text) for pattern in _DEFINITIONS.values())


class _Survey:
    def __init__(self, folder: str, sources: Sources, settings: Settings) -> None:
        self.folder = folder
        self.sources = sources
        self.around = ancestors(folder)
        declared = map(settings.relative, settings.stubs + settings.paths)
        self.graph = ImportGraph(sources, [*declared, *(posixpath.join(place, "src") for place in self.around)])
        self._without_prefect: set[str] = set()
        places = set(
            map(settings.relative, settings.dags + (settings.other_dags if isinstance(settings, Narrowed) else ()))
        )
        self._scanned = tuple(sorted(place for place in places if not is_within(place, places - {place})))

    def jobs(self, files: Sequence[str]) -> list[Job]:
        found = {file: name for file in files if file.endswith(".py") and (name := self._framework(file))}
        if not found:
            return []
        deployers: dict[str, list[str]] = defaultdict(list)
        for other in sorted({*files, *self._nearby(found)}):
            for file in dict.fromkeys([*self._deployed_by(other), *self._moved_from(other, found)]):
                deployers[file] += [other] if other != file else []
        return [
            Job(file, self.folder, name, related=tuple(deployers[file]), scanned=self._scanned)
            for file, name in found.items()
        ]

    def _framework(self, file: str) -> str | None:
        text = self.graph.text(file)
        if b"prefect" not in text and _AIRFLOW.search(text):
            return None
        if not (b"flow" in text.lower() or any(map(self._offers_flows, self.graph.imports(file)))):
            return None
        name = self._generation(file) or ("prefect3" if _ONLY_DEPLOYS.search(text) else None)
        return name if name == "prefect3" or _ACTS.search(text) else None  # a Prefect 1 flow takes a statement

    def _offers_flows(self, file: str) -> bool:
        return defines_flows(self.graph.text(file)) or not _MAKERS.isdisjoint(self.graph.names(file))

    def _generation(self, file: str) -> str | None:
        """That of the nearest file that shows one, among this file and all that it imports."""
        pending, seen = [file], {file}
        for each in pending:
            if name := self._shown_by(each):
                return name
            further = [f for f in self.graph.imports(each) if f not in seen and f not in self._without_prefect]
            seen.update(further)
            pending += further
        self._without_prefect |= seen
        return None

    def _shown_by(self, file: str) -> str | None:
        text = self.graph.text(file)
        names = [name for name in self.graph.names(file) if name.partition(".")[0] == "prefect"]
        if not names:
            return None
        by_import = (name for name, pattern in _ONLY_IN.items() if any(map(pattern.match, names)))
        by_use = (name for name, pattern in _DEFINITIONS.items() if pattern.search(text))
        calls_flow = "prefect.Flow" in names or b"prefect.Flow(" in text
        return next(by_import, None) or next(by_use, None) or ("prefect1" if calls_flow else None)

    def _nearby(self, flow_files: dict[str, str]) -> Iterator[str]:
        """The files beside and above the flows. They may lie outside the folder, or beside a file named alone."""
        for place in {place for file in flow_files for place in folders_around(file)}:
            yield from (posixpath.join(place, name) for name in self.sources.names(place) or ())

    def _deployed_by(self, file: str) -> Iterator[str]:
        """The files to whose flows this one may give a schedule."""
        if file.endswith(".py") and _DEPLOYS.search(self.graph.text(file)):
            for imported in self.graph.imports(file):
                yield imported
                yield from self.graph.imports(imported) if imported.endswith("__init__.py") else ()
        elif not _PROJECT_FILE.fullmatch(posixpath.basename(file)):
            return
        for path, module in _ENTRYPOINT.findall(self.graph.text(file)):
            yield from entry_files(file, path.decode() or module.decode().replace(".", "/") + ".py")

    def _moved_from(self, file: str, flow_files: Iterable[str]) -> Iterator[str]:
        """The files with the functions that a project file looks for in files that are not there."""
        if _PROJECT_FILE.fullmatch(posixpath.basename(file)):
            for path, name in re.findall(rb"(?<![\w./-])([\w./-]+\.py):(\w+)", self.graph.text(file)):
                if not any(map(self.sources.kind, entry_files(file, path.decode()))):
                    yield from (each for each in flow_files if b"def %b(" % name in self.graph.text(each))


def is_within(path: str, folders: Iterable[str]) -> bool:
    return any(not folder or f"{path}/".startswith(f"{folder}/") for folder in folders)


def working_folder(job: Job, sources: Sources) -> str:
    """A deployed flow runs in the folder from which its entry point's path starts."""
    for project in (file for file in job.related if not file.endswith(".py")):
        for path, _ in _ENTRYPOINT.findall(read_bytes(sources, project)):
            entry = posixpath.normpath(path.decode().replace("\\", "/"))
            for place in folders_around(project):
                if posixpath.join(place, entry) == job.file:
                    return place
    return ""


def entry_files(file: str, path: str) -> list[str]:
    """What an entry point's path may mean, when `file` names it. Prefect starts from the working directory."""
    path = path.replace("\\", "/")
    return [
        posixpath.normpath(posixpath.join(place, src, path)) for place in folders_around(file) for src in ("", "src")
    ]
