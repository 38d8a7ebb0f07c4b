"""The family of work that a task does, by which the boxes of a graph can be told apart."""

import re
from functools import cache
from typing import Literal

from dagdocs.model import Task

Family = Literal["dbt", "container", "shell", "python", "transfer", "sql"]

# What to look for in the names of a task's class, module and bases. The first family that is found wins.
_SIGNS: dict[Family, str] = {
    "dbt": r"Dbt|DBT|^cosmos\.|\.dbt\b",
    "container": r"Pod(Operator|Decorated)|Docker|Kubernetes\w*(Job|Decorated)|GKEStart\w*Job|^BatchOperator"
    r"|E[cC][sS](RunTask)?Operator|ContainerInstances|CloudRunExecute|Singularity|@task\.(docker|kubernetes)",
    "shell": r"Bash|Shell|SSH|WinRM|Psrp|@task\.bash",
    "python": r"Python|ShortCircuit|Papermill|@task(\.(branch|short_circuit|sensor|virtualenv|external_python)\w*)?$",
    "transfer": r"\.transfers\.|[a-zA-Z0-9]To[A-Z]\w*Operator|Transfer(Operator)?$",
    "sql": r"SQL(?!Instance|\w*(Database|Instance))|(?<!Cloud)Sql|ExecuteQuery|@task\.sql"
    r"|^(Postgres|Snowflake|Oracle|Jdbc|Trino|Vertica|Exasol|Teradata|ClickHouse)\w*(Operator|Query|Execute)$"
    r"|^(BigQuery(InsertJob|\w*Check)?|Athena|RedshiftData|Hive)Operator",
}


def family_of(task: Task) -> Family | None:
    if any(work.kind == "dbt" for work in task.runs):
        return "dbt"  # whether a shell or a container starts it
    by_class = _by_class(task.operator, task.operator_path or "") or _by_class(*task.operator_bases)
    return by_class or ("python" if task.function else None)


@cache
def _by_class(*names: str) -> Family | None:
    text = "\n".join(names)
    return next((family for family, signs in _SIGNS.items() if re.search(signs, text, re.MULTILINE)), None)
