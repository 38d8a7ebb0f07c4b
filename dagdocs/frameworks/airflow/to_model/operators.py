"""What the names of an operator's classes tell about it. A provider's source is not at hand."""

import re
from functools import lru_cache

from dagdocs.model import TaskKind

_SENSOR = re.compile(r"Sensor(Async|Operator|V\d+)?$|^@task\.sensor$")
_BRANCH = re.compile(r"^_?(Base|HITL|LLM)?Branch[A-Z]|^@task\.(llm_)?branch")

_OF_EVERY_TASK = frozenset(
    """
    allow_nested_operators depends_on_past do_xcom_push doc doc_json doc_md doc_rst doc_yaml email email_on_failure
    email_on_retry end_date execution_timeout executor executor_config ignore_first_depends_on_past inlets
    map_index_template max_active_tis_per_dag max_active_tis_per_dagrun max_retry_delay multiple_outputs
    on_execute_callback on_failure_callback on_retry_callback on_skipped_callback on_success_callback outlets owner
    params pool pool_slots post_execute pre_execute priority_weight queue resources retries retry_delay
    retry_exponential_backoff run_as_user sla start_date task_concurrency task_display_name trigger_rule
    wait_for_downstream wait_for_past_depends_before_skipping weight_rule
    """.split()
)
_OF_SENSORS = {"exponential_backoff", "max_wait", "mode", "never_fail", "poke_interval", "silent_fail", "soft_fail"}
_OF_SENSORS |= {"timeout"}
_OF_DAGS = {"catchup", "concurrency", "dagrun_timeout", "max_active_runs", "schedule", "schedule_interval", "tags"}
_OF_DAGS |= {"description", "max_active_tasks", "provide_context"}

# Airflow's own operators, and the other arguments that each takes.
_STANDARD = {
    r"(Empty|Dummy|LatestOnly|SubDag|Branch(DateTime|DayOfWeek))Operator|ExternalTaskMarker": "",
    r"Bash(Operator|Sensor)|@task\.bash": "append_env bash_command cwd env output_encoding skip_on_exit_code",
    r"(Branch)?(External)?Python(Virtualenv)?Operator|ShortCircuitOperator|PythonSensor"
    r"|@task(\.(branch|sensor|short_circuit|(branch_)?(virtualenv|external_python)))?": (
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
    if name in _OF_SENSORS and kind_of(operator, classes) == "sensor":
        return True
    for pattern, arguments in _STANDARD.items():
        if re.fullmatch(pattern, operator):
            return name in arguments.split()
    if name in _OF_SENSORS or name in _OF_DAGS:
        return False
    service = name.removesuffix("_conn_id")
    if service == name:
        return True
    names = (operator, *classes)
    served = {prefix for prefix, words in _SERVICES.items() if any(re.search(words, each) for each in names)}
    return not served or service in served or service not in _SERVICES
