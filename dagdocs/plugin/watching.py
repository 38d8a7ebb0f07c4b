"""Tells MkDocs to rebuild when something that the last build read has changed.

MkDocs watches whole folders, named once. The paths that DAGs read change with every edit, and may lie beside the cache.
"""

import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

from dagdocs.sources import UNLISTED

_LEAST_PAUSE = 0.1  # seconds


class Watcher:
    def __init__(self) -> None:
        self._states: dict[str, object] = {}
        self._stopped = Event()
        self._folder = TemporaryDirectory(prefix="dagdocs-watch-")
        self._signal = Path(self._folder.name, "changed")

    def follow(self, paths: Iterable[Path], since: float) -> None:
        """Watch these paths, which need not exist, in place of the last ones. They were read from the time `since`."""
        known = self._states
        self._states = {path: known[path] if path in known else _state(path, since) for path in map(str, paths)}

    def start(self) -> str:
        """Begin, and give the folder in which a file changes whenever a rebuild is due."""
        Thread(target=self._poll, daemon=True).start()
        return self._folder.name

    def stop(self) -> None:
        self._stopped.set()
        self._folder.cleanup()

    def _poll(self) -> None:
        pause = 0.5  # MkDocs has yet to start watching
        while not self._stopped.wait(pause):
            started, states = time.thread_time(), self._states
            changed = {path: now for path, before in states.items() if (now := _state(path)) != before}
            if changed:
                states.update(changed)
                with suppress(OSError):  # stopped meanwhile
                    self._signal.write_text(str(time.time_ns()))
            pause = max(_LEAST_PAUSE, 20 * (time.thread_time() - started))


def _state(path: str, since: float | None = None) -> object:
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return {name for name in os.listdir(path) if name not in UNLISTED and not name.startswith(".")}
    except (OSError, ValueError):
        return None
    if since and since < status.st_mtime <= time.time():
        return "saved while it was being read"
    return status.st_mtime_ns, status.st_size, status.st_ino
