"""A module whose definitions are put off gives what it would give if all were evaluated."""

import pytest

from dagdocs.evaluator import deferred
from dagdocs.evaluator.files import Files
from dagdocs.evaluator.interpreter import evaluate_file
from dagdocs.frameworks.airflow.authoring.library import Airflow
from dagdocs.frameworks.conventions import AIRFLOW
from dagdocs.libraries import Stdlib
from dagdocs.settings import Settings
from dagdocs.sources import WorkTree
from tests.builders import write
from tests.frameworks.airflow.reading import read

ROW = "".join(f"T{n} = Dataset(f's3://{{BUCKET}}/t{n}', extra={{'n': {n}}})\n" for n in range(30))
MODULE = f"import os\nfrom airflow import Dataset\nBUCKET = 'lake'\nFIRST = Dataset('first')\n{ROW}"
MODULES = {
    "plain": MODULE,
    "with a later name": MODULE + "LAST = [FIRST]\nBUCKET = 'other'\n",
    "that uses one": MODULE + "BOTH = [T1, T2]\n",
    "that lists itself": MODULE + "ALL = list(globals())\n",
    "with a refused asset": MODULE.replace("f's3://{BUCKET}/t9'", "''"),
    "with a guess": MODULE.replace("'lake'", "os.getenv('BUCKET', 'lake')"),
}
USES = {
    "by name": "from tables import T3\nop('a', outlets=[T3])",
    "as an attribute": "import tables\nop('a', outlets=[tables.T3, getattr(tables, 'T4')])",
    "by a star": "from tables import *\nop('a', outlets=[T3])",
    "in order": "import tables\nchain(*[op(name) for name in vars(tables) if name.isupper()])",
    "by dir": "import tables\n[op(name) for name in dir(tables) if name.isupper()]",
    "as one object": "import tables\nif os.environ['X']:\n    tables.T3.extra['n'] = 'b'\nop(f'a{tables.T3.extra}')",
    "replaced": "import tables\ntables.T3 = tables.T4\nop('a', outlets=[tables.T3])",
    "in a task": "import tables\ntask(lambda: open(tables.T3.uri), task_id='a')()",
    "absent": "from tables import T30",
}


@pytest.mark.parametrize(
    ("module", "use"), [*(("plain", use) for use in USES), *((module, "in order") for module in list(MODULES)[1:])]
)
def test_the_catalog_is_the_same(tmp_path, monkeypatch, module, use):
    source = "this = DAG('main', schedule=None).__enter__()\n" + USES[use]
    files = {"dags/tables.py": MODULES[module], "requirements.txt": "apache-airflow==2.10.5"}
    lazily = read(tmp_path, source, files)
    deferred._parts.cache_clear()
    monkeypatch.setattr(deferred, "SHORTEST_ROW", 1000)
    assert lazily.dags
    assert lazily == read(tmp_path, source, files)
    deferred._parts.cache_clear()


def test_only_what_is_used_is_made(tmp_path):
    write(tmp_path, {"dags/main.py": "from tables import T3", "dags/tables.py": MODULE})
    settings = Settings(dags=(tmp_path / "dags",), root=tmp_path)
    files = Files(WorkTree.of(settings), settings, "dags", AIRFLOW)
    evaluation = evaluate_file("dags/main.py", files, settings, [Stdlib(), Airflow("2.10", ())])
    (row,) = evaluation.vm.importer.modules["tables"].deferred
    assert list(row.made) == ["T3"]
    assert row.made["T3"].attrs["uri"] == "s3://lake/t3"
