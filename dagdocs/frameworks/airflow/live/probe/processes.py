"""A process for each file, so that one which hangs, exits or changes a shared module harms no other."""

import contextlib
import glob
import json
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

from .channel import Channel

_GRACE = 10  # seconds past its deadline in which a process may still report
_PR_SET_CHILD_SUBREAPER = 36


class Pool:
    def __init__(self, channel: Channel, scratch: str, size: int, seconds: float) -> None:
        self.channel = channel
        self.scratch = scratch
        self.size = size
        self.seconds = seconds
        self.running: dict[int, tuple[str, float]] = {}
        self.heartbeat = 0.0
        _adopt_orphans()

    def run(self, work: Callable[[str, Callable[[Any], None]], None], files: list[str]) -> None:
        """Call `work(file, finish)` for each file, and send on what it finishes with."""
        waiting = files[::-1]
        while waiting or self.running:
            while waiting and len(self.running) < self.size:
                self._start(work, waiting.pop())
            time.sleep(0.005)
            for pid in list(self.running):
                self._check(pid)
            if time.monotonic() > self.heartbeat + 1:
                self.heartbeat = time.monotonic()
                self.channel.send("busy")

    def close(self) -> None:
        """End the processes that are left, and all that they started."""
        left = list(self.running) or _children()
        while left:
            for pid in left:
                _kill_group(pid)
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)
            left = [pid for pid in _children() if pid not in left]

    def _start(self, work: Callable[[str, Callable[[Any], None]], None], file: str) -> None:
        pid = os.fork()
        if pid:
            self.running[pid] = file, time.monotonic() + self.seconds + _GRACE
            return
        try:
            self._detach()
            work(file, self._finish)
        except BaseException as error:
            self._finish({"fault": type(error).__name__})  # its text might quote a secret
        finally:
            os._exit(1)

    def _detach(self) -> None:
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        self.channel.stream.close()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)

    def _finish(self, result: Any) -> None:
        with open(self._result_file(os.getpid()), "w") as file:
            json.dump(result, file)
        os._exit(0)

    def _check(self, pid: int) -> None:
        file, deadline = self.running[pid]
        ended, status = os.waitpid(pid, os.WNOHANG)
        if not ended and time.monotonic() < deadline:
            return
        _kill_group(pid)
        del self.running[pid]
        try:
            with open(self._result_file(pid)) as report:
                result = json.load(report)
            os.remove(report.name)
        except (OSError, ValueError):
            result = {"errors": [{"message": _fate(status) if ended else too_slow(self.seconds)}]}
        self.channel.send("file", file=file, **result)

    def _result_file(self, pid: int) -> str:
        return os.path.join(self.scratch, f"{pid}.json")


def too_slow(seconds: float) -> str:
    return f"The file did not finish loading within {seconds:g} s (the `timeout` setting), and was stopped."


def _fate(status: int) -> str:
    if os.WIFSIGNALED(status):
        return f"Python crashed, or was killed by signal {os.WTERMSIG(status)}, while it loaded the file."
    return f"The file made Python exit with status {os.WEXITSTATUS(status)} while it was loaded."


def _kill_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)


def _adopt_orphans() -> None:
    """On Linux, a daemon that a DAG file starts then becomes our child, which `close` can find."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _children() -> list[int]:
    children = []
    for path in glob.glob("/proc/[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError), open(path, "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(path.split("/")[2]))
    return children
