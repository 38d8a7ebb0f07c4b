"""Runs the user's command with a program on its standard input, and collects the frames that come back."""

import contextlib
import json
import os
import queue
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from typing import IO, Any

from dagdocs.errors import UserError

Frame = dict[str, Any]

_TAIL = 600  # bytes of the command's own output that a message may quote
_SECONDS_TO_CLEAN_UP = 3


class Failure(UserError):
    """The command gave no reading."""

    def __init__(self, command: Sequence[str], problem: str) -> None:
        super().__init__(f"The live reader ran `{shlex.join(command)}`, but {problem}")


def exchange(command: Sequence[str], program: bytes, marker: str, patience: dict[str, float]) -> list[Frame]:
    """The frames before `done`. `patience` is the seconds to wait after a frame of each kind, and "" at first."""
    frames: list[Frame] = []
    arrivals: queue.SimpleQueue[Frame | None] = queue.SimpleQueue()
    with tempfile.TemporaryFile() as errors, _running(command, errors) as process:
        chatter = bytearray()
        threading.Thread(target=_feed, args=(process.stdin, program), daemon=True).start()
        threading.Thread(target=_listen, args=(process.stdout, marker, arrivals, chatter), daemon=True).start()
        while True:
            last = frames[-1]["kind"] if frames else ""
            try:
                frame = arrivals.get(timeout=patience[last])
            except queue.Empty:
                raise Failure(command, _silence(last, patience[last])) from None
            if frame is None:
                raise Failure(command, _early_end(process, last, _tail(errors) or chatter))
            if frame["kind"] in ("done", "refused"):
                break
            frames.append(frame)
    if frame["kind"] == "refused":
        raise Failure(command, frame["message"])
    return frames


@contextlib.contextmanager
def _running(command: Sequence[str], errors: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    pipe = subprocess.PIPE
    environment = {"PYTHONHASHSEED": "0", **os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    try:
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=errors, env=environment, start_new_session=True
        )
    except OSError as error:
        problem = "was not found" if isinstance(error, FileNotFoundError) else f"cannot be run ({error.strerror})"
        raise UserError(
            f"The live reader's command `{command[0]}` {problem}. "
            "Set `live` to a command that starts a Python with Airflow, such as `.venv/bin/python`."
        ) from None
    try:
        yield process
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_CLEAN_UP)
    finally:
        _stop(process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ask first: the probe then ends its own children, and `docker run` passes the request on."""
    if not hasattr(os, "killpg"):
        process.kill()
    else:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGTERM)
            deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
            while time.monotonic() < deadline:
                process.poll()
                os.killpg(process.pid, 0)  # raises once the group is empty
                time.sleep(0.02)
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _feed(stream: IO[bytes], program: bytes) -> None:
    with contextlib.suppress(OSError), stream:  # a command that does not read shows itself by not answering
        stream.write(program)


def _listen(stream: IO[bytes], marker: str, arrivals: "queue.SimpleQueue[Frame | None]", chatter: bytearray) -> None:
    prefix = f"{marker} {{".encode()
    try:
        with stream, contextlib.suppress(ValueError):  # a frame that was cut short
            for line in stream:
                if line.startswith(prefix):
                    arrivals.put(json.loads(line[len(marker) :]))
                else:
                    chatter[:] = (chatter + line)[-_TAIL:]
    finally:
        arrivals.put(None)


def _tail(errors: IO[bytes]) -> bytes:
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - _TAIL))
    return errors.read().strip()


def _silence(last: str, seconds: float) -> str:
    if not last:
        return (
            f"no Python answered within {seconds:g} s. The command must start Python and pass standard input to it. "
            "If it has an image to pull, pull that first."
        )
    stage = "Airflow did not start" if last == "started" else "it did not answer"
    return f"{stage} within {seconds:g} s. If it is only slow, raise the `timeout` setting."


def _early_end(process: subprocess.Popen[bytes], last: str, output: bytes | bytearray) -> str:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(_SECONDS_TO_CLEAN_UP)
    ended = f"it ended with status {process.returncode}" if process.returncode else "it ended"
    lines = output.decode(errors="replace").strip().splitlines()
    # Once the probe runs, the output may hold what plugins print, so only its last line is quoted.
    quoted = "".join(f"\n  {line}" for line in lines[-1 if last else -5 :])
    if last:
        return f"{ended} before all the files were read.{quoted}"
    return (
        f"{ended} without running the probe. The command must start Python 3.6 or newer with no script, and pass "
        f"standard input to it: `docker run` and `docker exec` need `-i`, `docker compose exec` needs `-T`.{quoted}"
    )
