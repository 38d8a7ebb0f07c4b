"""What is kept of an exported run. A field that is not here is never read, so it cannot be published."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from dagdocs.errors import UserError
from dagdocs.model import Count, Record, TaskState

Origin = Literal["Airflow", "Prefect 1", "Prefect"]  # the title of a framework
UNRECOGNISED = Count("unrecognised state", "none")  # its own words may be anything, so they are not kept
NO_STATE = Count("no state", "none")


class Input(Record, frozen=True):
    """A result that an instance received."""

    instance: str
    parameter: str | None  # None if the export does not say


class Instance(Record, frozen=True):
    """One execution of a task."""

    key: str  # unique in its run
    state: TaskState
    task: str | None = None  # the task's id, in the exports that give it
    name: str = ""  # or else the instance's name
    function: str | None = None
    inputs: tuple[Input, ...] = ()
    alias: str | None = None  # another key by which inputs may name it
    repeated: bool = False  # its task may have more instances
    nested: bool = False  # it ran inside another task


class Export(Record, frozen=True):
    """One run, or a page of one."""

    origin: Origin
    instances: tuple[Instance, ...]
    dag: str | None = None
    run: str | None = None  # its id
    title: str | None = None
    total: int | None = None  # how many instances there are, if this is only some of them; 0 if that is not known
    remarks: tuple[str, ...] = ()
    file: Path = Path()


def state(count: Count, start: object, end: object) -> TaskState:
    return TaskState((count,), moment(start), moment(end))


def moment(written: object) -> datetime | None:
    if not written:
        return None
    try:
        time = datetime.fromisoformat(str(written))
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise UserError("It has a time that is not in ISO 8601 form. Export it again, as JSON.") from None
