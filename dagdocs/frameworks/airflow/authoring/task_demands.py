"""What Airflow's own operators demand of their arguments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.demands import (
    ALWAYS,
    BEFORE_3,
    WRITE_A_DATE,
    WRITE_A_DURATION,
    WRITE_A_FLAG,
    WRITE_A_NUMBER,
    Demand,
    Demands,
    Given,
    Releases,
    Test,
    by_argument,
    check,
    is_below,
    is_known,
    is_no_duration,
    is_none,
    is_not,
    is_outside,
    known_items,
    refuse_in,
    since,
)
from dagdocs.frameworks.airflow.authoring.facts import InvalidTriggerRule
from dagdocs.frameworks.airflow.authoring.params import check_params
from dagdocs.frameworks.airflow.authoring.signatures import is_reached_plainly
from dagdocs.frameworks.airflow.table.signature import BASE_OPERATOR

if TYPE_CHECKING:
    from dagdocs.frameworks.airflow.authoring.dag import Dag
    from dagdocs.frameworks.airflow.authoring.task import Task

_RUN_STATES = frozenset("failed queued running success".split())
_TASK_STATES = _RUN_STATES | frozenset(
    """
    awaiting_input deferred removed restarting scheduled sensing shutdown skipped up_for_reschedule up_for_retry
    upstream_failed
    """.split()
)
_STATE_LISTS = "allowed_states failed_states skipped_states"
_RESOURCES = ("cpus", "disk", "gpus", "ram")
_WEIGHT_RULES = ("absolute", "downstream", "upstream")
_TYPES_CHECKED = since(2, 10)
_NEWER_RULE = "is not known to this release of Airflow"
_CHOOSE_A_RULE = "Choose another, such as `all_success`, `all_done` or `none_failed`."


def _is(text: str) -> Test:
    return lambda value, given: isinstance(value, str) and value == text


def _is_no_count(value: Value, given: Given) -> bool:
    if isinstance(value, str):
        return not re.fullmatch(r"\s*[-+]?\d[\d_]*\s*", value)
    return not isinstance(value, int | float | None)


def _is_no_weight_rule(value: Value, given: Given) -> bool:
    """One with a dot is the path of a plugin's strategy."""
    return isinstance(value, str) and "." not in value and value not in _WEIGHT_RULES


def _has_other_resource(value: Value, given: Given) -> bool:
    return isinstance(value, dict) and any(isinstance(key, str) and key not in _RESOURCES for key in value)


def _is_set(value: Value) -> bool:
    return isinstance(value, Function) or (is_known(value) and value not in (None, [], ()))


def _comes_with(*others: str) -> Test:
    return lambda value, given: _is_set(value) and any(_is_set(given.get(name)) for name in others)


def _states(value: Value) -> list[Value]:
    """Airflow makes a list of what it is given, so a string falls into its letters."""
    return list(value) if isinstance(value, str) else [state for state in known_items(value) if isinstance(state, str)]


def _has_other_state_than(states: frozenset[str]) -> Test:
    return lambda value, given: not states.issuperset(_states(value))


def _has_task_state_for_a_run(value: Value, given: Given) -> bool:
    targets = [given.get(name) for name in ("external_task_id", "external_task_ids", "external_task_group_id")]
    return all(target is None for target in targets) and not _RUN_STATES.issuperset(_states(value))


def _repeats_allowed_state(value: Value, given: Given) -> bool:
    allowed = given.get("allowed_states")
    return not set(_states(value)).isdisjoint(["success"] if allowed is None else _states(allowed))


# These hold for `partial` too, which checks little else.
_RETRIES = Demand("retries", since(2, 2), _is_no_count, "must be an integer", WRITE_A_NUMBER)
_DELAYS = Demand(
    "retry_delay max_retry_delay",
    since(2, 2),
    is_not(timedelta, int, float),
    "must be a `timedelta` or a number of seconds",
    WRITE_A_DURATION,
    TypeError,
)
_POOL_SLOTS = Demand("pool_slots", since(2), is_below(1), "must be a number of at least 1", "Write 1, or leave it out.")
_DATES = Demand(
    "start_date end_date",
    since(2, 4),
    lambda value, given: value and not isinstance(value, datetime),
    "must be a `datetime`",
    WRITE_A_DATE,
)

