"""Loads one file into the DagBag, in a process of its own."""

import contextlib
import io
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any

from .definitions import definitions
from .dump import export_dag
from .processes import too_slow
from .watch import Watch, is_own, stack

_FRAME = re.compile(r'^  File "(.+)", line (\d+).*\n(?:(?:    |  \[Previous line).*\n)*', re.MULTILINE)


class _Output(io.TextIOWrapper):
    """Discards what is printed, which may be secret, and remembers that there was something."""

    used = False

    def write(self, text: str) -> int:
        self.used = self.used or is_own(sys._getframe(1).f_code.co_filename)  # Airflow 3 logs here too
        return len(text)


def load(bag: Any, watch: Watch, seconds: float, file: str, finish: Callable[[Any], None]) -> None:
    output = sys.stdout = _Output(open(os.devnull, "wb"), "utf-8")  # noqa: SIM115

    def report(errors: list[dict[str, Any]]) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        dags = [dict(export_dag(dag, watch), loaded=True, file=dag.fileloc) for dag in bag.dags.values()]
        refused = _refused(bag, watch) if errors else []
        found = {"dags": dags + refused, "errors": errors, "variables": sorted(watch.variables), "printed": output.used}
        finish(watch.secrets.hide(dict(found, definitions=definitions())))

    signal.signal(signal.SIGALRM, lambda _, frame: report([{"message": too_slow(seconds), "stack": stack(frame, bag)}]))
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        bag.process_file(file, safe_mode=False)
        errors = sorted(bag.import_errors.items())
    except BaseException:  # Airflow 2 lets SystemExit through
        errors = [(file, traceback.format_exc())]
    report([dict(_error(text), file=name) for name, text in errors])


def _refused(bag: Any, watch: Watch) -> list[dict[str, Any]]:
    """The DAGs that were being built when the file failed, as far as they got."""
    found = {}
    for dag in watch.dags:
        with contextlib.suppress(Exception):  # its constructor may have been what failed
            if dag.dag_id not in bag.dags:
                found[dag.dag_id] = dict(export_dag(dag, watch), loaded=False)
    return list(found.values())


def _error(text: str) -> dict[str, Any]:
    """The exception of a traceback and its places, without the lines of source."""
    last = text.rpartition("Traceback (most recent call last):\n")[2]
    frames = list(_FRAME.finditer(last))
    message = last[frames[-1].end() :] if frames else last
    places = [(frame.group(1), int(frame.group(2))) for frame in reversed(frames)]
    raised_in = places[0][0] if places else ""
    return {
        "message": message.strip(),
        "stack": [place for place in places if is_own(place[0])],
        "from_airflow": not places or ("/airflow/" in raised_in and not is_own(raised_in)),
    }
