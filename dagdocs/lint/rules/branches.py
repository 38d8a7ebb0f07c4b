"""Branches, and the tasks where they join again."""

from collections.abc import Iterator
from functools import cached_property, reduce
from operator import and_, or_

from dagdocs.lineage import walks
from dagdocs.lint.definition import Problem, examples, rule
from dagdocs.lint.repository import Repository
from dagdocs.model import Dag, Task, has_holes
from dagdocs.phrases import Spelling

_SKIPPED_IF_ANY_IS = ("all_success", "none_skipped")
_SKIPPED_IF_ALL_ARE = ("one_success", "none_failed_min_one_success", "none_failed_or_skipped", "one_done")


@rule(
    "unknown-branch-target",
    **examples("""
      with DAG("sales"):
          choose = BranchPythonOperator(
    -         task_id="choose", python_callable=lambda: "full"
    +         task_id="choose", python_callable=lambda: "full_load"
          )
          choose >> [
              EmptyOperator(task_id="full_load"),
              EmptyOperator(task_id="quick_load"),
          ]
    """),
)
def unknown_branch_target(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A branch chooses a task that does not exist, or that does not follow it.

    An id that is not in the DAG fails the branch, but only on the day that it is returned. An id that is not
    downstream makes the branch skip everything that is. Inside a task group, an id includes the group's.
    """
    graph = _Graph(dag)
    for branch in [task for task in dag.tasks if task.branch_targets]:
        following = set(graph.children[branch.id])
        for target in branch.branch_targets:
            if not target or has_holes(target) or target in following:
                continue
            chosen = graph.members(target)
            if not chosen and not repository.may_have_task(dag, target):
                hint = Spelling(following).hint(target) or graph.spelling.hint(target)
                yield Problem(f"`{branch.id}` can choose `{target}`, which is not a task.", branch, hint)
            elif chosen and following.isdisjoint(chosen) and not graph.runs_indirectly(branch, chosen):
                message = f"`{branch.id}` can choose `{target}`, which does not directly follow it."
                yield Problem(message, branch, "Add the dependency, or choose the first task of the path.")


@rule(
    "skipped-join",
    **examples("""
      with DAG("sales"):
          @task.branch
          def choose(logical_date=None):
              return "full" if logical_date.day == 1 else "quick"

          loads = [EmptyOperator(task_id="full"), EmptyOperator(task_id="quick")]
          choose() >> loads >> EmptyOperator(
              task_id="report",
    +         trigger_rule="none_failed_min_one_success",
          )
    """),
)
def skipped_join(dag: Dag, repository: Repository) -> Iterator[Problem]:
    """A task that joins the paths of a branch is skipped along with the paths not taken.

    With the default trigger rule, `all_success`, one skipped upstream task skips the join and all that follows it.
    The run still succeeds, so nobody is told. The rule is silent if the branch may choose several paths at once.
    """
    graph = _Graph(dag)
    for branch in [task for task in dag.tasks if task.branch_exclusive]:
        for join, when in _skipped_joins(graph, branch):
            remedy = 'Give it `trigger_rule="none_failed_min_one_success"`.'
            yield Problem(f"`{join.id}` is skipped {when}.", join, remedy)


class _Graph:
    """Views of a DAG's graph, each made only if a branch needs it."""

    def __init__(self, dag: Dag) -> None:
        self._dag = dag

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return {task.id: task for task in self._dag.tasks}

    @cached_property
    def children(self) -> dict[str, list[str]]:
        return walks.children(self._dag)

    @cached_property
    def parents(self) -> dict[str, list[str]]:
        return walks.reverse(self.children)

    @cached_property
    def position(self) -> dict[str, int]:
        return {id: index for index, id in enumerate(walks.in_order(self.parents))}

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling(self.tasks)

    def members(self, name: str) -> list[str]:
        return [name] if name in self.tasks else walks.members(self._dag, name)

    def below(self, task: Task) -> list[str]:
        """What follows the task, in dependency order."""
        return sorted(walks.reachable(self.children, self.children[task.id]), key=self.position.__getitem__)

    def runs_indirectly(self, branch: Task, chosen: list[str]) -> bool:
        """A later task can run if the branch also chooses the way there, or if it tolerates skips."""
        later = set(chosen).intersection(self.below(branch))
        return any(not branch.branch_exclusive or self.tasks[id].trigger_rule not in _SKIPPED_IF_ANY_IS for id in later)


def _skipped_joins(graph: _Graph, branch: Task) -> Iterator[tuple[Task, str]]:
    """The tasks that a branch skips by mistake, each with when that happens.

    All of the branch's choices are followed at once: a set of choices is an integer, with a bit for each. In
    `choose >> [a, b] >> join`, `a` is skipped on 0b10 and `b` on 0b01, so `join` is skipped on 0b11: always.
    """
    first = set(graph.children[branch.id])
    if len(first) < 2:
        return
    choices = [first.intersection(graph.members(target)) for target in branch.branch_targets]
    choices = [chosen for chosen in choices if chosen]
    if not choices:
        return
    every = (1 << len(choices)) - 1
    chosen_by = dict.fromkeys(first, 0)
    for bit, chosen in enumerate(choices):
        chosen_by.update({id: chosen_by[id] | 1 << bit for id in chosen})
    on_path: dict[str, int] = {}  # the choices that lead to each task
    skipped: dict[str, int] = {}  # the choices that skip it
    lost: set[str] = set()  # always skipped: only the first on each path is reported
    for id in graph.below(branch):
        task, parents = graph.tasks[id], graph.parents[id]
        on_path[id] = reduce(or_, (on_path.get(parent, 0) for parent in parents), chosen_by.get(id, 0))
        skipped[id] = _inherited_skips(task, [skipped.get(parent, 0) for parent in parents])
        if id in first and task.kind != "teardown":
            skipped[id] |= every & ~on_path[id]
        always = bool(on_path[id]) and skipped[id] == every
        if always and lost.isdisjoint(parents):
            yield task, f"whichever path `{branch.id}` chooses"
        elif not always and skipped[id] & chosen_by.get(id, 0):
            yield task, f"even when `{branch.id}` chooses it"
        if always:
            lost.add(id)


def _inherited_skips(task: Task, upstream: list[int]) -> int:
    if task.trigger_rule in _SKIPPED_IF_ANY_IS:
        return reduce(or_, upstream)
    return reduce(and_, upstream) if task.trigger_rule in _SKIPPED_IF_ALL_ARE else 0