_OF_MAPPED = by_argument(
    _DATES,
    _RETRIES._replace(releases=since(2, 4)),
    _DELAYS._replace(releases=since(2, 4)),
    _POOL_SLOTS._replace(releases=since(2, 10, 5)),
    Demand(
        "sla",
        since(2, 4, before=(3,)),
        lambda value, given: value is not None,
        "is not supported on a mapped task",
        "Set `sla=None` on this task.",
    ),
)
_WEIGHT_RULE = Demand(
    "weight_rule",
    Releases(before=(3, 2)),
    _is_no_weight_rule,
    "is not known",
    f"Choose one of: {', '.join(_WEIGHT_RULES)}.",
)
_OF_BASE_OPERATOR = by_argument(
    _DATES._replace(arguments="end_date", releases=ALWAYS),
    _DATES._replace(arguments="start_date", releases=since(3)),
    _RETRIES,
    _DELAYS,
    _POOL_SLOTS,
    Demand("retry_delay", BEFORE_3, is_none, "cannot be `None`", "Leave it out.", TypeError),
    Demand("execution_timeout", since(2, 4), is_not(timedelta), "must be a `timedelta`", WRITE_A_DURATION),
    Demand("priority_weight", since(2, 2), is_not(int), "must be an integer", WRITE_A_NUMBER),
    Demand("priority_weight", since(3), is_none, "cannot be `None`", "Leave it out.", TypeError),
    _WEIGHT_RULE,
    _WEIGHT_RULE._replace(releases=Releases(is_settled=False)),  # from 3.2, it is only looked up when stored
    Demand("resources", ALWAYS, _has_other_resource, "has an unknown key", f"Use only: {', '.join(_RESOURCES)}."),
    Demand(
        "params",
        since(2, 4),
        lambda value, given: isinstance(value, str | int | float) and value,
        "must be a dict",
        "Write it as `{name: value}`.",
        TypeError,
    ),
    Demand(
        "pool",
        since(2, 11, 2, before=(3,)),
        lambda value, given: isinstance(value, str) and not facts.KEY.fullmatch(value),
        "may hold only letters, digits, dots, dashes and underscores",
        "Rename the pool.",
    ),
    Demand(
        """
        allow_nested_operators depends_on_past do_xcom_push email_on_failure email_on_retry
        ignore_first_depends_on_past wait_for_past_depends_before_skipping wait_for_downstream
        """,
        _TYPES_CHECKED,
        is_not(bool),
        "must be a boolean",
        WRITE_A_FLAG,
        TypeError,
    ),
    Demand(
        "retry_exponential_backoff", _TYPES_CHECKED, is_not(int, float), "must be a boolean", WRITE_A_FLAG, TypeError
    ),
    Demand(
        "retry_exponential_backoff",
        since(2, 10, before=(3, 2)),
        is_not(bool),
        "must be a boolean",
        "Write `True`. A factor needs Airflow 3.2.",
        TypeError,
    ),
    Demand(
        "max_active_tis_per_dag max_active_tis_per_dagrun pool_slots",
        _TYPES_CHECKED,
        is_not(int),
        "must be an integer",
        WRITE_A_NUMBER,
        TypeError,
    ),
    Demand(
        "doc doc_json doc_md doc_rst doc_yaml executor map_index_template pool queue run_as_user task_display_name",
        _TYPES_CHECKED,
        lambda value, given: value and not isinstance(value, str),
        "must be a string",
        "Write one string. A stray comma makes a tuple.",
        TypeError,
    ),
    Demand("email", _TYPES_CHECKED, is_not(Iterable), "must be a string or a list", "Give the addresses.", TypeError),
    Demand("email", since(3), is_not(Sequence), "must be a string or a list", "Make it a list.", TypeError),
)
_OF_TRIGGER_RULE = by_argument(
    *(
        Demand("trigger_rule", releases, test, wording, remedy, InvalidTriggerRule)
        for releases, test, wording, remedy in [
            (ALWAYS, is_outside(facts.TRIGGER_RULES), "is not a rule that Airflow knows", _CHOOSE_A_RULE),
            (since(3), _is("dummy"), "names a rule that Airflow 3 has removed", "Write `always`."),
            (
                since(3),
                _is("none_failed_or_skipped"),
                "names a rule that Airflow 3 has removed",
                "Write `none_failed_min_one_success`.",
            ),
            (since(before=(2, 5)), _is("one_done"), _NEWER_RULE, _CHOOSE_A_RULE),
            (since(before=(2, 7)), _is("all_done_setup_success"), _NEWER_RULE, _CHOOSE_A_RULE),
            (since(before=(3, 1)), _is("all_done_min_one_success"), _NEWER_RULE, _CHOOSE_A_RULE),
        ]
    )
)
_OF_SENSOR = by_argument(
    Demand("mode", ALWAYS, is_outside(("poke", "reschedule")), "is not known", "Write `poke` or `reschedule`."),
    Demand("poke_interval timeout", ALWAYS, is_no_duration, "must be a number of seconds, from 0 up", WRITE_A_NUMBER),
    Demand("max_wait", since(2, 5), is_no_duration, "must be a number of seconds, from 0 up", WRITE_A_NUMBER),
    Demand("poke_interval", ALWAYS, is_none, "cannot be `None`", "Leave it out."),
    Demand("timeout", since(before=(3, 3)), is_none, "cannot be `None`", "Leave it out."),
    Demand(
        "poke_interval timeout",
        since(before=(2, 7)),
        lambda value, given: isinstance(value, timedelta),
        "must be a number of seconds",
        "Add `.total_seconds()`.",
    ),
    Demand(
        "never_fail",
        since(2, 10),
        lambda value, given: value is True and given.get("soft_fail") is True,
        "cannot be combined with `soft_fail`",
        "Keep one of them.",
    ),
)
_OF_EXTERNAL_SENSOR = by_argument(
    Demand(
        "execution_date_fn",
        ALWAYS,
        _comes_with("execution_delta"),
        "cannot be combined with `execution_delta`",
        "Keep one of them.",
    ),
    Demand(
        "external_task_ids",
        ALWAYS,
        _comes_with("external_task_id"),
        "cannot be combined with `external_task_id`",
        "List all the tasks in `external_task_ids`.",
    ),
    Demand(
        "external_task_group_id",
        ALWAYS,
        _comes_with("external_task_id", "external_task_ids"),
        "cannot be combined with the ids of tasks",
        "Use one sensor for the group, and another for the tasks.",
    ),
    Demand(
        _STATE_LISTS,
        ALWAYS,
        _has_other_state_than(_TASK_STATES),
        "must be a list of states that Airflow knows",
        'Write it as `["success"]`.',
    ),
    Demand(
        _STATE_LISTS,
        ALWAYS,
        _has_task_state_for_a_run,
        "names a state that only a task can have, but the sensor waits for a whole DAG",
        f"Set `external_task_id`, or use only: {', '.join(sorted(_RUN_STATES))}.",
    ),
    Demand(
        "failed_states skipped_states",
        ALWAYS,
        _repeats_allowed_state,
        "repeats a state of `allowed_states`, which is `success` by default",
        "List each state once.",
    ),
)
_OF_TRIGGER = by_argument(
    Demand(
        "allowed_states failed_states",
        since(2, 7),
        _has_other_state_than(_RUN_STATES),
        "must be a list of the states of a DAG run",
        f"Use only: {', '.join(sorted(_RUN_STATES))}.",
    ),
    Demand("execution_date logical_date", BEFORE_3, is_not(str, datetime), "must be a date", WRITE_A_DATE, TypeError),
)
_OF_PYTHON = by_argument(
    Demand(
        "python_callable",
        ALWAYS,
        lambda value, given: isinstance(value, str | int | float | list | tuple | dict | None),
        "must be a function, not its name or its result",
        "Pass the function without quotes or parentheses, and its arguments in `op_kwargs`.",
        TypeError,
    ),
)
_OF_DECORATOR = by_argument(Demand("retries", since(3, 2), is_not(int), "must be an integer", WRITE_A_NUMBER))
# By the class whose `__init__` makes the demands.
_BY_CLASS: dict[str, Demands] = {
    BASE_OPERATOR: _OF_BASE_OPERATOR,
    "BaseSensorOperator": _OF_SENSOR,
    "ExternalTaskSensor": _OF_EXTERNAL_SENSOR,
    "TriggerDagRunOperator": _OF_TRIGGER,
}
_BY_MAPPED_CLASS = {BASE_OPERATOR: _OF_MAPPED}
_PARSED_BY_THE_DAG = ("start_date", "end_date")  # in `default_args`, where they may be strings
_RULES_FOR_FAILING_FAST = ("all_success", "all_done_setup_success")


