"""The params and the `conf` that a run has."""

from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.values import Value
from dagdocs.frameworks.airflow.authoring.params import Param
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.context import Lack
from dagdocs.frameworks.airflow.faults.suspect import Suspect, keys_of
from dagdocs.phrases import Spelling


def lack(suspect: Suspect, task: Task, path: tuple[str, ...]) -> Lack | None:
    """Why a key is missing that the task reads whenever it runs. The reason starts with the key."""
    in_scheduled_runs = suspect.is_scheduled and not suspect.may_be_skipped(task)
    match path:
        case ("params", key, *_) if not hasattr(dict, key):
            return _lacking_param(suspect, task, key, in_scheduled_runs)
        case ("dag_run", "conf", key, *_) if in_scheduled_runs and not hasattr(dict, key):
            remedy = f"Give the DAG a param `{key}` with a default, and read that."
            return Lack(f"`{key}` from `dag_run.conf`, which is empty in a scheduled run", remedy)
    return None


def default(suspect: Suspect, task: Task, key: str) -> Value:
    values = [params[key] for params in map(unwrap, _declarations(suspect, task)) if key in (keys_of(params) or ())]
    value = values[-1] if values else None
    return value.attrs.get("value") if isinstance(value, Param) else value


def _declarations(suspect: Suspect, task: Task) -> list[Value]:
    """The one that wins comes last."""
    defaults = [holder.attrs.get("default_args") for holder in (suspect.dag, task.group) if holder]
    shared = [each.get("params") for each in defaults if isinstance(each, dict)]
    return [suspect.dag.attrs.get("params"), *shared, task.attrs.get("params")]


def _lacking_param(suspect: Suspect, task: Task, key: str, in_scheduled_runs: bool) -> Lack | None:
    """Whoever starts a run by hand can pass any param, so there only a slip of the keyboard is reported."""
    declared: set[str] = set()
    for keys in map(keys_of, _declarations(suspect, task)):
        if keys is None or key in keys:
            return None
        declared |= keys
    meant = Spelling(declared).mistyped(key)
    if (
        not (meant or in_scheduled_runs)
        or suspect.has_unseen_settings(suspect.dag)
        or suspect.has_unseen_settings(task)
    ):
        return None
    remedy = f"Did you mean `{meant}`?" if meant else "Add it to `params`."
    return Lack(f"`params.{key}`, which neither the task nor its DAG declares", remedy)
