"""The evaluator and the libraries' models know of a framework only what `Conventions` tells them."""

import ast
import re
from pathlib import Path

import pytest

import dagdocs
from dagdocs.evaluator.conventions import Conventions
from dagdocs.evaluator.values import Unknown
from tests.evaluator.running import value_of

PACKAGE = Path(dagdocs.__file__).parent
FRAMEWORK = re.compile(r"airflow|prefect|cosmos|dag.?factory|gusty|astronomer|live reader", re.IGNORECASE)
LAYOUT = re.compile(r"(.*/)?(dags|repo|plugins|include)(/.*)?")


@pytest.mark.parametrize("folder", ["evaluator", "libraries"])
def test_no_framework_is_named(folder):
    files = sorted((PACKAGE / folder).rglob("*.py"))
    assert files
    assert [file.name for file in files if FRAMEWORK.search(file.read_text("utf-8"))] == []


def test_no_folder_of_a_deployment_is_named():
    nodes = (node for file in (PACKAGE / "evaluator").glob("*.py") for node in ast.walk(ast.parse(file.read_bytes())))
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    assert [text for text in texts if LAYOUT.fullmatch(text)] == []


OTHER = Conventions(
    installed={"other-core": "other"},
    path_folders=("extensions",),
    homes=("/srv/other",),
    home_variable="OTHER_HOME",
    user_home="~/other",
    folder_name="jobs",
    folder_variable="OTHER_JOBS",
    clone_name="clone",
)
FILES = {"dags/n.txt": "7", "extensions/hook.py": "value = 7"}


@pytest.mark.parametrize(
    "source",
    [
        "from hook import value as result",
        "result = int(open('/srv/other/jobs/n.txt').read())",
        "result = int(open('/srv/other/jobs/clone/dags/n.txt').read())",
        "result = int(open(os.environ['OTHER_HOME'] + '/jobs/n.txt').read())",
        "result = int(open(os.environ['OTHER_JOBS'] + '/n.txt').read())",
        "result = int(open(os.path.expanduser('~/other/jobs/n.txt')).read())",
        "from importlib.util import find_spec\nresult = 7 if find_spec('other') else 0",
    ],
)
def test_a_layout_is_known_through_its_conventions_alone(tmp_path, source):
    source = f"import os\n{source}"
    assert value_of(tmp_path, source, FILES, conventions=OTHER) == 7
    assert isinstance(value_of(tmp_path, source, FILES, conventions=Conventions()), Unknown)
