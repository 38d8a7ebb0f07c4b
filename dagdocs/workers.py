"""Runs a function over items in worker processes, each item under a deadline and a memory cap."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, MutableSequence, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from msgspec import Struct

from dagdocs.errors import UserError

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]  # called with the number done and the total

MEMORY = 1536 * 2**20  # bytes that a worker may add to what it starts with
_STACK = 64 * 2**20
_BATCH = 16
_BATCH_SECONDS = 0.2  # after this long a batch starts no further item, so its timeout serves as the item's
_PR_SET_PDEATHSIG = 1


class Failure(Struct, frozen=True):
    """Stands in the place of a result."""

    kind: Literal["timeout", "memory", "crash", "error"]
    detail: str = ""  # for an error: its type and place. Its message may quote the user's data, and is left out.


def run(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    deadline: float,
    workers: int | None = None,
    progress: Progress | None = None,
) -> list[Result | Failure]:
    """`function(item)` for each item, in order."""
    results = []
    with closing(Work(function, items, deadline=deadline, workers=workers)) as work:
        for index in range(len(items)):
            results.append(work.result(index))
            if progress:
                progress(work.done, len(items))
    return results


class Work(Generic[Item, Result]):
    """`function(item)` for each item, begun at once. `close` ends the workers, whether or not they are done.

    The function and the items are inherited where workers are forked, and pickled once for each worker elsewhere.
    """

    def __init__(
        self, function: Callable[[Item], Result], items: Sequence[Item], *, deadline: float, workers: int | None = None
    ) -> None:
        self._results: dict[int, Result | Failure] = {}
        self.done = 0
        self._broken: BaseException | None = None
        self._changed = threading.Condition()
        self._timeout = deadline + _BATCH_SECONDS
        self._count = min(workers or _cores(), len(items))
        if not items:
            return
        import multiprocessing

        import pebble

        pebble.CONSTS.sleep_unit = 0.01  # how long closing a pool takes
        chosen = multiprocessing.get_start_method(allow_none=True)
        context: Any = multiprocessing.get_context(chosen or ("fork" if sys.platform == "linux" else "spawn"))
        self._running = context.RawArray("b", len(items))
        assignment = function, items, self._running
        self._pool: Any = pebble.ProcessPool(self._count, initializer=_start, initargs=assignment, context=context)
        try:
            self._schedule(range(len(items)))
        except BaseException:
            self.close()
            raise

    def result(self, index: int) -> Result | Failure:
        """Wait for the result of `items[index]`, which is given only once. A `UserError` in a worker is raised here."""
        with self._changed:
            self._changed.wait_for(lambda: index in self._results or self._broken)
        if index in self._results:
            return self._results.pop(index)
        if isinstance(self._broken, UserError):
            raise self._broken
        raise UserError(
            "The worker processes stopped unexpectedly. "
            'A script that calls dagdocs must do so under `if __name__ == "__main__":`.'
        ) from self._broken

    def close(self) -> None:
        if self._count:
            self._pool.stop()
            self._pool.join()

    def _schedule(self, indexes: Sequence[int]) -> None:
        size = max(1, min(_BATCH, len(indexes) // (self._count * 4)))
        for start in range(0, len(indexes), size):
            batch = indexes[start : start + size]
            future = self._pool.schedule(_work, (batch,), timeout=self._timeout)
            future.add_done_callback(partial(self._settle, batch))

    def _settle(self, batch: Sequence[int], future: "Future[list[Any]]") -> None:
        """Keep what a batch gave and schedule the rest. If its worker was lost, only the item at hand fails."""
        error = future.exception()
        if error is None:
            outcomes = dict(zip(batch, future.result(), strict=False))
        elif isinstance(error, UserError | RuntimeError):  # the latter when the pool is broken
            outcomes, self._broken = {}, self._broken or error
        else:
            culprit = next((index for index in batch if self._running[index]), batch[0])
            outcomes = {culprit: Failure("timeout" if isinstance(error, TimeoutError) else "crash")}
        try:
            self._schedule([index for index in batch if index not in outcomes and not self._broken])
        except RuntimeError as closed:
            self._broken = closed
        with self._changed:
            self._results.update(outcomes)
            self.done += len(outcomes)
            self._changed.notify_all()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


# What follows runs in the workers.

_assignment: tuple[Callable[[Any], Any], Sequence[Any], MutableSequence[int]]


def _start(function: Callable[[Any], Any], items: Sequence[Any], running: MutableSequence[int]) -> None:
    global _assignment
    _assignment = function, items, running
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a Python handler would wait for a long call in C to return
    _end_with_parent()
    gc.freeze()  # collecting inherited objects would copy every page that they lie on
    gc.set_threshold(50_000)
    if sys.platform != "win32":
        os.environ["TZ"] = "UTC"
        time.tzset()
        _set_limits()


def _end_with_parent() -> None:
    import ctypes
    import multiprocessing

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
    if sys.platform == "linux":  # unlike the thread, this also ends a long call in C
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _set_limits() -> None:
    import resource

    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_STACK: _STACK}
    with suppress(OSError), open("/proc/self/statm") as sizes:  # only Linux enforces a cap on memory
        limits[resource.RLIMIT_AS] = int(sizes.read().split()[0]) * resource.getpagesize() + MEMORY
    for kind, limit in limits.items():
        with suppress(ValueError, OSError):  # the hard limit is lower
            resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))


def _work(batch: Sequence[int]) -> list[Any]:
    function, items, running = _assignment
    results = []
    end = time.monotonic() + _BATCH_SECONDS
    for index in batch:
        running[index] = True
        results.append(attempt(function, items[index]))
        running[index] = False
        if time.monotonic() > end:
            break
    return results


def attempt(function: Callable[[Item], Result], item: Item) -> Result | Failure:
    try:
        return function(item)
    except UserError:
        raise
    except MemoryError:
        pass
    except Exception as error:
        import traceback

        frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
        return Failure("error", f"{type(error).__name__} at {os.path.basename(frame.f_code.co_filename)}:{line}")
    gc.collect()
    return Failure("memory")
