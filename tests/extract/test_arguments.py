"""Arguments that hold calls into unseen libraries, through the whole static reader."""

import pytest

from tests.frameworks.airflow.reading import read_body

POD = """
    from kubernetes.client import models as k8s
    from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
    from vault import lookup
    KubernetesPodOperator(task_id="pod", env_vars=[{}])
"""


def pod(root, value, **settings):
    return read_body(root, POD.format(value), **settings)[0].tasks[0]


@pytest.mark.parametrize(
    "value", ["k8s.V1EnvVar(name='TABLE', value={})", "k8s.V1EnvVar('TABLE', {})", "lookup({}).result()"]
)
def test_an_edit_inside_an_unseen_call_changes_the_digest(tmp_path, value):
    old, same, new = (pod(tmp_path, value.format(each)).digests for each in ("'a'", '"a"', "'b'"))
    assert old == same != new


def test_an_unseen_object_shows_its_keywords_but_no_secret(tmp_path):
    given = "k8s.V1EnvVar(name='TABLE', value='orders'), k8s.V1EnvVar(name='DB_PASSWORD', value='plum-pie'), "
    given += "k8s.V1EnvVar('DB_PASSWORD', 'plum-tart'), k8s.Login(password='plum-jam')"
    (argument,) = pod(tmp_path, given, show_values=True).arguments
    assert "orders" in argument.value
    assert "plum" not in argument.value


def test_an_operator_carries_its_import_path(tmp_path):
    path = "airflow.providers.cncf.kubernetes.operators.pod.KubernetesPodOperator"
    assert pod(tmp_path, "").operator_path == path


def test_a_hidden_value_has_a_digest_of_its_own(tmp_path):
    def read(command):
        return read_body(tmp_path, f"BashOperator(task_id='t', bash_command={command!r}, cwd='x')")[0].tasks[0]

    one, two = read("first"), read("second")
    assert [argument.value for argument in one.arguments] == [None, None]
    assert one.digests["cwd"] == two.digests["cwd"]
    assert one.digests["bash_command"] != two.digests["bash_command"]


def test_the_bases_of_an_operator_leave_out_what_all_have(tmp_path):
    assert pod(tmp_path, "").operator_bases == ("BaseOperator",)
