"""A limit for host code that can run for ever without taking a step of the evaluator."""

import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from dagdocs.evaluator.limits import Limit

MAX_CALL_SECONDS = 2.0  # of processor time


def _stop(*_: object) -> NoReturn:
    raise Limit(f"one regular expression, template or calculation runs for more than {MAX_CALL_SECONDS:g} seconds")


def timed(function: Callable[..., Any]) -> Callable[..., Any]:
    """Where there are no timers, the worker's deadline does the same job."""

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
