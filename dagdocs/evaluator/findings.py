"""What an evaluation has to report, as findings on the scanned file."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from dagdocs.evaluator.exceptions import describe, instance_of
from dagdocs.evaluator.gate import HostType, is_raised
from dagdocs.evaluator.interpreter import Evaluation
from dagdocs.evaluator.machine import CallSite, Raised
from dagdocs.evaluator.values import Cause
from dagdocs.model import UNREAD_FILE, Finding, Level, Place

_QUOTED = re.compile(r"""(['"])(?!(?:str|int|float|bool|list|tuple|dict|set|bytes|NoneType)\1)(?:\\.|.)*?(?:\1|$)""")
_QUOTE_THEIR_VALUES = ("builtins", "json", "re", "yaml")  # other libraries' messages may hold a value bare


def finding(rule: str, level: Level, file: str, site: CallSite, message: str, dag: str | None = None) -> Finding:
    return Finding(rule, level, file, site.line, dag, message, cause=_elsewhere(file, site.line, site.place))


def unresolved(file: str, site: CallSite, cause: Cause, effect: str, dag: str | None = None) -> Finding:
    """`effect` says what is uncertain, as in "Task `a` may not exist"."""
    message = f"{effect}: {cause.reason}."
    place = _elsewhere(file, site.line, cause.place)
    return Finding("unresolved", "info", file, site.line, dag, message, None, place, cause.remedy, cause.setting)


def with_remedy(findings: Iterable[Finding], remedy: str) -> list[Finding]:
    """Give a framework's last resort to each `unresolved` finding whose cause has no remedy of its own."""
    return [replace(each, remedy=remedy) if each.is_doubt and each.remedy is None else each for each in findings]


def _elsewhere(file: str, line: int, place: Place) -> Place | None:
    return place if place != Place(file, line) else None


def of_file(evaluation: Evaluation, dags: Sequence[str], show_values: bool) -> list[Finding]:
    """The findings that belong to no one graph. An `unresolved` one that names no DAG says that some may be missing."""
    vm, file = evaluation.vm, evaluation.vm.file
    dag = dags[0] if len(dags) == 1 else None
    first_sites: dict[Cause, CallSite] = {}
    for site, cause in vm.doubts:
        first_sites.setdefault(cause, site)
    found = [unresolved(file, site, cause, "Part of the file was not evaluated") for cause, site in first_sites.items()]
    concerned: Sequence[str | None] = [*dags] or [None]
    for site, cause in dict.fromkeys(vm.load_risks):
        found += [unresolved(file, site, cause, "The file may not load", each) for each in concerned]
    for site, call in vm.io:
        found.append(
            finding("parse-time-io", "warning", file, site, f"`{call}` runs each time the file is parsed.", dag)
        )
    if evaluation.limited:
        message = "Reading stopped at a limit, so the rest of the file was not checked."
        found.append(finding(UNREAD_FILE, "error", file, vm.stopped_at or vm.site, message, dag))
    if error := evaluation.error:
        cls = instance_of(vm, error).cls
        rule = getattr(cls.host, "rule", "import-error") if isinstance(cls, HostType) else "import-error"
        failure = finding(rule, "error", file, error.site, _message(evaluation, error, show_values), dag)
        found.insert(0, replace(failure, topic=_topic(error)))
    return distinct(found)


def _topic(error: Raised) -> str | None:
    """A missing module or name is one cause, whichever files import it."""
    return error.message if error.public and is_raised(error, ImportError) else None


def _message(evaluation: Evaluation, error: Raised, show_values: bool) -> str:
    """Text that the repository's code or a library wrote may hold any value, so by default little of it is kept."""
    name = instance_of(evaluation.vm, error).name
    if error.public:
        return f"{name}: {error.message}"
    if show_values:
        return describe(evaluation.vm, error)[:500]
    cls = instance_of(evaluation.vm, error).cls
    if error.message and isinstance(cls, HostType) and cls.host.__module__.partition(".")[0] in _QUOTE_THEIR_VALUES:
        return f"{name}: {_QUOTED.sub('…', error.message.splitlines()[0][:200])}"
    return f"{name} is raised."


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    return list(dict.fromkeys(findings))
