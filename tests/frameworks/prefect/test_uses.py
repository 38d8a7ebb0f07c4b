"""The blocks, secrets, Variables and files that Prefect's tasks use."""

from tests.frameworks.prefect.flows import only, read

PREFECT_3 = """
    from prefect import flow, task
    from prefect.blocks.system import Secret
    from prefect.variables import Variable
    from prefect_aws import S3Bucket as Bucket
    import yaml

    REGION = "region"

    @task
    def fetch():
        from prefect_snowflake import SnowflakeConnector
        SnowflakeConnector.load("warehouse")
        return Bucket.load("lake"), Variable.get(REGION), yaml.load("no")

    @task
    def query(sql, token): ...

    @flow
    def main():
        fetch()
        query("sql/orders.sql", Secret.load("api").get())
"""
PREFECT_1 = """
    from prefect import Flow, task
    from prefect.backend import get_key_value
    from prefect.client import Secret
    from prefect.tasks.secrets import PrefectSecret

    @task
    def query(sql, token):
        return Secret("warehouse").get(), get_key_value("region")

    with Flow("main") as flow:
        query("sql/orders.sql", PrefectSecret("api"))
"""


def tasks(root, source):
    files = {"flows/main.py": source, "sql/orders.sql": "select 1"}
    return {task.name: task for task in only(read(root, files, show_values=True)).tasks}


def files_of(task):
    return [(each.name, each.template, each.value) for each in task.arguments if each.template]


def test_prefect_3(tmp_path):
    found = tasks(tmp_path, PREFECT_3)
    assert (found["fetch"].connections, found["fetch"].variables) == (("lake", "warehouse"), ("region",))
    assert (found["query"].connections, found["query"].variables) == (("api",), ())
    assert files_of(found["query"]) == [("sql", "sql/orders.sql", "select 1")]


def test_prefect_1(tmp_path):
    query = tasks(tmp_path, PREFECT_1)["query"]
    assert (query.connections, query.variables) == (("api", "warehouse"), ("region",))
    assert files_of(query) == [("sql", "sql/orders.sql", "select 1")]
