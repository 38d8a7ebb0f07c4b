"""How the tasks of one DAG refer to each other."""

from collections.abc import Iterator

from dagdocs.lint.definition import Problem, examples, rule
from dagdocs.lint.repository import Repository
from dagdocs.model import Dag, has_holes
from dagdocs.phrases import Spelling


@rule(
    "unknown-xcom-task",
    **examples("""
      with DAG("sales"):
          with TaskGroup("eu"):
              count = BashOperator(task_id="count", bash_command="wc -l orders.csv")
          count >> BashOperator(
              task_id="report",
    -         bash_command="echo {{ ti.xcom_pull(task_ids='count') }}",
    +         bash_command="echo {{ ti.xcom_pull(task_ids='eu.count') }}",
          )
    """),
)
def unknown_xcom_task(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A task pulls an XCom from a task that the DAG does not have.

    `xcom_pull` then returns `None` without an error, and a template renders the word "None". It often follows a
    rename, or a move into a task group, whose id becomes part of the task's.
    """
    pulls = [(task, id) for task in dag.tasks for id in task.pulls if not has_holes(id)]
    if not pulls:
        return
    ids = {task.id for task in dag.tasks}
    spelling = Spelling(ids)
    for task, id in pulls:
        if id not in ids and not repository.may_have_task(dag, id):
            yield Problem(f"`{task.id}` pulls an XCom from `{id}`, which is not a task.", task, spelling.hint(id))


@rule(
    "isolated-task",
    "info",
    **examples("""
      with DAG("sales"):
          extract, load, report = [
              EmptyOperator(task_id=name) for name in ["extract", "load", "report"]
          ]
    -     extract >> load
    +     extract >> load >> report
    """),
)
def isolated_task(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A task has no dependencies, while other tasks of its DAG do.

    It starts as soon as the run does, and nothing waits for it. That may be intended, but is often a forgotten `>>`.
    A DAG without any dependencies is taken to be a set of independent jobs.
    """
    connected = {edge.source for edge in dag.edges} | {edge.target for edge in dag.edges}
    if not connected:
        return
    for task in dag.tasks:
        if task.id not in connected and task.kind != "parameter":
            yield Problem(f"`{task.id}` has no upstream or downstream task.", task)
