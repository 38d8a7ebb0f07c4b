"""Code that loads, and then fails or does not do what it says when it runs."""

from collections.abc import Iterator

from dagdocs.lineage import walks
from dagdocs.lint.definition import Problem, examples, reported, rule
from dagdocs.lint.repository import Repository
from dagdocs.model import Dag

callable_mismatch = reported(
    "callable-mismatch",
    "warning",
    """A task's function, or a callback, does not fit the arguments that Airflow gives it.

    A task's function gets `op_args`, `op_kwargs` and the names of the context, and the task fails if a parameter is
    left over. It also fails if a parameter that is passed by position has a name from the context, such as `params`.
    A mistyped key of `op_kwargs` is dropped in silence. A sensor, a branch and a short circuit need a function that
    returns something.

    A callback gets the context as its only argument. If it does not take that, it raises and alerts nobody.
    """,
    **examples("""
    - def tell_team():
    + def tell_team(context):
          print("failed")

      with DAG("sales"):
          EmptyOperator(task_id="load", on_failure_callback=tell_team)
    """),
)

failing_code = reported(
    "failing-code",
    "warning",
    """A task's code has a line that fails whenever it is reached.

    Airflow does not run a task's function when it loads the file, so it cannot notice

    - a name that is neither defined nor imported, which is also looked for in Prefect's tasks and flows;
    - an import, inside the function, of a name that the module does not have;
    - `default_var` given to the `Variable.get` of `airflow.sdk`, or `default` to that of `airflow.models`;
    - on Airflow 3, a use of Airflow's own database, as through `DagRun.find` or `create_session`.
    """,
    **examples("""
      with DAG("sales"):

          @task
          def load():
    -         print(Variable.get("region", default_var="eu"))
    +         print(Variable.get("region", default="eu"))

          load()
    """),
)


