"""Packs a package's modules and a request into one script, for a Python that has nothing of ours installed."""

import json
from importlib.resources import files
from types import ModuleType
from typing import Any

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


def pack(package: ModuleType, request: dict[str, Any]) -> bytes:
    """A script, all ASCII, that calls `main(request)` in the last of the package's `MODULES`."""
    folder = files(package)
    modules = [(name, (folder / f"{name}.py").read_text("utf-8")) for name in package.MODULES]
    return f"PAYLOAD = {json.dumps([modules, request])!r}{_LOADER}".encode()
