"""The probe from start to end."""

import contextlib
import functools
import os
import signal
import sys
import tempfile
from typing import Any

from . import checkout, deployment
from .channel import Channel, Refusal
from .loading import load
from .processes import Pool
from .watch import Watch


def main(request: dict[str, Any]) -> None:
    channel = Channel(request["marker"])
    channel.send("started")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("Airflow did not start in time"))
    signal.alarm(request["patience"])  # in a container, dagdocs may have no way to stop this process
    with tempfile.TemporaryDirectory(prefix="dagdocs-") as scratch:
        pool = Pool(channel, scratch, request["workers"] or min(os.cpu_count() or 1, 4), request["timeout"])
        try:
            with contextlib.closing(pool):
                _read(request, channel, pool, scratch)
        except Refusal as refusal:
            channel.send("refused", message=str(refusal))
            return
    channel.send("done")


def _read(request: dict[str, Any], channel: Channel, pool: Pool, scratch: str) -> None:
    places = {folder["path"]: checkout.locate(folder) for folder in request["folders"]}
    copy = os.path.join(scratch, "checkout", request["name"])
    if request["files"] is None:
        read, paths = places, _import_roots(request["paths"], places)
    else:
        checkout.unpack(request["files"], copy)
        read = {path: checkout.inside(copy, path) for path in request["dags"]}
        paths = [checkout.inside(copy, root["path"]) for root in request["paths"]]
    folders = [place if os.path.isdir(place) else os.path.dirname(place) for place in read.values()]
    parents = [os.path.dirname(folder) for folder in folders]
    paths = folders + paths + [os.path.join(parent, "plugins") for parent in parents] + parents
    # A copy goes first, or PYTHONPATH would lead to the modules of the mounted checkout.
    sys.path[:] = sys.path + paths if request["files"] is None else paths + sys.path
    deployment.configure(request, scratch, folders[0])
    bag = deployment.start(scratch)
    channel.send("airflow", version=deployment.version())
    if not request["load"]:
        return
    try:
        files = sorted({file for place in read.values() for file in deployment.dag_files(bag, place)})
    except Exception as error:
        raise Refusal(f"Airflow cannot list the DAG files: {error}") from None
    deployment.warm_up(files)
    watch = Watch()
    watch.install()
    signal.alarm(0)
    channel.send("found", places=places, read=read)
    pool.run(functools.partial(load, bag, watch, request["timeout"]), files)


def _import_roots(roots: list[dict[str, Any]], places: dict[str, str]) -> list[str]:
    """Each lies where the settings say, or else as it does in the checkout, seen from a DAG folder."""
    found = []
    for root in roots:
        beside = [
            os.path.join(place, os.path.relpath(root["path"] or ".", path or ".")) for path, place in places.items()
        ]
        found += [os.path.normpath(place) for place in beside + root["places"] if os.path.isdir(place)][:1]
    return found
