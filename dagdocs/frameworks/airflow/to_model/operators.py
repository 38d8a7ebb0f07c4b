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
# What `BaseOperator` derives from in one release or another.
_BEHIND_EVERY_OPERATOR = frozenset(
    "AbstractOperator DAGNode DependencyMixin GenericDAGNode LoggingMixin Operator TaskMixin Templater object".split()
)


@lru_cache(maxsize=4096)
def telling(classes: tuple[str, ...]) -> tuple[str, ...]:
    """The class, and those of its bases that say something about it."""
    return (*classes[:1], *(name for name in classes[1:] if name not in _BEHIND_EVERY_OPERATOR))


@lru_cache(maxsize=4096)
def kind_of(classes: tuple[str, ...]) -> TaskKind:
    return next((kind for name, kind in _KINDS.items() if name in classes), "task")
