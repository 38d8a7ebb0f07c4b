"""A run of a DAG, as `runs` reads it and as graphs and pages show it. Every field here may be published."""

from datetime import datetime
from typing import Literal, get_args

from dagdocs.model import Record

# What a framework's state amounts to. A roll-up of several takes the first of these that it holds.
Outcome = Literal["failed", "blocked", "retrying", "running", "waiting", "success", "skipped", "none"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)


class Count(Record, frozen=True):
    """How many instances of a task are in one state."""

    state: str  # in the framework's words: "upstream failed", "Completed"
    outcome: Outcome
    count: int = 1


class TaskState(Record, frozen=True):
    """All the instances of one task in one run."""

    counts: tuple[Count, ...]  # ordered as OUTCOMES
    start: datetime | None = None
    end: datetime | None = None

    @property
    def outcome(self) -> Outcome:
        return self.counts[0].outcome

    @property
    def words(self) -> str:
        """`success`, or for several instances `1 failed, 2 success`."""
        if len(self.counts) == 1 and self.counts[0].count == 1:
            return self.counts[0].state
        return ", ".join(f"{each.count} {each.state}" for each in self.counts)

    @property
    def seconds(self) -> float | None:
        return (self.end - self.start).total_seconds() if self.start and self.end else None

    @property
    def duration(self) -> str:
        """Empty if it is not known, or if the task never ran."""
        return duration(self.seconds) if self.seconds and self.seconds > 0 else ""

    @property
    def summary(self) -> str:
        return f"{self.words} · {self.duration}" if self.duration else self.words


class Run(Record, frozen=True):
    title: str
    tasks: dict[str, TaskState]  # by task id; a task whose state is not known for sure is absent
    critical_path: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # sentences on what is missing from this run, and why


def roll_up(states: list[TaskState]) -> TaskState:
    """Several instances, or tasks, as one: their counts, from the first start to the last end."""
    totals: dict[tuple[int, str], int] = {}
    for each in (each for state in states for each in state.counts):
        key = OUTCOMES.index(each.outcome), each.state
        totals[key] = totals.get(key, 0) + each.count
    timed = [state for state in states if state.start or state.end]
    starts, ends = [state.start for state in timed if state.start], [state.end for state in timed if state.end]
    return TaskState(
        tuple(Count(state, OUTCOMES[order], count) for (order, state), count in sorted(totals.items())),
        min(starts) if timed and len(starts) == len(timed) else None,
        max(ends) if timed and len(ends) == len(timed) else None,
    )


def duration(seconds: float) -> str:
    """A length of time, to about two figures: `40 ms`, `2.5 s`, `3 min 20 s`."""
    if seconds < 0.9995:
        return f"{max(seconds * 1000, 1):.0f} ms" if seconds else "0 s"
    if seconds < 59.5:
        return f"{seconds:.2g} s"
    large, small, unit = ("min", "s", 1) if seconds < 3599.5 else ("h", "min", 60)
    whole, rest = divmod(round(seconds / unit), 60)
    return f"{whole} {large} {rest} {small}" if rest else f"{whole} {large}"
