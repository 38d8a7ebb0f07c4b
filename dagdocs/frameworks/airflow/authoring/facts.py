"""What Airflow accepts, as data. Lists of parameters are the union over releases, unless they say otherwise."""

import re

from dagdocs.frameworks.airflow import context


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


LATEST = {1: (1, 10, 15), 2: (2, 11, 2), 3: (3, 4, 1)}
MAX_TASKS = 50_000  # in one file
MAX_EDGES = 1_000_000

KEY = re.compile(r"[\w.-]{1,250}")
GROUP_KEY = re.compile(r"[\w-]{1,200}")
ANY_KEY = re.compile(r"(?s).+")

DAG_POSITIONAL = ("dag_id", "description", "schedule")
DAG_PARAMETERS = _names("""
    access_control allowed_run_types auto_register catchup concurrency dag_display_name dag_id dagrun_timeout deadline
    default_args default_view description disable_bundle_versioning doc_md end_date fail_fast fail_stop full_filepath
    is_paused_upon_creation jinja_environment_kwargs max_active_runs max_active_tasks max_consecutive_failed_dag_runs
    on_failure_callback on_success_callback orientation owner_links params render_template_as_native_obj
    rerun_with_latest_version schedule schedule_interval sla_miss_callback start_date tags task_group
    template_searchpath template_undefined timetable user_defined_filters user_defined_macros
""")

# Of a class that is not in the table, the name is all that there is to go by.
OPERATOR_ENDINGS = ("Operator", "Sensor", "OperatorAsync", "SensorAsync", "TaskMarker")

# The arguments that `partial` always sets, so that `expand` cannot.
NEVER_MAPPED = _names("execution_timeout owner pool_slots priority_weight queue retries retry_delay task_id")

TRIGGER_RULES = _names("""
    all_done all_done_min_one_success all_done_setup_success all_failed all_skipped all_success always dummy none_failed
    none_failed_min_one_success none_failed_or_skipped none_skipped one_done one_failed one_success
""")

# The `@task` variants that give a function nothing but its arguments and the context.
PLAIN_VARIANTS = _names("bash branch python sensor short_circuit")

# The parameters of a task's function that Airflow fills in at run time.
CONTEXT_KEYS = context.NAMES | context.OCCASIONAL

# The paths that tell which Airflow a file is written for. The table starts with Airflow 2.
FROM_1 = re.compile(
    r"""airflow\.( contrib | kubernetes | operators\.(dummy|subdag|\w+_operator) | hooks\.\w+_hook
                 | operators\.(sensors|[A-Z]\w*) | sensors\.(\w+_sensor|base_sensor_operator)
                 | utils\.dates\.days_ago
                 | utils\.decorators\.apply_defaults )(\..*)?""",
    re.VERBOSE,
)
NEW_IN_2 = re.compile(r"airflow\.(decorators|operators\.(bash|empty|python)|utils\.task_group)(\..*)?")
NEW_IN_3 = re.compile(r"airflow\.sdk(\..*)?")


class AirflowException(Exception):
    pass


class AirflowClusterPolicyViolation(AirflowException):
    pass


class AirflowClusterPolicySkipDag(AirflowException):
    pass


class DuplicateTaskIdFound(AirflowException):
    rule = "duplicate-task-id"


class InvalidTriggerRule(AirflowException):
    rule = "invalid-trigger-rule"


class TaskNotFound(AirflowException):
    pass


# Those that evaluated code may import, raise and catch.
IMPORTED_ERRORS = (
    AirflowException,
    AirflowClusterPolicySkipDag,
    AirflowClusterPolicyViolation,
    DuplicateTaskIdFound,
    TaskNotFound,
)

# The special methods of plain data and functions that neither a task nor its output has.
OF_DATA = frozenset(f"__{name}__" for name in "add and call len mul radd rand rmul rsub rtruediv sub truediv".split())
