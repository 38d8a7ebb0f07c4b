import pytest

from tests.frameworks.prefect.flows import only, read

HEAD = "import os\nfrom prefect import flow, task\n@task\ndef a(key=None): pass\n"


@pytest.mark.parametrize(
    "helper",
    [
        'def key():\n    if (value := os.getenv("KEY", None)) is None:\n        raise ValueError\n    return value',
        'KEY = os.getenv("KEY", "")\ndef key():\n    assert KEY\n    return KEY',
    ],
)
@pytest.mark.parametrize("body", ["a(key())", "if refresh: a(key())"])
def test_a_helper_that_raises_on_an_unset_value_takes_no_task_away(tmp_path, helper, body):
    catalog = read(tmp_path, f"{HEAD}{helper}\n@flow\ndef main(refresh):\n    {body}\n")
    assert ([task.name for task in only(catalog).tasks], catalog.findings) == (["a"], ())


@pytest.mark.parametrize(
    "source",
    [
        f'{HEAD}@flow\ndef main():\n    if os.getenv("STAGE", "dev") == "prod":\n        a()\n',
        "import os\nfrom prefect import Flow, task\n@task\ndef a(): pass\n"
        'with Flow("main") as flow:\n    if os.getenv("STAGE", "dev") == "prod":\n        a()\n',
    ],
    ids=["Prefect 3", "Prefect 1"],
)
def test_a_default_that_decides_a_task_is_reported(tmp_path, source):
    catalog = read(tmp_path, source)
    assert (only(catalog).status, only(catalog).tasks) == ("complete", ())
    assert [(each.rule, each.dag, each.setting) for each in catalog.findings] == [("unresolved", "main", "env.STAGE")]


def test_a_default_that_feeds_a_task_is_not_reported(tmp_path):
    assert read(tmp_path, f'{HEAD}@flow\ndef main():\n    a(os.getenv("STAGE", "dev"))\n').findings == ()
