"""The names that Airflow gives to a task's templates and function as it runs, by release."""

from typing import NamedTuple

Release = tuple[int, ...]

_ALWAYS = """
    dag dag_run ds ds_nodash inlets macros outlets params prev_start_date_success run_id task task_instance
    task_instance_key_str ti ts ts_nodash ts_nodash_with_tz var
"""
ADDED: dict[str, Release] = {
    name: release
    for release, names in {
        (1,): _ALWAYS,
        (2, 2): """conn data_interval_end data_interval_start logical_date prev_data_interval_end_success
                   prev_data_interval_start_success""",
        (2, 4): "triggering_dataset_events",
        (2, 5): "expanded_ti_count",
        (2, 8): "prev_end_date_success",
        (2, 9): "map_index_template",
        (2, 10): "inlet_events outlet_events",
        (3,): "task_reschedule_count triggering_asset_events",
        (3, 3): "asset_state_store partition_date partition_key task_state_store",
        (3, 4): "loop",
    }.items()
    for name in names.split()
}

# With what to write in a template instead, where there is something.
REMOVED_IN_3: dict[str, str | None] = {
    "conf": None,
    "execution_date": "logical_date",
    "expanded_ti_count": None,
    "next_ds": "data_interval_end | ds",
    "next_ds_nodash": "data_interval_end | ds_nodash",
    "next_execution_date": "data_interval_end",
    "prev_ds": None,
    "prev_ds_nodash": None,
    "prev_execution_date": None,
    "prev_execution_date_success": "prev_data_interval_start_success",
    "test_mode": None,
    "tomorrow_ds": "macros.ds_add(ds, 1)",
    "tomorrow_ds_nodash": "macros.ds_add(ds, 1) | replace('-', '')",
    "triggering_dataset_events": "triggering_asset_events",
    "yesterday_ds": "macros.ds_add(ds, -1)",
    "yesterday_ds_nodash": "macros.ds_add(ds, -1) | replace('-', '')",
}

# Airflow 3 leaves these out of a run that has no logical date, such as one that an asset starts.
DATED = frozenset(
    {"data_interval_end", "data_interval_start", "ds", "ds_nodash", "logical_date", "ts", "ts_nodash"}
    | {"prev_data_interval_end_success", "prev_data_interval_start_success", "ts_nodash_with_tz"}
)
NAMES = frozenset(ADDED.keys() | REMOVED_IN_3.keys())  # of any release
OCCASIONAL = frozenset({"exception", "reason", "templates_dict", "try_number"})  # for some operators and callbacks


def has(name: str, release: Release) -> bool:
    """Whether every Airflow whose version starts with `release` knows the name."""
    if name in REMOVED_IN_3 and not () < release < (3,):
        return False
    return name in NAMES and name != "loop" and ADDED.get(name, (1,)) <= max(release, (2,))


class Lack(NamedTuple):
    """Why a name is not there."""

    reason: str  # a clause that follows the name
    remedy: str


def lack(name: str, release: Release, *, on_assets: bool = False) -> Lack | None:
    """Why one of `NAMES` is missing on every Airflow whose version starts with `release`, if it is.

    `on_assets` says that assets start the DAG.
    """
    if release >= (3,) and name in REMOVED_IN_3:
        instead = REMOVED_IN_3[name]
        remedy = f"Use `{instead}`." if instead else "Nothing replaces it, so work the value out in the task."
        return Lack("which Airflow 3 removed from the context", remedy)
    if release >= (3,) and on_assets and name in DATED:
        return Lack("which Airflow 3 does not give to a run that an asset starts", "Use `dag_run.run_after`.")
    added = ADDED.get(name, ())
    if release < added[: len(release)]:
        version = ".".join(map(str, added))
        return Lack(f"which the context only has from Airflow {version} on", "Do without it, or upgrade Airflow.")
    return None
