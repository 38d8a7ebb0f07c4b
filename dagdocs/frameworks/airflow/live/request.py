"""What the probe is told, packed with its modules into one script for a Python that has nothing of ours installed."""

import base64
import json
import posixpath
import secrets
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from types import ModuleType
from typing import Any

from dagdocs.errors import UserError
from dagdocs.frameworks.airflow.live.probe.checkout import content_hash
from dagdocs.settings import Settings
from dagdocs.sources import Sources, WorkTree

_SECONDS_TO_START_AIRFLOW = 120
_LARGEST_COPY = 200 * 2**20
_LOADER = """
import sys
if sys.version_info < (3, 6):
    sys.exit("This is Python %d.%d." % sys.version_info[:2])
sys.dont_write_bytecode = True
sys.path[:] = [path for path in sys.path if path]  # a folder `airflow` in the working directory is not Airflow
import ast, json, types
package = sys.modules["dagdocs_probe"] = types.ModuleType("dagdocs_probe")
package.__path__ = []
modules, request = json.loads(PAYLOAD)
for name, source in modules:
    module = sys.modules["dagdocs_probe." + name] = types.ModuleType("dagdocs_probe." + name)
    module.__package__ = "dagdocs_probe"
    tree = ast.parse(source)
    for node in ast.walk(tree):  # an older Python would evaluate annotations, and fail on `list[str]`
        if isinstance(node, (ast.arg, ast.FunctionDef)):
            node.annotation = node.returns = None
    exec(compile(tree, "<probe %s>" % name, "exec"), module.__dict__)
    setattr(package, name, module)
module.main(request)
"""


def request_for(settings: Settings, sources: Sources) -> dict[str, Any]:
    on_disk = isinstance(sources, WorkTree)
    checkout = sources if on_disk else WorkTree.of(settings)
    dags = [path for path in map(settings.relative, settings.dags) if sources.kind(path)]
    variables = {
        f"AIRFLOW_VAR_{name.upper()}": value if isinstance(value, str) else json.dumps(value, default=str)
        for name, value in settings.variables.items()
    }
    return {
        "marker": f"dagdocs-{secrets.token_hex(8)}",
        "name": sources.name,
        "load": True,
        "dags": dags,
        "folders": [_folder(path, settings, checkout) for path in settings.dags if path.exists()],
        "paths": [{"path": settings.relative(path), "places": _places(path, settings)} for path in settings.paths],
        "files": None if on_disk else _copy(sources, dags, settings),
        "env": {name: value for name, value in (variables | settings.env).items() if "=" not in name},
        "timeout": settings.timeout,
        "patience": int(settings.timeout) + _SECONDS_TO_START_AIRFLOW,
        "workers": settings.workers,
    }


def _folder(folder: Path, settings: Settings, checkout: Sources) -> dict[str, Any]:
    path = settings.relative(folder)
    hashes = {
        file.removeprefix(path).removeprefix("/"): content_hash(checkout.read(file) or b"")
        for file in _files(checkout, path)
        if file.endswith((".py", ".zip"))
    }
    return {"path": path, "places": _places(folder, settings), "hashes": hashes}


def _places(path: Path, settings: Settings) -> list[str]:
    """Where the other side may have this path: under each mount that covers it, or just where it is."""
    mounted = [
        posixpath.join(deployed, *path.relative_to(local).parts)
        for deployed, local in settings.mounts.items()
        if path.is_relative_to(local)
    ]
    return [*mounted, str(path)]


def _copy(sources: Sources, dags: list[str], settings: Settings) -> dict[str, str]:
    """A git revision lies on no disk, so its DAG folders, their neighbours and the import roots go with the probe."""
    roots = [*map(posixpath.dirname, dags), *map(settings.relative, settings.paths)]
    copy, size = {}, 0
    for file in dict.fromkeys(file for root in roots for file in _files(sources, root)):
        content = sources.read(file) or b""
        size += len(content)
        if size > _LARGEST_COPY:
            raise UserError(
                f"The base revision has over {_LARGEST_COPY >> 20} MB in and beside its DAG folders, too much to send "
                "to the live reader. Compare with a manifest saved by `dagdocs scan --json --live`, or without `live`."
            )
        copy[file] = base64.b64encode(content).decode()
    return copy


def _files(sources: Sources, root: str) -> Iterator[str]:
    """Without hidden entries and virtual environments. A listing that keeps recurring is a loop of links."""
    pending: list[tuple[str, list[tuple[str, ...]]]] = [(root, [])]
    while pending:
        path, above = pending.pop()
        if sources.kind(path) == "file":
            yield path
        elif (names := sources.names(path)) and "pyvenv.cfg" not in names and above.count(names) < 2:
            wanted = [name for name in names if name == ".airflowignore" or not name.startswith(".")]
            pending += [(posixpath.join(path, name), [*above, names]) for name in reversed(wanted)]


def pack(package: ModuleType, request: dict[str, Any]) -> bytes:
    """A script, all ASCII, that calls `main(request)` in the last of the package's `MODULES`."""
    folder = files(package)
    modules = [(name, (folder / f"{name}.py").read_text("utf-8")) for name in package.MODULES]
    return f"PAYLOAD = {json.dumps([modules, request])!r}{_LOADER}".encode()
