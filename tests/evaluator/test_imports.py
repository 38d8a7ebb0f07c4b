import pytest

from dagdocs.evaluator.values import Unknown
from tests.evaluator.running import evaluate, value_of

VALUE = "value = 7\n"
HERE = "import os, sys\nhere = os.path.dirname(__file__)\n"
LAYOUTS = {
    "beside the DAG": ("from helpers import value", {"dags/helpers.py": VALUE}),
    "a package": ("import a.b\nvalue = a.b.value", {"dags/a/__init__.py": "", "dags/a/b.py": VALUE}),
    "a namespace package": ("from a import b as c\nvalue = c.value", {"dags/a/b.py": VALUE}),
    "by a dotted name": ("import pydoc\nvalue = pydoc.locate('a.b.value')", {"dags/a/b.py": VALUE}),
    "by a name that may be missing": ("import pydoc\nvalue = pydoc.locate('a.c') or 7", {"dags/a/b.py": VALUE}),
    "by a name with a colon": ("import pkgutil\nvalue = pkgutil.resolve_name('a.b:value')", {"dags/a/b.py": VALUE}),
    "from the root": ("from dags.a import value", {"dags/a.py": VALUE}),
    "plugins": ("from hooks.a import value", {"plugins/hooks/a.py": VALUE}),
    "include": ("from include.a import value", {"include/a.py": VALUE}),
    "src": ("from company.a import value", {"src/company/a.py": VALUE}),
    "the repository's own name": ("from my_repo.lib.a import value", {"lib/a.py": VALUE}),
    "relative": ("from a.b.c import value", {"dags/a/b/c.py": "from ..d import value", "dags/a/d.py": VALUE}),
    "a star": ("value = 7\nfrom a import *", {"dags/a.py": "__all__ = ['other']\nvalue = other = 1"}),
    "a cycle": (
        "from a import value",
        {"dags/a.py": "base = 7\nfrom b import value", "dags/b.py": "from a import base as value"},
    ),
    "sys.path": (HERE + "sys.path.insert(0, here + '/../x/y')\nfrom a import value", {"x/y/a.py": VALUE}),
    "sys.path with a deployment's folder": (
        HERE + "sys.path += ['/opt/airflow/dags/x']\nfrom a import value",
        {"dags/x/a.py": VALUE},
    ),
    "sys.path with pathlib": (
        HERE + "from pathlib import Path\nsys.path.append(str(Path(here).parent / 'x'))\nfrom a import value",
        {"x/a.py": VALUE},
    ),
    "by name": ("import importlib\nvalue = importlib.import_module('.b', 'a').value", {"dags/a/b.py": VALUE}),
    "by path": (
        HERE + "from importlib import util\nspec = util.spec_from_file_location('m', here + '/x-y/a.py')\n"
        "m = sys.modules['m'] = util.module_from_spec(spec)\nspec.loader.exec_module(m)\nfrom m import value",
        {"dags/x-y/a.py": VALUE},
    ),
    "every module of a package": (
        "import a, importlib, pkgutil\n"
        "value = sum(importlib.import_module(m.name).value for m in pkgutil.walk_packages(a.__path__, 'a.'))",
        {
            "dags/a/__init__.py": "",
            "dags/a/b.py": "value = 3",
            "dags/a/c/__init__.py": "value = 0",
            "dags/a/c/d.py": "value = 4",
        },
    ),
    "a package's data": (
        "from importlib.resources import files\nvalue = int(files('a').joinpath('n.txt').read_text())",
        {"dags/a/__init__.py": "", "dags/a/n.txt": "7"},
    ),
    "the module of a class": (
        "import inspect\nfrom a import A\nvalue = getattr(inspect.getmodule(A), 'value')",
        {"dags/a.py": VALUE + "class A: ..."},
    ),
    "the caller's globals": (
        "import a\na.give()",
        {"dags/a.py": "import inspect\ndef give():\n    inspect.stack()[1].frame.f_globals['value'] = 7"},
    ),
    "its own module": ("import sys\nsetattr(sys.modules[__name__], 'value', 7)", {}),
    "a fallback": (
        "try:\n    from a.gone import value\nexcept ImportError:\n    from a.b import value",
        {"dags/a/b.py": VALUE},
    ),
    "a folder named like the standard library": ("import json\nvalue = json.loads('7')", {"json/loads.py": ""}),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_needs_no_settings(tmp_path, name):
    source, files = LAYOUTS[name]
    assert value_of(tmp_path / "my-repo", source + "\nresult = value", files) == 7


@pytest.mark.parametrize("setting", ["paths", "stubs"])
def test_a_setting_adds_a_folder(tmp_path, setting):
    source, files = "from private.a import value as result", {"x/y/private/a.py": VALUE}
    assert value_of(tmp_path, source, files).cause.setting == "stubs.private"
    assert value_of(tmp_path, source, files, **{setting: (tmp_path / "x/y",)}) == 7


def test_a_mount_maps_a_deployments_folder(tmp_path):
    source, files = "result = open('/mnt/conf/a.txt').read()", {"conf/a.txt": "text"}
    assert value_of(tmp_path, source, files).cause.setting == "mounts./mnt/conf"
    assert value_of(tmp_path, source, files, mounts={"/mnt/conf": tmp_path / "conf"}) == "text"


def test_airflow_home_is_the_checkout(tmp_path):
    source = "import os\nresult = open(os.environ['AIRFLOW_HOME'] + '/include/a.txt').read()"
    assert value_of(tmp_path, source, {"include/a.txt": "text"}) == "text"


def test_a_library_that_cannot_be_seen_is_no_import_error(tmp_path):
    source = "try:\n    from vendor.sdk import Client as result\nexcept ImportError:\n    raise RuntimeError"
    assert isinstance(value_of(tmp_path, source), Unknown)


@pytest.mark.parametrize("source", ["from a.b import other", "import a.gone", "from . import a"])
def test_what_the_repository_certainly_lacks_is_an_import_error(tmp_path, source):
    assert issubclass(evaluate(tmp_path, source, {"dags/a/b.py": VALUE}).error.value, ImportError)


def test_a_module_runs_once_for_each_file(tmp_path):
    files = {"dags/a.py": "seen = []", "dags/b.py": "from a import seen\nseen.append(1)"}
    for _ in range(2):
        assert value_of(tmp_path, "import b, b\nfrom a import seen as result", files) == [1]
