"""`re`. One match can run for ever without taking a step of the evaluator, so each has a timer."""

import re
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from dagdocs.evaluator.gate import allow, exception_type, pure
from dagdocs.evaluator.limits import Limit
from dagdocs.evaluator.objects import Native
from dagdocs.stdlib.kit import exports

MAX_MATCH_SECONDS = 2.0  # of processor time
_SEARCHES = ("findall", "finditer", "fullmatch", "match", "search", "split", "sub", "subn")


def _stop(*_: object) -> NoReturn:
    raise Limit(f"a regular expression runs for more than {MAX_MATCH_SECONDS:g} seconds")


def timed(function: Callable[..., Any]) -> Callable[..., Any]:
    """Where there are no timers, the worker's deadline does the same job."""

    def run(*args: Any, **kwargs: Any) -> Any:
        if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
            return function(*args, **kwargs)
        signal.signal(signal.SIGVTALRM, _stop)
        outer = signal.setitimer(signal.ITIMER_VIRTUAL, MAX_MATCH_SECONDS)
        try:
            result = function(*args, **kwargs)
            return iter(list(result)) if isinstance(result, Iterator) else result
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, *outer)

    return run


def _searches(owner: object, binds: bool) -> dict[str, Native]:
    return {name: pure(timed(getattr(owner, name)), name, binds=binds) for name in _SEARCHES}


MEMBERS = exports(
    "re",
    _searches(re, binds=False)
    | {name: int(flag) for name, flag in re.RegexFlag.__members__.items() if name != "DEBUG"},
    compile=pure(re.compile),
    escape=pure(re.escape),
    error=exception_type(re.error),
    Pattern=allow(re.Pattern, "flags groups pattern", make=None, **_searches(re.Pattern, binds=True)),
    Match=allow(re.Match, "*", make=None),
)
