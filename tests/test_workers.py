import multiprocessing
import os
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from dagdocs import workers
from dagdocs.errors import UserError
from dagdocs.workers import Failure
from tests.worker_jobs import act

pytestmark = pytest.mark.slow

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the means")


@pytest.fixture(params=["fork", "spawn"])
def start_method(request, monkeypatch):
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda allow_none=False: request.param)


def test_a_bad_item_costs_only_itself(start_method):
    items = [*range(40), "hang", *range(40), "crash", "error", *range(40)]
    seen = []
    results = workers.run(act, items, deadline=1.5, workers=2, progress=lambda *done: seen.append(done))
    assert results[:40] == results[41:81] == results[83:] == list(range(0, 80, 2))
    assert (results[40], results[81]) == (Failure("timeout"), Failure("crash"))
    assert results[82].detail.startswith("KeyError at worker_jobs.py:")
    assert "private" not in results[82].detail
    assert seen[-1] == (123, 123)
    assert not multiprocessing.active_children()


@on_linux
def test_the_deadline_counts_processor_time():
    assert workers.run(act, ["wait"], deadline=0.5) == [None]
    assert workers.run(act, ["wait for ever"], deadline=0.02) == [Failure("timeout")]


def test_forking_beside_a_thread_gives_no_warning(recwarn):
    with ThreadPoolExecutor() as threads:
        assert threads.submit(workers.run, act, [1], deadline=5).result() == [2]
    assert [str(each.message) for each in recwarn] == []


def test_workers_that_die_at_once_do_not_end_the_work():
    *lost, last = workers.run(act, [*["crash at once"] * 20, 1], deadline=0.1, workers=1)
    assert ({type(result) for result in lost}, last) == ({Failure}, 2)


@on_linux
def test_memory_is_capped():
    assert workers.run(act, ["memory", 1], deadline=30, workers=1) == [Failure("memory"), 2]


def test_workers_are_other_processes_in_utc(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    pid, zone = workers.run(act, ["pid", "zone"], deadline=30)
    assert pid != os.getpid()
    assert zone == "+0000"


def test_a_user_error_reaches_the_caller():
    with pytest.raises(UserError, match="mend this"):
        workers.run(act, [1, "refusal"], deadline=30)


def test_closing_ends_unfinished_work():
    with closing(workers.Work(act, [1, "hang"], deadline=600, workers=2)) as work:
        assert work.result(0) == 2
    assert not multiprocessing.active_children()


@on_linux
@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_its_parent(method, stop):
    script = f"""if True:
        import multiprocessing, signal
        from dagdocs import workers
        from tests.worker_jobs import act
        signal.signal(signal.SIGINT, signal.default_int_handler)
        multiprocessing.set_start_method({method!r})
        try:
            workers.run(act, ["announce"], deadline=600)
        except KeyboardInterrupt:
            pass
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[1], **pipes) as parent:
        worker = os.pidfd_open(int(parent.stdout.readline()))
        parent.send_signal(stop)
        ended = select.select([worker], [], [], 30)[0]
        if not ended:
            signal.pidfd_send_signal(worker, signal.SIGKILL)
        os.close(worker)
        assert ended
        assert b"Traceback" not in parent.communicate(timeout=30)[1]