@rule(
    "xcom-not-upstream",
    **examples("""
      with DAG("sales"):
          count = BashOperator(task_id="count", bash_command="wc -l orders.csv")
    -     report = BashOperator(
    +     count >> BashOperator(
              task_id="report",
              bash_command="echo {{ ti.xcom_pull(task_ids='count') }}",
          )
    """),
)
def xcom_not_upstream(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A task pulls an XCom from a task that does not run before it.

    `xcom_pull` makes no dependency, and returns `None` if the value is not there yet. On Airflow 3, a pull without
    `task_ids` looks only at the task that pulls, where Airflow 2 looked at all.
    """
    pulled = {id for task in dag.tasks for id in task.pulls}
    if not pulled:
        return
    bits = {task.id: 1 << index for index, task in enumerate(dag.tasks) if task.id in pulled}
    before = _ancestors(dag, bits)
    for task in dag.tasks:
        for id in task.pulls:
            if id in bits and id != task.id and not before[task.id] & bits[id]:
                message = f"`{task.id}` pulls an XCom from `{id}`, which is not upstream of it."
                yield Problem(message, task, f"Make it wait for `{id}`.", topic=f"{id} in {(task.place or dag).file}")


def _ancestors(dag: Dag, bits: dict[str, int]) -> dict[str, int]:
    """For each task, the set of those upstream of it, as the sum of their `bits`."""
    parents = walks.reverse(walks.children(dag))
    found = dict.fromkeys(parents, 0)
    for id in walks.in_order(parents):
        for parent in parents[id]:
            found[id] |= found[parent] | bits.get(parent, 0)
    return found


ignored_setting = reported(
    "ignored-setting",
    "warning",
    """A setting has no effect where it stands.

    `default_args` only go to operators, and each drops the keys that it does not take. So a DAG's own setting does
    nothing there, such as `schedule`, `catchup` or `max_active_runs`, and neither does a mistyped key.
    `email_on_failure` does nothing without `email`.
    """,
    **examples("""
    - with DAG("sales", default_args={"max_active_runs": 1}):
    + with DAG("sales", max_active_runs=1):
          EmptyOperator(task_id="load")
    """),
)

missing_comma = reported(
    "missing-comma",
    "warning",
    """Two items of a task's list are joined, because the comma between them is missing.

    Python joins string literals that follow each other. The rule reports it where a command's option, or an email
    address, runs into its neighbour.
    """,
    **examples("""
      with DAG("sales"):
          PythonOperator(
              task_id="load",
              python_callable=print,
              op_args=[
    -             "--table=orders"
    +             "--table=orders",
                  "--format=csv",
              ],
          )
    """),
)

lost_dependency = reported(
    "lost-dependency",
    "warning",
    """The code states a dependency that Airflow does not make.

    `a >> b` stands for `b`, so in `start >> [a >> b]` nothing links `start` to `a`. And linking a group links the
    tasks that it has at that moment, so those that are added later wait for nothing.
    """,
    **examples("""
      with DAG("sales"):
          start, clean, load = [
              EmptyOperator(task_id=name) for name in ["start", "clean", "load"]
          ]
    -     start >> [clean >> load]
    +     start >> clean >> load
    """),
)

never_scheduled = reported(
    "never-scheduled",
    "warning",
    """A task is in no DAG, or a DAG is not where Airflow looks for it.

    A task belongs to a DAG through `dag=`, a `with` block, or a dependency on one of its tasks. Airflow finds a DAG in
    the file's global variables or, since 2.4, through its `with` block. A loop that assigns each DAG to the same
    variable keeps only the last.
    """,
    **examples("""
      sales = DAG("sales")
      EmptyOperator(task_id="load", dag=sales)
    - EmptyOperator(task_id="prune")
    + EmptyOperator(task_id="prune", dag=sales)
    """),
)

broken_operator = reported(
    "broken-operator",
    "warning",
    """One of the repository's operator classes makes its tasks fail.

    The rule reports a class that

    - lacks the method that does its work, or whose `execute` does not take `context` by that name;
    - is a sensor whose `poke` returns nothing;
    - lists a name in `template_fields` that is not one of its attributes, or has a plain text as `template_ext`;
    - sets `self.task_id` again, and so loses the prefix of its group.
    """,
    **examples("""
      from airflow.sdk import BaseOperator

      class Ship(BaseOperator):
    -     template_fields = ("target_key",)
    +     template_fields = ("target",)
          target = "out/{{ run_id }}"

          def execute(self, context):
              print(self.target)

      with DAG("sales"):
          Ship(task_id="ship")
    """),
)

import_not_on_path = reported(
    "import-not-on-path",
    "warning",
    """A module is imported from a folder that Airflow does not search.

    Airflow searches the DAG folder, and `plugins` and `config` beside it. It does not search the folder of the file
    that imports, nor a `plugins` folder inside the DAG folder. dagdocs finds such a module all the same, so that it
    can draw the graph.

    If your deployment does add the folder, list it under `paths`. The rule is also silent if the code adds it to
    `sys.path`, or if a Dockerfile or the like puts it on `PYTHONPATH`.
    """,
    **examples("""
    - from commands import LOAD  # dags/plugins/commands.py
    + from plugins.commands import LOAD

      with DAG("sales"):
          BashOperator(task_id="load", bash_command=LOAD)
    """),
)

unawaited_future = reported(
    "unawaited-future",
    "warning",
    """A Prefect 3 flow ends without waiting for a task that it has submitted.

    `submit` and `map` return at once. When the flow ends, Prefect 3 cancels what has not started, and the flow counts
    as completed whatever becomes of the rest. Prefect 2 waited, so the rule needs a pin of Prefect 3, or an import that
    only it has.
    """,
    **examples("""
      from prefect import flow, task

      @task
      def upload(photo):
          print(photo)

      @flow
      def album():
    -     upload.map(["a.png", "b.png"])
    +     upload.map(["a.png", "b.png"]).result()
    """),
)

broken_deployment = reported(
    "broken-deployment",
    "warning",
    """A Prefect deployment does not fit its flow.

    Its entry point in `prefect.yaml` names a function that the file lacks, or a file from which the flow has moved.
    Or it passes a parameter that the flow does not take, or has a schedule and leaves out one that the flow requires.
    """,
    **examples("""
      from prefect import flow

      @flow
      def sales(region):
          print(region)

      if __name__ == "__main__":
    -     sales.serve("nightly", cron="0 2 * * *")
    +     sales.serve("nightly", cron="0 2 * * *", parameters={"region": "eu"})
    """),
)
