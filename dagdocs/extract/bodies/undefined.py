"""Names that a task's code reads, and that nothing defines on any path."""

import builtins
import re
import symtable
from collections.abc import Iterator

from msgspec.structs import replace

from dagdocs.evaluator import findings
from dagdocs.evaluator.machine import CallSite
from dagdocs.model import FLOW_BODY, Dag, Finding, Observation, is_installed
from dagdocs.phrases import Spelling
from dagdocs.sources import Sources, read_text

_DEFINES_UNSEEN = re.compile(r"\b(?:globals|vars|exec)\(|\bimport \*|builtins|sys\.modules")
_SUPPLIED = {"WindowsError", "virtualenv_string_args"}  # by Windows, and by the script in which Airflow runs a function


def undefined_names(dag: Dag, sources: Sources) -> Iterator[Finding]:
    for task in filter(None, (*dag.tasks, dag.body)):
        for seen in task.observations:
            if seen.kind == "name" and (defined := _globals_without(seen, sources)) is not None:
                who = "The flow" if task.id == FLOW_BODY else f"Task `{task.id}`"
                message = f"{who} reads `{seen.text}`, which is not defined."
                line = task.place.line if task.place and task.place.file == dag.file else dag.line
                site = CallSite(seen.place, seen.place.line if seen.place.file == dag.file else line)
                found = findings.finding("failing-code", "warning", dag.file, site, message, dag.id)
                remedy = Spelling(defined).hint(seen.text) or "Define or import it."
                yield replace(found, task=None if task.id == FLOW_BODY else task.id, remedy=remedy)


def _globals_without(seen: Observation, sources: Sources) -> set[str] | None:
    """Those of the file, if its text shows that the name is meant to be one of them, and is not.

    The evaluation alone does not show that: it may have missed the branch that defines the name.
    """
    name, source = seen.text, read_text(sources, seen.place.file)
    if name in _SUPPLIED or hasattr(builtins, name) or is_installed(seen.place.file) or _DEFINES_UNSEEN.search(source):
        return None
    try:
        tables = [symtable.symtable(source, "", "exec")]
    except (SyntaxError, ValueError):
        return None
    defined: set[str] = set()
    for table in tables:
        tables += table.get_children()
        bound = (each for each in table.get_symbols() if each.is_assigned() or each.is_imported())
        defined.update(each.get_name() for each in bound if table is tables[0] or each.is_declared_global())
    users = (table for table in tables if table.get_lineno() <= seen.place.line and name in table.get_identifiers())
    nearest = max(users, key=lambda table: table.get_lineno(), default=None)
    return defined if nearest and nearest.lookup(name).is_global() and name not in defined else None
