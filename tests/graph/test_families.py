import pytest

from dagdocs.graph import from_dag, svg
from dagdocs.graph.families import family_of
from dagdocs.model import Work
from tests.builders import dag, task


@pytest.mark.parametrize(
    ("family", "operators"),
    {
        "sql": "SQLExecuteQueryOperator PostgresOperator BigQueryInsertJobOperator BigQueryValueCheckOperator "
        "MsSqlOperator CloudSQLExecuteQueryOperator AthenaOperator SparkSqlOperator",
        "python": "PythonOperator PythonVirtualenvOperator @task @task.virtualenv",
        "shell": "BashOperator SSHOperator @task.bash",
        "container": "KubernetesPodOperator GKEStartPodOperator DockerOperator EcsRunTaskOperator @task.docker",
        "transfer": "S3ToRedshiftOperator GCSToBigQueryOperator MySQLToGCSOperator SqlToS3Operator GenericTransfer",
        "dbt": "DbtRunKubernetesOperator DbtCloudRunJobOperator",
        None: "EmptyOperator TriggerDagRunOperator CloudSQLCreateInstanceOperator BigQueryDeleteTableOperator "
        "PubSubCreateTopicOperator CloudSQLExportInstanceOperator",
    }.items(),
)
def test_the_family_of_an_operator(family, operators):
    found = {name: family_of(task("t", operator=name)) for name in operators.split()}
    assert found == dict.fromkeys(operators.split(), family)


def test_a_module_a_function_and_the_work_tell_the_family_too():
    path = "airflow.providers.google.cloud.transfers.x.Copy"
    assert family_of(task("t", operator="Copy", operator_path=path)) == "transfer"
    assert family_of(task("t", operator="Load", operator_bases=("KubernetesPodOperator",))) == "container"
    assert family_of(task("t", operator="task", function="load")) == "python"
    assert family_of(task("t", operator="BashOperator", runs=(Work("dbt", "dbt run"),))) == "dbt"


def test_a_picture_marks_the_families_and_names_those_that_it_has():
    picture = svg(from_dag(dag("d", task("a", operator="BashOperator"), task("b"))))
    assert picture.count('class="dg-icon dg-shell"') == 2
    assert ">shell</text>" in picture
    assert ">SQL</text>" not in picture