def check_task(task: Task, *, is_whole: bool) -> None:
    """`is_whole` says that all of its arguments are known by name."""
    vm, given = task.vm, task.given
    if "trigger_rule" in given and not task.is_assumed:
        if not (task.mapped or task.state.version.is_newer_than_known):
            _check_argument(task, _OF_TRIGGER_RULE, "trigger_rule")
        _check_failing_fast(task)
    signature = task.traits.signature
    if signature is None or not (task.mapped or is_reached_plainly(task)):
        return
    by_class = _BY_MAPPED_CLASS if task.mapped else _BY_CLASS
    for name in given:
        # An argument counts only if it surely reaches the class that checks it, as it was given.
        demands = by_class.get(signature.takers.get(name, ""))
        if demands and name in demands:
            _check_argument(task, demands, name)
    if "DecoratedOperator" in signature.classes:
        check(vm, _OF_DECORATOR, given, given.keys() - task.inherited.keys())
    elif "PythonOperator" in signature.classes and not task.mapped:
        check(vm, _OF_PYTHON, given, given)
    if "params" in given and "params" not in task.inherited and signature.takers.get("params") == BASE_OPERATOR:
        check_params(vm, given["params"])
    if is_whole and task.dag and task.state.version.surely_before(2, 8):
        _check_start_date(task, task.dag)


