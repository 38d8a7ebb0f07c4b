"""What a rule is, and what it reports."""

from collections.abc import Callable, Iterable
from inspect import cleandoc
from textwrap import dedent
from typing import TypedDict

from msgspec import Struct

from dagdocs.frameworks import noun
from dagdocs.lint.repository import Repository
from dagdocs.model import Argument, Dag, Level, Place, Task


class Problem(Struct, frozen=True):
    """What a rule yields. It is reported at the task, if there is one, and else at the DAG.

    A message should hold no dates, counts or line numbers, so that a diff and a baseline can match it.

    Problems with one cause become one finding. The cause is `topic` if that is given, such as the id of a missing DAG.
    Otherwise it is the line, `place` or else the task's, with the message less the names of the DAG and the task.
    """

    message: str
    task: Task | None = None
    remedy: str | None = None
    place: Place | None = None  # the line to mend, if it is not the one that makes the task or DAG
    topic: str | None = None
    advice: bool = False  # it may well be meant, so it is `info` unless the settings give the rule a level


Check = Callable[[Dag, Repository], Iterable[Problem]]


class Rule(Struct, frozen=True):
    id: str
    level: Level
    summary: str  # one line of plain text
    why: str  # Markdown
    bad: str  # Python, without its imports
    good: str
    policy: str = ""  # the line under `lint.policy` that switches it on, for the examples
    check: Check | None = None  # none for a rule that the readers apply
    partial: bool = False


def rule(
    id: str, level: Level = "warning", *, partial: bool = False, bad: str = "", good: str = "", policy: str = ""
) -> Callable[[Check], Rule]:
    """Make a rule of a function. The first paragraph of its docstring says what it finds, and the rest says why.

    The function is called for each DAG whose graph is certain and, with `partial`, for the other DAGs too.
    """
    if not isinstance(id, str):
        raise TypeError('a rule needs an id, as in @rule("my-rule")')

    def define(check: Check) -> Rule:
        return Rule(id, level, *_split(check.__doc__ or id), _code(bad), _code(good), policy, check, partial)

    return define


def reported(id: str, level: Level, text: str, *, bad: str, good: str) -> Rule:
    """Describe a rule whose findings come from the readers, which alone see the code and its values."""
    return Rule(id, level, *_split(text), _code(bad), _code(good))


class Examples(TypedDict):
    bad: str
    good: str


def examples(diff: str) -> Examples:
    """A rule's two examples, written as a diff: a line with `-` is only in the bad one, with `+` only in the good."""
    lines = dedent(diff).splitlines()
    bad = "\n".join(line[2:] for line in lines if not line.startswith("+"))
    good = "\n".join(line[2:] for line in lines if not line.startswith("-"))
    return Examples(bad=bad, good=good)


def culprits(dag: Dag, tasks: list[Task]) -> list[tuple[str, Task | None]]:
    """What to name and where to report, for tasks that share a fault. If all do, it lies in the DAG's defaults."""
    if tasks and len(tasks) == len(dag.tasks):
        return [(f"the {noun(dag)} `{dag.id}`", None)]
    return [(f"`{task.id}`", task) for task in tasks]


def is_set(arguments: Iterable[Argument], *names: str) -> bool:
    """Whether one of these arguments is given, and is not switched off."""
    return any(each.name in names and each.value not in ("None", "False") for each in arguments)


def _code(text: str) -> str:
    return dedent(text).strip()


def _split(text: str) -> tuple[str, str]:
    summary, _, why = cleandoc(text).partition("\n\n")
    return " ".join(summary.split()), why
