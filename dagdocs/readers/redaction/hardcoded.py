"""The `hardcoded-secret` findings. They say where a secret stands and never what it is."""

from collections.abc import Iterator, Mapping
from functools import cache

from dagdocs.model import Argument, Catalog, Finding, Place
from dagdocs.readers.redaction import python, text
from dagdocs.readers.redaction.judging import Suspicion, judge, key_suspicion
from dagdocs.readers.redaction.text import Secret
from dagdocs.sources import Sources

_REMEDY = "Keep it in a connection or a secrets backend, and replace it: it stays in the repository's history."


class Search:
    """Searches the files that readings opened, each content once."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._found: dict[tuple[str, str], list[Secret]] = {}

    def secrets(self, files: Mapping[str, str]) -> dict[str, list[Secret]]:
        """The secrets in each of the files, which are given with the digests of their content."""
        for file in files.items():
            if file not in self._found:
                finder = python.find if file[0].lower().endswith(".py") else text.find
                self._found[file] = sorted(finder(self._text(file[0])))
        return {file[0]: self._found[file] for file in files.items()}

    def findings(self, file: str, catalog: Catalog, secrets: dict[str, list[Secret]]) -> Iterator[Finding]:
        """One for each line of the DAG file that holds a secret, and for each one that reaches an argument."""
        read = cache(self._text)
        only = catalog.dags[0].id if len(catalog.dags) == 1 else None
        own = [secret for secret in secrets.get(file, ()) if secret.suspicion is Suspicion.CERTAIN]
        line, counted, reported = 1, 0, 0
        for secret in own:
            line += read(file).count("\n", counted, secret.start)
            counted = secret.start
            if line != reported:
                yield _finding(file, reported := line, only, f"A secret is written in the source: {secret.what}.")
        seen = {secret.value for secret in own}
        paths = sorted(secrets, key=lambda path: (path != file, not secrets[path], path))
        for dag, task, argument, value in _in_arguments(catalog, secrets):
            if value in seen:
                continue
            seen.add(value)
            # A value that no file holds came from the settings.
            if path := next((path for path in paths if value in read(path)), None):
                place = Place(path, read(path).count("\n", 0, read(path).index(value)) + 1)
                message = f"A secret that is written in the repository reaches the argument `{argument.name}`."
                if path == file:
                    yield _finding(file, place.line, dag[0], message, task)
                else:
                    yield _finding(file, dag[1], dag[0], message, task, place)

    def _text(self, path: str) -> str:
        return (
            (self._sources.read(path) or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
        )


def _finding(
    file: str, line: int, dag: str | None, message: str, task: str | None = None, cause: Place | None = None
) -> Finding:
    return Finding("hardcoded-secret", "error", file, line, dag, message, task, cause, _REMEDY)


def in_argument(argument: Argument) -> list[Secret]:
    if not isinstance(value := argument.value, str):
        return []
    whole = judge(argument.name, value) if key_suspicion(argument.name) else Suspicion.NONE
    return [*text.find(value), *([Secret(0, len(value), value, whole, "")] if whole else [])]


def _in_arguments(
    catalog: Catalog, secrets: dict[str, list[Secret]]
) -> Iterator[tuple[tuple[str, int], str | None, Argument, str]]:
    written = sorted({s.value for found in secrets.values() for s in found if s.suspicion is Suspicion.CERTAIN})
    done: set[Argument] = set()
    for dag in catalog.dags:
        holders = [(None, dag.line, dag.arguments + dag.parameters)]
        for task, line, arguments in holders + [
            (task.id, task.place.line if task.place and task.place.file == dag.file else dag.line, task.arguments)
            for task in dag.tasks
        ]:
            for argument in arguments:
                if argument not in done and isinstance(argument.value, str):
                    done.add(argument)
                    values = [secret.value for secret in in_argument(argument) if secret.suspicion is Suspicion.CERTAIN]
                    for value in values + [value for value in written if value in argument.value]:
                        yield (dag.id, line), task, argument, value
