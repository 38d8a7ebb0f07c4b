"""Templates that fail, or are not rendered, when a task runs."""

from dagdocs.lint.definition import examples, reported

invalid_template = reported(
    "invalid-template",
    "warning",
    """A template is not valid Jinja, or uses a filter that is not defined.

    Airflow loads the DAG, and fails the task when it renders the template. Text for other tools can look like Jinja
    too: Docker's `{{.Names}}`, or the `{#` in the shell's `${#items[@]}`, which opens a comment.

    Template files and the files that they include are checked as well. A DAG that changes Jinja's syntax through
    `jinja_environment_kwargs` is not.
    """,
    **examples("""
      with DAG("sales"):
    -     BashOperator(task_id="load", bash_command="load {{ ds }")
    +     BashOperator(task_id="load", bash_command="load {{ ds }}")
    """),
)

template_not_found = reported(
    "template-not-found",
    "warning",
    """A template field names a file that Airflow will not find.

    Any text that ends in one of the operator's `template_ext`, such as `.sh` or `.sql`, is taken for the name of a
    file, even a whole command or an absolute path. Airflow looks for it below the folder of the DAG's file, and below
    those of `template_searchpath`. If it is not there, the task fails with `TemplateNotFound`.

    The rule is silent about a path if part of the search path is unknown or lies outside the repository.
    """,
    **examples("""
      with DAG("sales"):
    -     BashOperator(task_id="load", bash_command="bash /srv/jobs/load.sh")
    +     BashOperator(task_id="load", bash_command="bash /srv/jobs/load.sh ")
    """),
)

undefined_name = reported(
    "undefined-name",
    "warning",
    """A task reads a name that its run does not have.

    The task then fails. The rule knows the context of each release of Airflow. In templates and functions, it reports

    - a name that is in no context, or not in that of your release, as `execution_date` on Airflow 3;
    - `ds`, `logical_date` and the like in a DAG that assets start, since Airflow 3 gives those runs no date;
    - a param that nothing declares, and a key of `dag_run.conf`, in a DAG that has a schedule.

    It is silent where the template is ready for the gap, with `default`, `is defined` or `get`, and where the DAG sets
    `template_undefined`.
    """,
    **examples("""
      with DAG("sales"):
    -     BashOperator(task_id="load", bash_command="load {{ execution_date }}")
    +     BashOperator(task_id="load", bash_command="load {{ logical_date }}")
    """),
)

unrendered_template = reported(
    "unrendered-template",
    "warning",
    """Jinja stands where Airflow does not render it.

    The task gets the braces and not the value, and may well succeed. Airflow renders only the arguments in an
    operator's `template_fields`, and neither the values of `params` nor the texts inside a task's function. In an
    f-string, `{{ ds }}` becomes `{ ds }`, which is no longer Jinja.

    Only expressions that read Airflow's context count, so templates for dbt or Helm are left alone.
    """,
    **examples("""
      table = "orders"

      with DAG("sales"):
    -     BashOperator(task_id="load", bash_command=f"load {table} {{ ds }}")
    +     BashOperator(task_id="load", bash_command=f"load {table} {{{{ ds }}}}")
    """),
)
