"""A flow that the scanned folder only deploys is listed, or a finding says why it is not."""

import pytest

from tests.frameworks.prefect.flows import drawn, only, read

FLOWS = "from prefect import flow, task\n@task\ndef load(): pass\n@flow\ndef nightly(): load()\n"
SCRIPT = "from corp.flows import nightly\nif __name__ == '__main__':\n    nightly.serve(name='n', cron='0 3 * * *')\n"
FROM_SOURCE = "from prefect import flow\nflow.from_source('https://example.com/x', '{}:nightly').deploy('n')"


@pytest.mark.parametrize(
    ("files", "reason", "remedy"),
    [
        ({"flows/main.py": SCRIPT}, "`corp.flows.nightly.serve` is not in the repository", "`packages`"),
        ({"flows/main.py": SCRIPT.replace(".serve", ".with_options().deploy")}, "is not in the", "`packages`"),
        ({"flows/main.py": SCRIPT, "corp/flows.py": FLOWS}, "`corp/flows.py`, which is not scanned", "`dags`"),
        ({"flows/main.py": FROM_SOURCE.format("far/f.py")}, "entry point is not found", "repository"),
        ({"flows/main.py": FROM_SOURCE.format("far/f.py"), "far/f.py": FLOWS}, "which is not scanned", "`dags`"),
    ],
)
def test_a_finding_says_why_it_is_not_listed(tmp_path, files, reason, remedy):
    catalog = read(tmp_path, files)
    [finding] = catalog.findings
    assert (catalog.dags, finding.rule, finding.file) == ((), "unresolved", "flows/main.py")
    assert reason in finding.message
    assert remedy in finding.remedy


def test_an_installed_flow_is_listed_under_its_script(tmp_path):
    files = {"flows/main.py": SCRIPT, "env/corp/__init__.py": "", "env/corp/flows.py": FLOWS}
    catalog = read(tmp_path, files, packages="env")
    dag = only(catalog)
    assert (dag.id, dag.file, dag.cron, drawn(dag)) == ("nightly", "flows/main.py", "0 3 * * *", ["load"])
    assert catalog.findings == ()


@pytest.mark.parametrize("script", [SCRIPT, FROM_SOURCE.format("flows/corp/flows.py")])
def test_a_flow_that_is_scanned_is_listed_once(tmp_path, script):
    catalog = read(tmp_path, {"flows/main.py": script, "flows/corp/flows.py": FLOWS})
    assert (only(catalog).file, catalog.findings) == ("flows/corp/flows.py", ())


def test_the_remedy_works_through_the_cache(tmp_path):
    files = {"flows/main.py": SCRIPT, "corp/flows.py": FLOWS}
    assert len(read(tmp_path, files, cache=True).findings) == 1
    catalog = read(tmp_path, files, cache=True, dags=["flows", "corp"])
    assert (only(catalog).file, catalog.findings) == ("corp/flows.py", ())


def test_another_librarys_serve_is_no_flow(tmp_path):
    source = FLOWS + "import waitress, uvicorn\nwaitress.serve(None)\nuvicorn.Server().serve()"
    assert read(tmp_path, source).findings == ()
