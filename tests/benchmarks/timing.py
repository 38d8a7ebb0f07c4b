"""Times commands, a served site, and pages in a browser."""

import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen


def program(name):
    return str(Path(sys.executable).with_name(name))


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def run(root, name, *arguments):
    return seconds(lambda: subprocess.run([program(name), *arguments], cwd=root, check=True, capture_output=True))


def cold(root, name, *arguments):
    """With the cache on but empty, and no earlier site."""
    for folder in (".dagdocs_cache", "site"):
        shutil.rmtree(root / folder, ignore_errors=True)
    return run(root, name, *arguments)


def with_peak_memory(root, *arguments):
    """Seconds, and the most bytes that the command and its workers held together (Linux only)."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([program("dagdocs"), *arguments], cwd=root, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, _resident(process.pid))
            time.sleep(0.5)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, peak


def _resident(pid):
    """Shared pages count once."""
    try:
        own = Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    except (OSError, IndexError):  # it has just ended
        return 0
    return int(own) * 1024 + sum(map(_resident, children.split()))


def save_to_reload(root, page, edit):
    """From `edit()`, which returns new text for `page`, until `dagdocs serve` shows that text."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [program("dagdocs"), "serve", "dags", "-a", address]
    with subprocess.Popen(command, cwd=root, stderr=subprocess.DEVNULL) as server:
        try:
            _wait_for(f"http://{address}/{page}", "</html>")
            time.sleep(1.5)
            return seconds(lambda: _wait_for(f"http://{address}/{page}", edit()))
        finally:
            server.terminate()


def _wait_for(url, text):
    for _ in range(2000):
        try:
            if text in urlopen(url, timeout=120).read().decode():
                return
        except OSError:
            pass
        time.sleep(0.05)
    raise TimeoutError(url)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def browser_on(site):
    """A Chromium page, and the address of the served folder."""
    from playwright.sync_api import sync_playwright

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=site)) as server, sync_playwright() as driver:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        time.sleep(3)  # Chromium's own start-up goes on for a while, on the same cores
        yield page, f"http://127.0.0.1:{server.server_port}"
        browser.close()
        server.shutdown()
