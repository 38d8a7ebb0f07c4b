"""Faults that keep a DAG from loading."""

from collections.abc import Iterator

from dagdocs.frameworks import FRAMEWORKS
from dagdocs.lint.definition import Problem, examples, reported, rule
from dagdocs.lint.repository import Repository
from dagdocs.model import Dag, has_holes
from dagdocs.phrases import first_few

import_error = reported(
    "import-error",
    "error",
    """The file fails when it is imported.

    One exception loses every DAG in the file. The rule finds syntax errors, undefined names, missing local modules,
    exceptions that are certain to be raised, and the imports and arguments that the target versions of Airflow and its
    providers refuse. Airflow's comes from `airflow_version`, else from the repository's pins, else from the file's
    imports.

    The static reader cannot know which third-party packages a deployment has. The live reader finds those errors too.
    """,
    **examples("""
      with DAG("sales"):
          extract = EmptyOperator(task_id="extract")
    -     extrct >> EmptyOperator(task_id="load")
    +     extract >> EmptyOperator(task_id="load")
    """),
)

likely_import_error = reported(
    "likely-import-error",
    "warning",
    """The file has an import or an argument that the usual releases of Airflow or of a provider refuse.

    It is not certain, most often because the repository does not pin the package, so an old or a future release may
    accept it. Pin the package to settle this: the finding then becomes an `import-error`, or goes away.
    """,
    **examples("""
      from airflow.providers.http.operators.http import HttpOperator

      with DAG("sales"):
    -     HttpOperator(task_id="fetch", end_point="orders")
    +     HttpOperator(task_id="fetch", endpoint="orders")
    """),
)

mapped_argument_missing = reported(
    "mapped-argument-missing",
    "warning",
    """A mapped operator lacks an argument that it requires.

    Airflow makes a mapped operator only when its task runs, so the file imports and the task then fails.
    """,
    **examples("""
      with DAG("sales"):
    -     BashOperator.partial(task_id="load").expand(cwd=["eu", "us"])
    +     BashOperator.partial(task_id="load", bash_command="make").expand(cwd=["eu", "us"])
    """),
)

duplicate_task_id = reported(
    "duplicate-task-id",
    "error",
    """Two tasks or groups of one DAG have the same id.

    Airflow raises an exception at the second one, so the file fails to import. The usual cause is a loop whose ids do
    not vary, or a list that names something twice. Calling a `@task` function again is fine: it gets a suffix.
    """,
    **examples("""
      with DAG("sales"):
          for table in ["orders", "refunds"]:
    -         EmptyOperator(task_id="load")
    +         EmptyOperator(task_id=f"load_{table}")
    """),
)


@rule(
    "duplicate-dag-id",
    "error",
    partial=True,
    **examples("""
      for region in ["eu", "us"]:
    -     with DAG("sales"):
    +     with DAG(f"sales_{region}"):
              EmptyOperator(task_id=f"load_{region}")
    """),
)
def duplicate_dag_id(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """Two DAGs have the same id.

    Airflow keeps only one of them, and which one can change from one parse to the next. Within a file it does so
    without any message. Each of the DAGs gets the finding, unless it is not certain that two of them exist.
    """
    if not FRAMEWORKS[dag.framework].unique_ids or has_holes(dag.id) or dag.uncertain:
        return
    namesakes = [twin for twin in repository.lineage.named(dag.framework, dag.id) if not twin.uncertain]
    if len(namesakes) > 1 and any(twin.file != dag.file for twin in namesakes):
        files = first_few(twin.file for twin in namesakes if twin.file != dag.file)
        yield Problem(f"The DAG id `{dag.id}` is also used in {files}.", remedy="Rename or remove one of them.")
    elif len(namesakes) > 1:
        yield Problem(f"The DAG id `{dag.id}` is used more than once in this file.", remedy="Give each its own id.")


invalid_trigger_rule = reported(
    "invalid-trigger-rule",
    "error",
    """A task has a trigger rule that Airflow does not know, or that its DAG's `fail_fast` forbids.

    The operator refuses it, so the file fails to import. The members of `TriggerRule` are safer than strings, because
    an editor can check them.
    """,
    **examples("""
      with DAG("sales"):
    -     EmptyOperator(task_id="report", trigger_rule="all_sucess")
    +     EmptyOperator(task_id="report", trigger_rule="all_success")
    """),
)

dag_never_called = reported(
    "dag-never-called",
    "warning",
    """A @dag function is defined but never called.

    The decorator makes a factory, and only calling it makes a DAG. Airflow reports nothing: the DAG is just absent.
    """,
    **examples("""
      @dag
      def sales():
          EmptyOperator(task_id="load")
    +
    + sales()
    """),
)


@rule(
    "dbt-not-found",
    partial=True,
    **examples("""
      from cosmos import DbtDag, ProjectConfig

      here = os.path.dirname(__file__)
    - sales = DbtDag("sales", project_config=ProjectConfig(here))
    + sales = DbtDag("sales", project_config=ProjectConfig(f"{here}/dbt/shop"))
    """),
)
def dbt_not_found(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A DAG names a dbt project or selection that is not there.

    Cosmos fails the file if the project's folder holds no `dbt_project.yml`. A selection that matches nothing is
    harder to notice: its models are just not built, and nothing fails.

    The rule is silent about a folder that is missing or empty, which a deployment may fill, and about a project that
    could not be read whole.
    """
    for task in dag.tasks:  # only dbt commands: the reader itself reports Cosmos' selections
        for gap in task.gaps or ():
            if gap.kind == "unmatched":
                yield Problem(f"In `{task.id}`, {gap.reason}.", task, "Correct it, or remove it.")
