"""What Airflow demands of the arguments of `DAG()`, of timetables and of assets."""

from __future__ import annotations

from collections.abc import Sized
from datetime import date, datetime, timedelta
from urllib.parse import urlsplit

from dagdocs.evaluator.classes import Class, unwrap
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Args
from dagdocs.evaluator.operators import truth
from dagdocs.evaluator.values import REST, Maybe, Value
from dagdocs.frameworks.airflow.authoring import facts
from dagdocs.frameworks.airflow.authoring.demands import (
    ALWAYS,
    BEFORE_3,
    WRITE_A_DATE,
    WRITE_A_DURATION,
    WRITE_A_FLAG,
    WRITE_A_NUMBER,
    Demand,
    Given,
    Releases,
    by_argument,
    check,
    is_known,
    is_none,
    is_not,
    is_outside,
    known_items,
    note_need,
    refuse_in,
    since,
)
from dagdocs.frameworks.airflow.authoring.params import check_params, check_schemas
from dagdocs.frameworks.airflow.authoring.signatures import keyword_remedy
from dagdocs.frameworks.airflow.authoring.state import AirflowObject, state_of

_LONGEST_TAG = 100
_VIEWS = ("duration", "gantt", "graph", "grid", "landing_times", "tree")
_ONLY_2_10 = since(2, 10, before=(3,))

# The keywords that only some releases take: the first and the one after the last, and what the others take.
_KEYWORDS: dict[str, tuple[tuple[int, ...], tuple[int, ...], str]] = {
    "allowed_run_types": ((3, 2), (), ""),
    "concurrency": ((), (3,), "max_active_tasks"),
    "dag_display_name": ((2, 9), (), ""),
    "deadline": ((3, 1), (), ""),
    "default_view": ((), (3,), ""),
    "disable_bundle_versioning": ((3,), (), ""),
    "fail_fast": ((3,), (), "fail_stop"),
    "fail_stop": ((2, 7), (3,), "fail_fast"),
    "full_filepath": ((), (3,), ""),
    "max_consecutive_failed_dag_runs": ((2, 9), (), ""),
    "orientation": ((), (3,), ""),
    "rerun_with_latest_version": ((3, 3), (), ""),
    "schedule": ((2, 4), (), "schedule_interval"),
    "schedule_interval": ((), (3,), "schedule"),
    "timetable": ((), (3,), "schedule"),
}


def _is_no_date(value: Value, given: Given) -> bool:
    return bool(value) and not isinstance(value, datetime)


def _is_no_date_nor_its_text(value: Value, given: Given) -> bool:
    return _is_no_date(value, given) and not (isinstance(value, str) and any(map(str.isdigit, value)))


def _is_no_schedule(value: Value, given: Given) -> bool:
    is_mapping = isinstance(value, dict) and any(isinstance(key, str) for key in value)
    return is_mapping or isinstance(value, int | float | date | Function)


def _is_not_positive(value: Value, given: Given) -> bool:
    return isinstance(value, timedelta) and value <= timedelta()


def _has_bad_tag(tags: Value, given: Given) -> bool:
    return any(not isinstance(tag, Sized) or len(tag) > _LONGEST_TAG for tag in known_items(tags))


def _has_bad_link(links: Value, given: Given) -> bool:
    texts = [link for link in links.values() if isinstance(link, str)] if isinstance(links, dict) else []
    try:
        return not all(
            url.path if url.scheme == "mailto" else url.scheme and url.netloc for url in map(urlsplit, texts)
        )
    except ValueError:
        return True


def _is_no_zone(value: Value, given: Given) -> bool:
    from dagdocs.schedules import zone_of

    has_zones = zone_of("Europe/London") is not None
    return isinstance(value, str) and has_zones and not (value and zone_of(value))


def _is_filled_but_not(kind: type) -> Value:
    return lambda value, given: value and not isinstance(value, kind)


