"""Runs a function over items in worker processes, each item under a limit of processor time and of memory."""

import gc
import mmap
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, MutableSequence, Sequence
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
# An item that waits uses no processor, so the clock ends it after this many deadlines. Windows has only the clock.
_DEADLINES_BY_CLOCK = 4 if sys.platform == "win32" else 40
_PR_SET_PDEATHSIG = 1
_YOUNG_OBJECTS = 3_000_000  # about 300 MB. An item that makes fewer is not interrupted to collect garbage.
_OBJECTS_IN_CACHE = 20_000
_SMALL_WORKER = 300 * 2**20  # resident bytes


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
    with closing(Work(function, items, deadline=deadline, workers=workers)) as work:
        return list(work.results(progress))


class Work(Generic[Item, Result]):
    """`function(item)` for each item, begun at once. `close` ends the workers, whether or not they are done.

    The function and the items are inherited where workers are forked, and pickled once for each worker elsewhere.
    """

    def __init__(
        self, function: Callable[[Item], Result], items: Sequence[Item], *, deadline: float, workers: int | None = None
    ) -> None:
        self._function, self._items = function, items
        self._deadline, self._timeout = deadline, deadline * _DEADLINES_BY_CLOCK + _BATCH_SECONDS
        self._count = min(workers or _cores(), len(items))
        self._results: dict[int, Result | Failure] = {}
        self._pending = set(range(len(items)))
        self._changed = threading.Condition()
        self._broken: BaseException | None = None
        if items:
            self._open()

    @property
    def done(self) -> int:
        return len(self._items) - len(self._pending)

    def result(self, index: int) -> Result | Failure:
        """Wait for the result of `items[index]`, which is given only once. A `UserError` in a worker is raised here."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: index not in self._pending or self._broken)
            if index not in self._pending:
                return self._results.pop(index)
            if isinstance(self._broken, UserError):
                raise self._broken
            if not any(self._running):
                raise UserError(
                    "The worker processes could not start. "
                    'A script that calls dagdocs must do so under `if __name__ == "__main__":`.'
                ) from self._broken
            self.close()  # pebble gives up when a worker dies before its acknowledgement of the batch was seen
            self._open()

    def results(self, progress: Progress | None = None) -> Iterator[Result | Failure]:
        """Wait for each in turn."""
        for index in range(len(self._items)):
            result = self.result(index)
            if progress:
                progress(self.done, len(self._items))
            yield result

    def close(self) -> None:
        if self._items:
            self._pool.stop()
            self._pool.join()

    def _open(self) -> None:
        import multiprocessing

        import pebble

        pebble.CONSTS.sleep_unit = 0.01  # how long closing a pool takes
        # Python warns of any fork beside a thread, and pebble has some. MkDocs would print that on every rebuild.
        warnings.filterwarnings("ignore", r".* use of fork\(\)", DeprecationWarning)
        chosen = multiprocessing.get_start_method(allow_none=True)
        context: Any = multiprocessing.get_context(chosen or ("fork" if sys.platform == "linux" else "spawn"))
        self._running = context.RawArray("b", len(self._items))
        assignment = self._function, self._items, self._running
        self._pool: Any = pebble.ProcessPool(self._count, initializer=_start, initargs=assignment, context=context)
        self._broken = None
        usual = threading.stack_size(_STACK)  # a lost worker's successor runs on the stack of one of pebble's threads
        try:
            self._schedule(sorted(self._pending))
        except BaseException:
            self.close()
            raise
        finally:
            threading.stack_size(usual)

    def _schedule(self, indexes: Sequence[int]) -> None:
        """The batches start small: a slow item holds up the rest of its batch, so callers put those first."""
        start = 0
        while batch := indexes[start : start + max(1, min(_BATCH, start // (self._count * 4)))]:
            start += len(batch)
            try:
                future = self._pool.schedule(_work, (batch, self._deadline), timeout=self._timeout)
            except RuntimeError as closed:
                self._broken = self._broken or closed
                return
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
            outcomes = {culprit: Failure("timeout" if _is_timeout(error) else "crash")}
        self._schedule([index for index in batch if index not in outcomes and not self._broken])
        with self._changed:
            self._results.update(outcomes)
            self._pending.difference_update(outcomes)
            self._changed.notify_all()


def _is_timeout(error: BaseException) -> bool:
    if sys.platform != "win32" and getattr(error, "exitcode", None) == -signal.SIGPROF:
        return True
    return isinstance(error, TimeoutError)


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
    gc.set_threshold(_YOUNG_OBJECTS)
    if sys.platform != "win32":
        os.environ["TZ"] = "UTC"
        time.tzset()
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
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
    if size := _memory("mapped"):  # only Linux enforces a cap on memory
        limits[resource.RLIMIT_AS] = size + MEMORY
    for kind, limit in limits.items():
        with suppress(ValueError, OSError):  # the hard limit is lower
            resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))


def _memory(kind: Literal["mapped", "resident"]) -> int | None:
    """This process's, in bytes. None except on Linux."""
    with suppress(OSError), open("/proc/self/statm") as pages:
        return int(pages.read().split()[0 if kind == "mapped" else 1]) * mmap.PAGESIZE
    return None


def _clear_garbage() -> None:
    """Collecting is quick only in the processor's cache, so a large item's garbage stays while memory is plentiful."""
    if gc.get_count()[0] > _OBJECTS_IN_CACHE and (size := _memory("resident")) and size < _SMALL_WORKER:
        gc.freeze()
    else:
        gc.collect(0)


def _allow(seconds: float) -> None:
    """Have the system end this process after so much processor time, even inside a call in C. 0 lifts that."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _work(batch: Sequence[int], deadline: float) -> list[Any]:
    function, items, running = _assignment
    results = []
    end = time.monotonic() + _BATCH_SECONDS
    for index in batch:
        running[index] = True
        _allow(deadline)
        results.append(_attempt(function, items[index]))
        _allow(0)
        running[index] = False
        _clear_garbage()
        if time.monotonic() > end:
            break
    return results


# CPython keeps frames in chunks of 16 kB, and maps and unmaps one whenever a recursion crosses its end. One large
# frame at the bottom gets a large chunk, whose rest serves all deeper calls.
_work.__code__ = _work.__code__.replace(co_stacksize=70_000)


def _attempt(function: Callable[[Item], Result], item: Item) -> Result | Failure:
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
