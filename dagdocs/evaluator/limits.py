"""The budgets of one file's evaluation, each set well above what real repositories need."""

import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

MAX_STEPS = 3_000_000  # statements, loop turns and items handed to library calls
MAX_DEPTH = 500  # nested calls
MAX_UNCERTAIN_TURNS = 3  # of a loop that only an unknown can end
MAX_ITEMS = 2_000_000  # in one container or range
MAX_TEXT = 50_000_000  # characters in one string
MAX_BITS = 100_000  # in one integer
MAX_CALL_SECONDS = 2.0  # of processor time, in one call of host code
HOST_RECURSION = 20_000


class Limit(BaseException):
    """A budget is spent. Evaluated code cannot catch this."""


def check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise Limit(f"it makes a value of more than {limit:,} {unit}")


def _stop(*_: object) -> NoReturn:
    raise Limit(f"one regular expression, template or calculation runs for more than {MAX_CALL_SECONDS:g} seconds")


def timed(function: Callable[..., Any]) -> Callable[..., Any]:
    """Limit host code that can run for ever without taking a step. Without timers, the worker's deadline does."""

    def run(*args: Any, **kwargs: Any) -> Any:
        if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
            return function(*args, **kwargs)
        signal.signal(signal.SIGVTALRM, _stop)
        outer = signal.setitimer(signal.ITIMER_VIRTUAL, MAX_CALL_SECONDS)
        try:
            result = function(*args, **kwargs)
            return iter(list(result)) if isinstance(result, Iterator) else result
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, *outer)

    return run
