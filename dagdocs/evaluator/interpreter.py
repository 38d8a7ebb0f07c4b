"""Evaluates one file, again if need be: to see whether an error rests on a guess, or to read on past it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from dataclasses import dataclass

from dagdocs.evaluator import exceptions, functions, loops, patterns  # noqa: F401  (they register their nodes)
from dagdocs.evaluator.files import Files
from dagdocs.evaluator.gate import HostType, is_raised
from dagdocs.evaluator.imports import Importer
from dagdocs.evaluator.inputs import Inputs
from dagdocs.evaluator.limits import HOST_RECURSION, MAX_STEPS, Limit
from dagdocs.evaluator.machine import CallSite, Library, Machine, Raised
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import Cause
from dagdocs.model import is_installed
from dagdocs.settings import Settings

MAX_RETRIES = 30


# Takes the guesses not to follow, whether to be lenient, and how many steps it may take.
Attempt = Callable[[Set[Hashable], bool, int], "Evaluation"]


@dataclass
class Evaluation:
    vm: Machine
    module: Module
    attempt: Attempt
    error: Raised | None = None  # certain to stop the file from loading
    limited: bool = False  # a budget ran out
    steps: int = 0  # how many it took

    def without(self, guesses: Set[Hashable], steps: int = MAX_STEPS) -> Evaluation:
        """The same file, evaluated without following these guesses either."""
        return self.attempt(self.vm.inputs.distrusted | guesses, True, steps)


def evaluate_file(
    file: str,
    files: Files,
    settings: Settings,
    libraries: Sequence[Library],
    importer: type[Importer] = Importer,
    machine: type[Machine] = Machine,
) -> Evaluation:
    """`libraries` serve every attempt, so they keep their state in the machine."""

    def attempt(distrusted: Set[Hashable], lenient: bool, steps: int) -> Evaluation:
        vm = machine(file, files, Inputs(settings, distrusted), importer(files, settings, file), libraries)
        vm.lenient, vm.steps = lenient, steps
        for library in vm.libraries:
            library.start(vm)
        return _run(Evaluation(vm, vm.importer.main, attempt))

    sys.setrecursionlimit(max(sys.getrecursionlimit(), HOST_RECURSION))
    result = _past_guessed_errors(attempt(frozenset(), False, MAX_STEPS))
    if (error := result.error) is None:
        return result
    uncertainty = error.uncertainty or _uncertainty(result.vm, error)
    rest = result.without(frozenset())
    rest.error = None if uncertainty else error
    if uncertainty:
        rest.vm.doubts.insert(0, (error.site, uncertainty))
    return rest


def _uncertainty(vm: Machine, error: Raised) -> Cause | None:
    """Why a deployment might not raise an error: it may have a file that was looked for, or run what was skipped."""
    if is_installed(error.site.place.file) and not _breaks_a_rule(vm, error):
        reason = f"an installed package seems to raise `{exceptions.instance_of(vm, error).name}`"
        return Cause(reason, error.site.place, kind="mistake")
    if _is_in_the_text(error):
        return None
    return vm.files.absent_before(error.site.place) or (vm.doubts[0][1] if vm.doubts else None)


def _breaks_a_rule(vm: Machine, error: Raised) -> bool:
    """Whether the framework refuses the graph itself, as for two tasks with one id."""
    cls = exceptions.instance_of(vm, error).cls
    return isinstance(cls, HostType) and hasattr(cls.host, "rule")


def _is_in_the_text(error: Raised) -> bool:
    """Whether the source alone causes an error. Others may come from code that was skipped."""
    return any(is_raised(error, kind) for kind in (NameError, SyntaxError, ImportError))


def _run(result: Evaluation) -> Evaluation:
    vm, budget = result.vm, result.vm.steps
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
    result.steps = budget - vm.steps
    return result


def _past_guessed_errors(result: Evaluation) -> Evaluation:
    """After an error, try again without some of the guesses: an error that rests on one is not certain.

    Code such as `os.getenv("BUCKET", "")` followed by `raise` if it is empty uses its default as a sentinel for
    "unset", and a deployment sets the value. After any other guess, the file may well fail to load.
    """
    retries = iter(range(MAX_RETRIES))
    risks: list[tuple[CallSite, Cause]] = []
    while (error := result.error) and not is_raised(error, SyntaxError):
        vm = result.vm
        for suspects, _ in zip(_suspects(vm), retries, strict=False):
            retry = result.attempt(vm.inputs.distrusted | set(suspects), False, MAX_STEPS)
            if _gets_further(retry, result):
                if not set(suspects).issubset(vm.inputs.with_empty_default()):
                    risks.append((error.site, vm.guesses[suspects[0]].cause))
                result = retry
                break
        else:
            break
    result.vm.load_risks += risks
    return result


def _gets_further(retry: Evaluation, first: Evaluation) -> bool:
    if retry.error is None or first.error is None or retry.error.site.place != first.error.site.place:
        return True
    # One helper may check many values on the same line. Reading a new value is progress too.
    return bool(retry.vm.inputs.defaulted.keys() - first.vm.inputs.defaulted.keys())


def _suspects(vm: Machine) -> Iterator[Sequence[Hashable]]:
    """Groups of guesses that may have led to an error, in the order in which they are worth trying.

    The default that was read last before the error is the likeliest. Then come those that are None or empty, singly
    and together, then the latest other guesses, and at last all at once.
    """
    latest = list(vm.inputs.defaulted)[-1:]
    empty = [name for name in reversed(vm.inputs.with_empty_default()) if name not in latest]
    yield from ([name] for name in latest + empty[:3])
    if len(empty) > 3:
        yield empty
    others = [key for key in reversed(vm.guesses) if key not in latest + empty]
    yield from ([key] for key in others[:3])
    if len(vm.guesses) > 1:
        yield list(reversed(vm.guesses))