_OF_DAG = by_argument(
    Demand("start_date end_date", ALWAYS, _is_no_date, "must be a `datetime`", WRITE_A_DATE),
    Demand("catchup is_paused_upon_creation", since(2), is_not(int), "must be a boolean", WRITE_A_FLAG, TypeError),
    Demand("render_template_as_native_obj", since(2, 4, before=(3,)), is_not(bool), "must be a boolean", WRITE_A_FLAG),
    Demand(
        "auto_register catchup fail_stop is_paused_upon_creation",
        _ONLY_2_10,
        is_not(bool),
        "must be a boolean",
        WRITE_A_FLAG,
        TypeError,
    ),
    Demand("catchup", since(2, 4, before=(3,)), is_none, "cannot be `None`", WRITE_A_FLAG),
    Demand(
        "max_active_runs max_active_tasks", since(2, 4, before=(3, 1)), is_none, "cannot be `None`", "Leave it out."
    ),
    Demand("dag_display_name default_args owner_links", since(3), is_none, "cannot be `None`", "Leave it out."),
    Demand(
        "max_active_runs max_active_tasks max_consecutive_failed_dag_runs",
        since(2, 4),
        is_not(int, float),
        "must be an integer",
        WRITE_A_NUMBER,
        TypeError,
    ),
    Demand(
        "max_active_runs max_active_tasks max_consecutive_failed_dag_runs",
        since(2, 10),
        is_not(int),
        "must be an integer",
        WRITE_A_NUMBER,
        TypeError,
    ),
    Demand(
        "max_consecutive_failed_dag_runs",
        since(2, 9, before=(3,)),
        lambda value, given: isinstance(value, int) and value < 0,
        "cannot be negative",
        "Write 0 for no limit.",
    ),
    Demand("dagrun_timeout", since(2, 4), is_not(timedelta, int, float), "must be a `timedelta`", WRITE_A_DURATION),
    Demand("dagrun_timeout", since(2, 10), is_not(timedelta), "must be a `timedelta`", WRITE_A_DURATION, TypeError),
    Demand(
        "dag_display_name description doc_md",
        since(2, 4),
        is_not(str),
        "must be a string",
        "Write one string. A stray comma makes a tuple.",
        TypeError,
    ),
    Demand(
        "access_control default_args params",
        since(2, 4),
        _is_filled_but_not(dict),
        "must be a dict",
        "Write it as `{name: value}`. A stray comma makes a tuple.",
        TypeError,
    ),
    Demand(
        "tags",
        since(2, 4),
        _has_bad_tag,
        f"may hold only strings of up to {_LONGEST_TAG} characters",
        "Put each tag in quotes, and keep it short.",
    ),
    Demand(
        "tags",
        since(2, 4, before=(3,)),
        lambda tags, given: isinstance(tags, str) and tags,
        "must be a list",
        "Put it in square brackets.",
        TypeError,
    ),
    Demand("tags", _ONLY_2_10, _is_filled_but_not(list), "must be a list", "Write it as `[tag, …]`.", TypeError),
    Demand("owner_links", since(2, 4), _has_bad_link, "may hold only URLs", "Start each with `https://` or `mailto:`."),
    Demand("default_view", BEFORE_3, is_outside(_VIEWS), "is not a view", f"Choose one of: {', '.join(_VIEWS[:-1])}."),
    Demand(
        "orientation",
        BEFORE_3,
        is_outside(("LR", "TB", "RL", "BT")),
        "is not a direction",
        "Choose one of: LR, TB, RL, BT.",
    ),
    Demand(
        "schedule schedule_interval",
        since(2, 4),
        _is_no_schedule,
        "is not a schedule",
        "Give a cron string, a `timedelta`, a timetable's instance or assets, or `None` for no schedule.",
    ),
    Demand(
        "schedule schedule_interval",
        since(2, 4),
        lambda value, given: known_items(value),
        "is a list or tuple, which may hold only assets",
        "Give one cron string. A stray comma makes a tuple. Wrap each URI in `Asset` or `Dataset`.",
    ),
    Demand("schedule timetable", since(2, 5), lambda value, given: isinstance(value, Class), "is a class", "Call it."),
    Demand(
        "schedule schedule_interval",
        since(before=(2, 6)),
        lambda value, given: value == "@continuous",
        "can be `@continuous` only since Airflow 2.6",
        "Give a cron string.",
    ),
    Demand("schedule schedule_interval", since(2, 2), _is_not_positive, "must be positive", WRITE_A_DURATION),
)
_OF_DEFAULT_ARGS = by_argument(
    Demand("start_date end_date", ALWAYS, _is_no_date_nor_its_text, "must be a `datetime`", WRITE_A_DATE),
    Demand("start_date", since(3, before=(3, 1)), _is_no_date, "must be a `datetime`", WRITE_A_DATE),
)
_OF_TIMETABLE = by_argument(
    Demand("timezone", since(2, 2), _is_no_zone, "is not a time zone", "Give an IANA name, such as `Europe/Paris`."),
    Demand("delta", since(2, 2), _is_not_positive, "must be positive", WRITE_A_DURATION),
    Demand(
        "delta interval",
        since(2, 5),
        lambda value, given: isinstance(value, int | float | str),
        "must be a `timedelta`",
        WRITE_A_DURATION,
        TypeError,
    ),
)
_OF_ASSET = by_argument(
    Demand(
        "name uri",
        since(2, 4),
        lambda value, given: value is not None and not (isinstance(value, str) and value.strip()),
        "of an asset must be a string that is not blank",
        "Give the asset a name or a URI.",
    ),
    Demand(
        "name uri",
        since(2, 4),
        lambda value, given: isinstance(value, str) and value.lower().startswith("airflow://"),
        "of an asset cannot have the scheme `airflow`",
        "Use another scheme, such as one that starts with `x-`.",
    ),
    Demand(
        "name uri",
        since(2, 4, before=(3, 1)),
        lambda value, given: isinstance(value, str) and not value.isascii(),
        "of an asset may hold only ASCII characters",
        "Percent-encode the others.",
    ),
    Demand(
        "name",
        since(3),
        lambda value, given: value in ("self", "context"),
        "of an asset cannot be `self` or `context`",
        "Choose another name.",
    ),
)


