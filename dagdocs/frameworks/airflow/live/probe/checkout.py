"""Finds the checkout's DAG folders on this side. A place counts only if it holds the very same Python files."""

import base64
import configparser
import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from typing import Any

from .channel import Refusal

_USUAL_PLACES = ("/opt/airflow/dags", "/usr/local/airflow/dags", "/home/airflow/gcs/dags")


def locate(folder: dict[str, Any]) -> str:
    """`folder` has its `path` in the checkout, the places that the settings suggest, and its files' hashes."""
    nearest = None
    for place in _candidates(folder):
        if not os.path.exists(place):
            continue
        different = [name for name, wanted in folder["hashes"].items() if _hash(inside(place, name)) != wanted]
        if not different:
            return os.path.abspath(place)
        if nearest is None and any(os.path.isfile(inside(place, name)) for name in folder["hashes"]):
            nearest = place, different[0]
    if nearest:
        raise Refusal(
            f"`{inside(*nearest)}` on its side is missing or differs from the checkout's file. "
            f"Mount the checkout's `{folder['path']}` there, or rebuild the image."
        )
    raise Refusal(
        f"it cannot see `{folder['path'] or '.'}`. Mount the folder, as with `docker run -v`. If it is mounted, "
        f"say where with the `mounts` setting, such as `/opt/airflow/dags: {folder['path'] or '.'}`."
    )


def inside(folder: str, name: str) -> str:
    return os.path.join(folder, name) if name else folder


def unpack(files: dict[str, str], root: str) -> None:
    for name, content in files.items():
        path = os.path.join(root, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(base64.b64decode(content))


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def config_file() -> str:
    return os.path.expanduser(os.environ.get("AIRFLOW_CONFIG") or os.path.join(_home(), "airflow.cfg"))


def configured(section: str, key: str) -> str | None:
    """One of Airflow's settings, before Airflow is imported."""
    config = configparser.RawConfigParser()
    with contextlib.suppress(configparser.Error, UnicodeError):
        config.read(config_file())
    return os.environ.get(f"AIRFLOW__{section}__{key}".upper()) or config.get(section, key, fallback=None)


def _home() -> str:
    return os.path.expanduser(os.environ.get("AIRFLOW_HOME") or "~/airflow")


def _hash(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return content_hash(file.read())
    except OSError:
        return None


def _candidates(folder: dict[str, Any]) -> Iterator[str]:
    yield from folder["places"]
    parts = folder["path"].split("/")
    for base in [
        *filter(None, [configured("core", "dags_folder")]),
        _home(),
        os.getcwd(),
        *_USUAL_PLACES,
        *_mount_points(),
    ]:
        for start in range(len(parts) + 1):
            yield os.path.join(base, *parts[start:])


def _mount_points() -> list[str]:
    try:
        with open("/proc/self/mountinfo", encoding="utf-8", errors="surrogateescape") as table:
            points = [line.split()[4] for line in table]
    except OSError:
        return []
    points = [re.sub(r"\\(\d{3})", lambda escape: chr(int(escape.group(1), 8)), point) for point in points]
    return [point for point in points if not point.startswith(("/proc", "/sys", "/dev"))]