def _check_argument(task: Task, demands: Demands, name: str) -> None:
    """One from `default_args` is reported once, and not for each task that inherits it."""
    if name not in task.inherited:
        check(task.vm, demands, task.given, [name])
    elif name in demands and name not in _PARSED_BY_THE_DAG:
        reported, key = task.state.refused_defaults, (task.dag.serial if task.dag else None, name)
        if key not in reported and check(task.vm, demands, task.given, [name], " in `default_args`"):
            reported.add(key)


def _check_failing_fast(task: Task) -> None:
    rule = unwrap(task.given["trigger_rule"])
    if task.dag and isinstance(rule, str) and rule not in _RULES_FOR_FAILING_FAST:
        for name in ("fail_fast", "fail_stop"):
            if task.dag.attrs.get(name) is True:
                message = f"a DAG with `{name}` allows only the trigger rule `all_success`"
                refuse_in(task.vm, ALWAYS, InvalidTriggerRule, message, f"Remove `{name}`, or the task's rule.")


def _check_start_date(task: Task, dag: Dag) -> None:
    if dag.cls.library and dag.attrs.get("start_date") is None and task.attrs.get("start_date") is None:
        message = "neither the task nor its DAG has a start_date"
        refuse_in(task.vm, since(before=(2, 8)), ValueError, message, "Give the DAG a fixed `start_date`.")
