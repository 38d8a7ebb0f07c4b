"""What a file holds and does while it is parsed."""

from dagdocs.lint.definition import examples, reported

hardcoded_secret = reported(
    "hardcoded-secret",
    "error",
    """A password, token or key is written in the code.

    Everyone who can read the repository, or the code view in Airflow, can read it, and it stays in the history after
    it is removed. Change the secret, then keep it in a connection, a Variable or a secrets backend.

    The rule goes by sensitive names, credentials in URLs and the shapes of well-known tokens. It never prints a value.
    """,
    **examples("""
      with DAG("sales"):
          BashOperator(
    -         task_id="load",
    -         bash_command="psql postgresql://etl:k7Rw2xQp9z@db.example.com/sales",
    +         task_id="load", bash_command="psql {{ conn.sales.get_uri() }}"
          )
    """),
)

parse_time_io = reported(
    "parse-time-io",
    "warning",
    """The file calls a database or the network while it is parsed.

    Airflow parses each file again and again, by default every 30 seconds, and once more for every task that it runs.
    Each parse repeats the call, and when the call fails or hangs, the file's DAGs disappear. Calls made through
    helper functions and imported modules count too. Move the call into a task, or use a template.
    """,
    **examples("""
    - bucket = Variable.get("bucket")
    -
      with DAG("sales"):
    -     BashOperator(task_id="load", bash_command=f"load {bucket}")
    +     BashOperator(task_id="load", bash_command="load {{ var.value.bucket }}")
    """),
)

unresolved = reported(
    "unresolved",
    "info",
    """Something that dagdocs cannot know shapes a graph or a schedule, or may hide a DAG.

    This is no fault in the DAG. If dagdocs could follow a likely guess, such as the default of a Variable, the graph
    stays complete. Otherwise it is partial, and the rules that need a whole graph pass over it. The finding says what
    was unknown and which setting would supply it, such as `variables`, `env` or `paths`.
    """,
    **examples("""
      with DAG("sales"):
    -     for region in os.environ["REGIONS"].split(","):
    +     for region in ["eu", "us"]:
              EmptyOperator(task_id=f"load_{region}")
    """),
)

unread_file = reported(
    "unread-file",
    "error",
    """dagdocs could not read the file to its end.

    It passed a limit of time, steps, memory or size, or dagdocs itself failed. The file may be sound, but any fault in
    it would go unreported, so it does not pass. The `unresolved` finding beside this one names the cause.
    """,
    **examples("""
    - ids = list(range(10**9))
    -
      with DAG("sales"):
          EmptyOperator(task_id="load")
    """),
)