def check_dag(vm: Machine, args: Args, kwargs: Given) -> None:
    """`kwargs` include the positional arguments, by their names."""
    _check_keywords(vm, {name: kwargs[name] for name in kwargs if name not in facts.DAG_POSITIONAL[: len(args)]})
    if len(args) > 1:
        remedy = "Pass the others by name, as in `description=…`."
        refuse_in(vm, since(3), TypeError, "DAG() takes only its id by position", remedy)
    if sum(truth(vm, kwargs.get(name)) is True for name in ("schedule", "schedule_interval", "timetable")) > 1:
        message = "DAG() takes only one of `schedule`, `schedule_interval` and `timetable`"
        refuse_in(vm, ALWAYS, ValueError, message, "Keep `schedule` alone.")
    check(vm, _OF_DAG, kwargs, kwargs)
    defaults = kwargs.get("default_args")
    defaults = defaults if isinstance(defaults, dict) else {}
    check(vm, _OF_DEFAULT_ARGS, defaults, _OF_DEFAULT_ARGS.keys() & defaults.keys(), " in `default_args`")
    if _has_text_beside_zone(kwargs, defaults):
        message = "`start_date` in `default_args` cannot be a string if the DAG's own has a time zone"
        refuse_in(vm, BEFORE_3, AttributeError, message, "Remove it from `default_args`.")
    for params in (kwargs.get("params"), defaults.get("params")):
        check_params(vm, params)


def _has_text_beside_zone(kwargs: Given, defaults: Given) -> bool:
    start = kwargs.get("start_date")
    return isinstance(start, datetime) and start.tzinfo is not None and isinstance(defaults.get("start_date"), str)


def dag_keywords(vm: Machine) -> frozenset[str]:
    """All but those that the deployment's release surely lacks."""
    version = state_of(vm).version
    return facts.DAG_PARAMETERS - {
        name
        for name, (first, removed, _) in _KEYWORDS.items()
        if version.surely_before(*first) or (removed and version.surely_from(*removed))
    }


def _check_keywords(vm: Machine, kwargs: Given) -> None:
    for name, value in kwargs.items():
        if type(value) is Maybe or name == REST:
            continue
        if name in _KEYWORDS:
            first, removed, other = _KEYWORDS[name]
            remedy = f"Write `{other}` in its place." if other else "Remove it."
            if first and state_of(vm).version.given:
                refuse_in(vm, since(before=first), TypeError, f"DAG() takes no argument '{name}' yet", remedy)
            if removed and state_of(vm).version.given:
                refuse_in(vm, since(*removed), TypeError, f"Airflow 3's DAG() takes no argument '{name}'", remedy)
            if name == "schedule":
                note_need(vm, *first)
        elif name not in facts.DAG_PARAMETERS and not state_of(vm).version.is_newer_than_known:
            message = f"DAG() got an unexpected keyword argument '{name}'"
            refuse_in(vm, ALWAYS, TypeError, message, keyword_remedy(name, dag_keywords(vm) - kwargs.keys()))


