"""What Prefect's tasks are seen to do when their code is evaluated."""

from dagdocs.model import Link
from tests.extract.data.tasks import flow
from tests.frameworks.prefect.flows import only, read


def test_prefect_1(tmp_path):
    source = """
        import pandas
        from prefect import Flow, Parameter, Task, task
        from prefect.tasks.prefect import create_flow_run
        @task
        def extract(table, schema): return pandas.read_sql(f"select * from {schema}.{table}", None)
        class Load(Task):
            def run(self, frame, table):
                frame.to_sql(table)
                create_flow_run.run(flow_name="next")
        with Flow("main") as main:
            Load()(extract("orders", Parameter("schema", default="raw")), "mart")
    """
    tasks = {task.name: task for task in only(read(tmp_path, source)).tasks}
    assert (flow(tasks["extract"]), flow(tasks["Load"])) == ("raw.orders >", "> mart")
    assert tasks["Load"].links == (Link("triggers", "next"),)


def test_prefect_3(tmp_path):
    source = """
        import pandas
        from prefect import flow, task, unmapped
        from prefect.deployments import run_deployment
        from prefect.variables import Variable
        @task
        def extract(day): return pandas.read_parquet(f"s3://{Variable.get('bucket')}/in/{day}")
        @task
        def load(table, frame, *more):
            frame.to_sql(table)
            run_deployment("next/daily")
        @flow
        def main(day):
            load.map(["a", "b"], unmapped(extract(day)))
    """
    extract, load = only(read(tmp_path, source)).tasks
    assert (flow(extract), extract.variables) == ("s3://{var.bucket}/in/{day} >", ("bucket",))
    assert (flow(load), load.links) == ("> a? b?", (Link("triggers", "next", awaited=True),))


def test_prefect_1_lists_that_an_unseen_call_is_taken_for_no_task(tmp_path):
    source = """
        import corp
        from prefect import Flow, task
        with Flow("main") as main:
            task(lambda rows: rows)(corp.extract("orders"))
    """
    assert only(read(tmp_path, source)).assumptions == ("The functions of `corp` are taken not to be tasks.",)
