"""Searches the files that were read for secrets. A `hardcoded-secret` finding says where one stands, never what."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.util import decode_source
from itertools import chain

from dagdocs.model import Argument, Catalog, Dag, Finding, Place, SecretSpan, Task
from dagdocs.redaction import python, text
from dagdocs.redaction.judging import Suspicion, judge, key_suspicion
from dagdocs.redaction.known import Values
from dagdocs.redaction.text import Secret
from dagdocs.sources import Sources, read_bytes, text_of

_REMEDY = "Keep it in a connection or a secrets backend, and replace it: it stays in the repository's history."


class Search:
    """Searches the files that readings opened, each content once."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._found: dict[tuple[str, str], list[Secret]] = {}
        self._names: dict[tuple[str, str], set[str]] = {}

    def secrets(self, files: Mapping[str, str]) -> dict[str, list[Secret]]:
        """The secrets in each of the files, which are given with the digests of their content."""
        for file in files.items():
            if file not in self._found:
                path = file[0]
                found = (
                    python.find(self._text(path), self._tree(path)) if _is_python(path) else text.find(self._text(path))
                )
                self._found[file] = sorted(found)
        return {file[0]: self._found[file] for file in files.items()}

    def spans(self, traced: Values, secrets: dict[str, list[Secret]]) -> tuple[SecretSpan, ...]:
        """Where each of the values is written. `secrets` are those of the files that were read."""
        read = cache(self._text)
        homes = {secret.value: (path, secret.start) for path, found in secrets.items() for secret in found}
        spans = []
        for value, rank in traced.items():
            # One that only an argument gave away may stand in any file, under an innocent name.
            for path, after in [homes[value]] if value in homes else [(path, 0) for path in secrets]:
                if (start := read(path).find(value, after)) >= 0:
                    spans.append(SecretSpan(path, start, start + len(value), rank is Suspicion.CERTAIN))
                    break
        return tuple(spans)

    def values(self, spans: Iterable[SecretSpan]) -> Values:
        """What is written in these places."""
        read = cache(self._text)
        found: Values = {}
        for span in sorted(spans, key=lambda span: span.certain):
            if value := read(span.file)[span.start : span.end]:
                found[value] = Suspicion.CERTAIN if span.certain else Suspicion.LIKELY
        return found

    def names_in_code(self, files: Mapping[str, str]) -> set[str]:
        """The names that the Python files among these use, in lower case."""
        for file in files.items():
            if file not in self._names:
                path = file[0]
                self._names[file] = python.names(self._text(path), self._tree(path)) if _is_python(path) else set()
        return set().union(*(self._names[file] for file in files.items()))

    def spells(self, files: Iterable[str], word: str) -> bool:
        """Whether one of the files has the word, which is in lower case, in its path or its text."""
        return any(word in path.lower() or word in self._text(path).lower() for path in files)

    def findings(self, file: str, catalog: Catalog, secrets: dict[str, list[Secret]]) -> list[Finding]:
        """One for each line of the DAG file that holds a secret, and for each other secret that reaches an argument."""
        only = catalog.dags[0].id if len(catalog.dags) == 1 else None
        found = [*self._written(file, only, secrets.get(file, [])), *self._reaching(file, catalog, secrets)]
        first_by_place: dict[tuple[int, Place | None], Finding] = {}
        for finding in found:
            first_by_place.setdefault((finding.line, finding.cause), finding)
        return list(first_by_place.values())

    def _written(self, file: str, dag: str | None, secrets: list[Secret]) -> Iterator[Finding]:
        source, line, counted = self._text(file), 1, 0
        for secret in secrets:
            line, counted = line + source.count("\n", counted, secret.start), secret.start
            if secret.suspicion is Suspicion.CERTAIN:
                yield _finding(file, line, dag, f"A secret is written in the source: {secret.what}.")

    def _reaching(self, file: str, catalog: Catalog, secrets: dict[str, list[Secret]]) -> Iterator[Finding]:
        read = cache(self._text)
        seen = set(_certain(secrets.get(file, ())))
        paths = sorted(secrets, key=lambda path: (path != file, not secrets[path], path))
        for value, name, dag, task in _uses(catalog, _certain(chain(*secrets.values()))):
            if value in seen:
                continue
            seen.add(value)
            path = next((path for path in paths if value in read(path)), None)
            if path is None:
                continue  # it came from the settings
            cause = Place(path, read(path).count("\n", 0, read(path).index(value)) + 1)
            message = f"A secret that is written in the repository reaches the argument `{name}`."
            task_id = task.id if task else None
            if path == file:
                yield _finding(file, cause.line, dag.id, message, task_id)
            else:
                line = task.place.line if task and task.place and task.place.file == file else dag.line
                yield _finding(file, line, dag.id, message, task_id, cause)

    def _tree(self, path: str) -> ast.Module | None:
        """The evaluator's, if it still has one."""
        from dagdocs.evaluator.syntax import sound_trees  # a run that reads nothing need not import it

        return sound_trees.get(read_bytes(self._sources, path))

    def _text(self, path: str) -> str:
        """The file, decoded as the evaluator does. Otherwise a secret with an accent would not match its copies."""
        content = read_bytes(self._sources, path)
        if _is_python(path):
            with suppress(SyntaxError, UnicodeError, LookupError):
                return decode_source(content)
        return text_of(content)


def _is_python(path: str) -> bool:
    return path.lower().endswith(".py")


def _finding(
    file: str, line: int, dag: str | None, message: str, task: str | None = None, cause: Place | None = None
) -> Finding:
    return Finding("hardcoded-secret", "error", file, line, dag, message, task=task, cause=cause, remedy=_REMEDY)


def passed(catalog: Catalog) -> list[Secret]:
    """The secrets in the values of arguments and parameters."""
    arguments = {argument for dag in catalog.dags for argument in dag.arguments + dag.parameters}
    arguments.update(argument for dag in catalog.dags for task in dag.tasks for argument in task.arguments)
    if not any(text.find("\n".join(sorted(each.value for each in arguments if isinstance(each.value, str))))):
        arguments = {argument for argument in arguments if key_suspicion(argument.name)}
    return [secret for argument in arguments for secret in _in_argument(argument)]


def _in_argument(argument: Argument) -> list[Secret]:
    if not isinstance(value := argument.value, str):
        return []
    whole = judge(argument.name, value) if key_suspicion(argument.name) else Suspicion.NONE
    return [*text.find(value), *([Secret(0, len(value), value, whole, "")] if whole else [])]


def _uses(catalog: Catalog, written: list[str]) -> Iterator[tuple[str, str, Dag, Task | None]]:
    """Each certain secret in an argument, with the argument's name and the first DAG or task that is given it."""
    holders: dict[Argument, tuple[Dag, Task | None]] = {}
    for dag in catalog.dags:
        for argument in dag.arguments + dag.parameters:
            holders.setdefault(argument, (dag, None))
        for task in dag.tasks:
            for argument in task.arguments:
                holders.setdefault(argument, (dag, task))
    for argument, holder in holders.items():
        if isinstance(argument.value, str):
            values = _certain(_in_argument(argument)) + [value for value in written if value in argument.value]
            yield from ((value, argument.name, *holder) for value in values)


def _certain(secrets: Iterable[Secret]) -> list[str]:
    return [secret.value for secret in secrets if secret.suspicion is Suspicion.CERTAIN]
