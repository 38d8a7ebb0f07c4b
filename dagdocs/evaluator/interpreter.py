"""Evaluates one file, again if need be: to try a default as a sentinel, or to read on past an error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass

from dagdocs.evaluator import exceptions, functions, loops, patterns  # noqa: F401  (they register their nodes)
from dagdocs.evaluator.files import Files
from dagdocs.evaluator.gate import is_raised
from dagdocs.evaluator.imports import Importer
from dagdocs.evaluator.inputs import Inputs
from dagdocs.evaluator.limits import HOST_RECURSION, Limit
from dagdocs.evaluator.machine import Library, Machine, Raised
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import Cause, same
from dagdocs.settings import Settings

MAX_RETRIES = 30
MAX_CHECK_LINES = 6  # from the test whether a file exists to the `raise` that follows from it


@dataclass
class Evaluation:
    vm: Machine
    module: Module
    error: Raised | None = None  # certain to stop the file from loading
    limited: bool = False  # a budget ran out


def evaluate_file(
    file: str,
    files: Files,
    settings: Settings,
    libraries: Sequence[Library],
    importer: type[Importer] = Importer,
    machine: type[Machine] = Machine,
) -> Evaluation:
    """`libraries` serve every attempt, so they keep their state in the machine."""

    def attempt(distrusted: Set[str], lenient: bool = False) -> Evaluation:
        vm = machine(file, files, Inputs(settings, distrusted), importer(files, settings, file), libraries)
        vm.lenient = lenient
        for library in vm.libraries:
            library.start(vm)
        return _run(vm)

    sys.setrecursionlimit(max(sys.getrecursionlimit(), HOST_RECURSION))
    result, distrusted = _without_sentinels(attempt)
    if (error := result.error) is None:
        return result
    uncertainty = error.uncertainty or _uncertainty(result.vm, error)
    rest = attempt(distrusted, lenient=True)
    rest.error = None if uncertainty else error
    if uncertainty:
        rest.vm.doubts.insert(0, (error.site, uncertainty))
    return rest


def _uncertainty(vm: Machine, error: Raised) -> Cause | None:
    """Why a deployment might not raise an error: it may have a file that was looked for, or run what was skipped."""
    if _is_in_the_text(error):
        return None
    absent, place = vm.files.last_absent, error.site.place
    if absent and absent.place.file == place.file and 0 <= place.line - absent.place.line <= MAX_CHECK_LINES:
        return absent
    return vm.doubts[0][1] if vm.doubts else None


def _is_in_the_text(error: Raised) -> bool:
    """Whether the source alone causes an error. Others may come from a default, or from code that was skipped."""
    return any(is_raised(error, kind) for kind in (NameError, SyntaxError, ImportError))


def _run(vm: Machine) -> Evaluation:
    result = Evaluation(vm, vm.importer.main)
    try:
        vm.importer.load(vm, result.module)
    except Raised as error:
        result.error = error
    except (Limit, RecursionError, MemoryError) as limit:
        site = vm.stopped_at or vm.site
        reason = str(limit) if isinstance(limit, Limit) else "it nests too deeply, or needs too much memory"
        cause = Cause(
            f"reading stopped because {reason}", site.place, "Do less work while the file is imported.", kind="limit"
        )
        vm.doubts.insert(0, (site, cause))
        result.limited = True
    return result


def _without_sentinels(attempt: Callable[[Set[str]], Evaluation]) -> tuple[Evaluation, Set[str]]:
    """Evaluate, and after an error try again with some defaults unknown. Also gives the settings that were so treated.

    Code such as `os.getenv("BUCKET", "")` followed by `raise` if it is empty uses its default as a sentinel for
    "unset". A deployment sets the value, so the error is not certain.
    """
    distrusted: Set[str] = frozenset()
    result, retries = attempt(distrusted), iter(range(MAX_RETRIES))
    while (error := result.error) and not _is_in_the_text(error):
        for candidates, _ in zip(_sentinel_candidates(result.vm.inputs), retries, strict=False):
            retry = attempt(distrusted | candidates)
            if _gets_further(retry, result):
                result, distrusted = retry, distrusted | candidates
                break
        else:
            break
    return result, distrusted


def _gets_further(retry: Evaluation, first: Evaluation) -> bool:
    if retry.error is None or first.error is None or retry.error.site.place != first.error.site.place:
        return True
    # One helper may check many values on the same line. Reading a new value is progress too.
    return bool(retry.vm.inputs.defaulted.keys() - first.vm.inputs.defaulted.keys())


def _sentinel_candidates(inputs: Inputs) -> Iterator[Set[str]]:
    """Sets of settings whose default may only stand for "unset", in the order in which they are worth trying.

    The default that was read last before the error is the likeliest. Then come those that are None or empty, singly
    and together, and at last all defaults at once.
    """
    latest_first = list(inputs.defaulted)[::-1]
    empty = [name for name in latest_first[1:] if any(same(inputs.defaulted[name], blank) for blank in (None, ""))]
    yield from ({name} for name in latest_first[:1] + empty[:3])
    if len(empty) > 3:
        yield set(empty)
    if len(latest_first) > 1:
        yield set(latest_first)