def check_schedule_needs(vm: Machine, attrs: Given) -> None:
    """What a DAG needs once it has a schedule. `attrs` are all its arguments, with the schedule under `schedule`."""
    schedule, defaults = unwrap(attrs.get("schedule")), attrs["default_args"]
    if isinstance(schedule, AirflowObject) and schedule.cls.library and schedule.name == "Dataset":
        message = "a schedule of datasets must be a list"
        refuse_in(vm, since(before=(2, 9)), ValueError, message, "Put the dataset in square brackets.")
    if not _is_scheduled(schedule):
        return
    is_whole = all(type(key) is str for key in defaults)
    if is_whole and "start_date" not in defaults and attrs.get("start_date") is None:
        releases = since(2, 8) if attrs.get("catchup") is True else since(2, 8, before=(3,))
        refuse_in(vm, releases, ValueError, "this scheduled DAG needs a start_date", "Give it a fixed `start_date`.")
    if isinstance(schedule, str) and schedule == "@continuous":
        runs = attrs.get("max_active_runs", state_of(vm).options.get("max_active_runs_per_dag"))
        if runs is None or (isinstance(runs, int | str) and runs not in (0, 1, "0", "1")):
            message = "a `@continuous` DAG may have only one active run"
            releases = Releases((2, 6), is_settled=runs is not None)  # a deployment may have lowered the default
            refuse_in(vm, releases, ValueError, message, "Set `max_active_runs=1`.")
    if is_whole and "params" not in defaults:
        check_schemas(vm, attrs.get("params"))


def _is_scheduled(schedule: Value) -> bool:
    if isinstance(schedule, AirflowObject):
        return schedule.cls.library and schedule.name.startswith(("Asset", "Cron", "Dataset", "Delta", "Multiple"))
    if isinstance(schedule, list | tuple):
        return any(isinstance(item, AirflowObject) for item in schedule)
    return isinstance(schedule, str | timedelta) and bool(schedule)


def check_new_schedule(vm: Machine, name: str, attrs: Given, new: Value) -> None:
    """A DAG's timetable is made from its schedule once, when the DAG is."""
    old, remedy = attrs.get("schedule", timedelta(days=1)), "Pass the schedule to `DAG()`."
    if name == "schedule":
        refuse_in(vm, since(3), AttributeError, "a DAG's `schedule` cannot be assigned", remedy)
    elif "timetable" not in attrs and _surely_differ(old, new):
        message = "`schedule_interval` is assigned later, and no longer matches the DAG's timetable"
        refuse_in(vm, since(2, 4, before=(3,)), ValueError, message, remedy)


def _surely_differ(old: Value, new: Value) -> bool:
    from dagdocs.schedules.cron import parse

    if not all(isinstance(each, str | timedelta | None) for each in (old, new)):
        return False
    is_same_cron = isinstance(old, str) and isinstance(new, str) and parse(old) and parse(old) == parse(new)
    return old != new and not is_same_cron


def check_timetable(vm: Machine, name: str, args: Args, kwargs: Given) -> None:
    """Of one of Airflow's own timetables."""
    given = dict(kwargs)
    if name.startswith("Delta") and args:
        given["delta"] = args[0]
    elif name.startswith("Cron") and len(args) == 2:
        given["timezone"] = args[1]
        if name == "CronTriggerTimetable":
            message = f"{name} takes its `timezone` by name only"
            refuse_in(vm, since(2, 4, before=(3, 2)), TypeError, message, 'Write `timezone="UTC"`.')
    is_whole = REST not in given and all(map(is_known, args))
    if name.startswith(("Cron", "MultipleCron")) and "timezone" not in given and is_whole:
        message = f"{name} is missing the argument 'timezone'"
        refuse_in(vm, ALWAYS, TypeError, message, 'Add `timezone="UTC"`, or the zone that you mean.')
    if name.startswith(("Cron", "Delta", "MultipleCron")):
        check(vm, _OF_TIMETABLE, given, given)


def check_asset(vm: Machine, given: Given) -> None:
    if not check(vm, _OF_ASSET, given, given) and not given:
        refuse_in(vm, ALWAYS, TypeError, "an asset needs a name or a URI", "Give it one.")
