"""What the names of an operator's classes tell about it. A provider's source is not at hand."""

import re
from functools import lru_cache

from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.model import TaskKind

_SENSOR = re.compile(r"Sensor(Async|Operator|V\d+)?$|^@task\.sensor$")
_BRANCH = re.compile(r"^_?(Base|HITL|LLM)?Branch[A-Z]|^@task\.(llm_)?branch")

_OF_EVERY_TASK = facts.OPERATOR_PARAMETERS - {"provide_context"}
_OF_DAGS = {"catchup", "concurrency", "dagrun_timeout", "max_active_runs", "schedule", "schedule_interval", "tags"}
_OF_DAGS |= {"description", "max_active_tasks", "provide_context"}

# The decorators that take what an operator of `facts.SIGNATURES` takes.
_DECORATED = {
    "@task": "PythonOperator",
    "@task.bash": "BashOperator",
    "@task.branch": "BranchPythonOperator",
    "@task.sensor": "PythonSensor",
    "@task.short_circuit": "ShortCircuitOperator",
}
# Airflow's own operators whose whole signatures are not known, and the other arguments that each is seen to take.
_STANDARD = {
    r"(LatestOnly|SubDag|Branch(DateTime|DayOfWeek))Operator|ExternalTaskMarker": "",
    r"BashSensor": "bash_command env output_encoding retry_exit_code",
    r"(Branch)?(ExternalPython|PythonVirtualenv)Operator|@task\.(branch_)?(virtualenv|external_python)": (
        "op_args op_kwargs python python_callable python_version requirements system_site_packages templates_dict"
    ),
    r"TriggerDagRunOperator": "conf deferrable poke_interval reset_dag_run trigger_dag_id wait_for_completion",
    r"ExternalTaskSensor": (
        "allowed_states check_existence deferrable execution_date_fn execution_delta external_dag_id "
        "external_task_group_id external_task_id external_task_ids failed_states skipped_states"
    ),
    r"(DateTime|DayOfWeek|Time|TimeDelta|Wait)Sensor(Async)?": "deferrable delta target_time",
    r"FileSensor": "deferrable filepath fs_conn_id recursive",
}

# The prefix of a `*_conn_id` argument, and the words in the names of the classes that take it.
_SERVICES = {
    "aws": r"S3|Aws|Athena|Batch|Dynamo|Ec[2s]|EC[2S]|Eks|Emr|Glue|Lambda|Rds|Redshift|SageMaker|S[nq]s|StepFunction",
    "gcp": r"GCS|Gcs|GKE|BigQuery|Bigtable|Beam|Cloud|Data(flow|form|plex|proc)|Google|PubSub|Spanner|Vertex",
    "databricks": r"Databricks",
    "docker": r"(?i:docker)",
    "http": r"Http",
    "kubernetes": r"(?i:kubernetes)|GKE|Eks",
    "mssql": r"(?i:mssql)",
    "mysql": r"(?i:mysql)",
    "postgres": r"Postgres",
    "slack": r"Slack",
    "snowflake": r"Snowflake",
    "ssh": r"SSH|SFTP",
    "sql": r"^SQL|^Sql",
    "smtp": r"^Email",
}


@lru_cache(maxsize=4096)
def kind_of(operator: str, classes: tuple[str, ...]) -> TaskKind:
    names = (operator, *classes)
    if "SubDagOperator" in names:  # a sensor by descent
        return "subdag"
    if any(map(_SENSOR.search, names)):
        return "sensor"
    if "LatestOnlyOperator" in names:  # a branch by descent, but it makes no choice between tasks
        return "task"
    return "branch" if any(map(_BRANCH.search, names)) else "task"


@lru_cache(maxsize=4096)
def refused(operator: str, classes: tuple[str, ...], defaults: frozenset[str]) -> frozenset[str]:
    """The keys of `default_args` that the operator plainly does not take, and so ignores."""
    return frozenset(name for name in defaults - _OF_EVERY_TASK if not _may_take(operator, classes, name))


def _may_take(operator: str, classes: tuple[str, ...], name: str) -> bool:
    if name in facts.SENSOR_PARAMETERS and kind_of(operator, classes) == "sensor":
        return True
    if signature := facts.SIGNATURES.get(_DECORATED.get(operator, operator)):
        return name in signature.optional
    for pattern, arguments in _STANDARD.items():
        if re.fullmatch(pattern, operator):
            return name in arguments.split()
    if name in facts.SENSOR_PARAMETERS or name in _OF_DAGS:
        return False
    service = name.removesuffix("_conn_id")
    if service == name:
        return True
    names = (operator, *classes)
    served = {prefix for prefix, words in _SERVICES.items() if any(re.search(words, each) for each in names)}
    return not served or service in served or service not in _SERVICES
