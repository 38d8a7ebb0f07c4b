"""The calls by which a task's own code starts another DAG, or looks at its runs."""

import re
from collections.abc import Iterator
from typing import Any

from dagdocs.extract.fields import as_label, as_list, unknown
from dagdocs.extract.idioms import argument
from dagdocs.extract.values import Alternatives, Call
from dagdocs.frameworks.airflow.idioms import AirflowIdioms
from dagdocs.frameworks.airflow.to_model.task import links_of
from dagdocs.model import Link, Unknown

_OPERATORS = {"ExternalTaskSensor", "TriggerDagRunOperator"}
_TRIGGERS = {"post_dag_run", "trigger_dag", "trigger_dag_run"}  # each takes the DAG's id first
_LOOKS = {"__eq__", "create_dagrun", "find", "get_dag_run", "get_dag_runs", "get_dr_count", "get_last_dagrun", "in_"}
_AT_RUNS = re.compile(
    r"""\.(DagRun|TaskInstance)\.(find|dag_id\.(__eq__|in_)) $
      | (\.get_dag_runs?|\.get_dr_count|\.dag\.get_last_dagrun) $""",
    re.VERBOSE,
)
_ENDPOINT = re.compile(r"/dags/([^/]+)/dag(?:Runs|_runs)/?$")
_ANY_RUN = Unknown("its code chooses the run")


class LinkingIdioms(AirflowIdioms):
    linking_calls = frozenset({*_OPERATORS, *_TRIGGERS, *_LOOKS, "post"})

    def links_in(self, call: Call) -> Iterator[Link]:
        if call.name in _OPERATORS:
            yield from links_of((call.name,), call.kwargs)
        elif call.name in _TRIGGERS:
            yield from (Link("triggers", dag) for dag in _ids(call))
        elif call.name == "create_dagrun" and call.receiver and call.receiver.name == "get_dag":
            yield from (Link("triggers", dag) for dag in _ids(call.receiver))
        elif call.name == "post":
            urls = (as_label(url) or "" for url in argument(call.args, call.kwargs, 0, "url"))
            for endpoint in filter(None, map(_ENDPOINT.search, urls)):
                yield Link("triggers", Unknown("it is only known at run time") if "{" in endpoint[1] else endpoint[1])
        elif _AT_RUNS.search(call.path):  # an unknown id is most often that of the task's own DAG
            yield from (Link("waits", dag, offset=_ANY_RUN) for dag in _ids(call) if isinstance(dag, str))


def _ids(call: Call) -> Iterator[str | Unknown]:
    pending: list[Any] = argument(call.args, call.kwargs, 0, "dag_id")
    for value in pending:
        if isinstance(value, Alternatives | list):
            pending += value.options if isinstance(value, Alternatives) else as_list(value)
        elif value is not None:
            yield value if isinstance(value, str) else unknown(value)
