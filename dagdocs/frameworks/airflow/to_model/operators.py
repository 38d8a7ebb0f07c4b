"""The kind of a task, by the classes that its operator derives from."""

from functools import lru_cache

from dagdocs.model import TaskKind

# The first that fits. A SubDAG is a sensor by descent, and `LatestOnlyOperator` a branch that makes no choice.
_KINDS: dict[str, TaskKind] = {
    "SubDagOperator": "subdag",
    "BaseSensorOperator": "sensor",
    "LatestOnlyOperator": "task",
    "BranchMixIn": "branch",
    "BaseBranchOperator": "branch",
    "BranchPythonOperator": "branch",
    "BranchSQLOperator": "branch",
}


@lru_cache(maxsize=4096)
def kind_of(classes: tuple[str, ...]) -> TaskKind:
    return next((kind for name, kind in _KINDS.items() if name in classes), "task")
