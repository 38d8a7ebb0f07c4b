from dagdocs import readers
from dagdocs.settings import discover
from tests.builders import write

USES_HELPER = "from airflow import DAG\nfrom names import ID\ndag = DAG(ID)"


def test_a_memory_spares_only_the_files_whose_reading_still_holds(tmp_path):
    files = {
        "a.py": USES_HELPER,
        "names.py": "ID = 'old'",
        "b.py": "from airflow import DAG\ndag = DAG('b', tags=['x'])",
    }
    settings, memory = discover([write(tmp_path, files)]), {}
    first = readers.read(settings, memory=memory).catalog
    write(tmp_path, {"names.py": "ID = 'renamed'"})
    second = readers.read(settings, memory=memory).catalog
    assert [dag.id for dag in second.dags] == ["b", "renamed"]
    assert second == readers.read(discover([tmp_path], cache=False)).catalog
    assert second.dags[0].tags is first.dags[0].tags
