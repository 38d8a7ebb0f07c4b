"""How Airflow's users name connections, Variables, XComs and template files."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from dagdocs.extract.code import keywords_of, literal_strings
from dagdocs.extract.idioms import SCRIPTS, Idioms, T, UseKind, argument
from dagdocs.frameworks import FRAMEWORKS

DOCUMENTS = (".json", ".yaml", ".yml", ".html")

_KEY = r"""(?:(?:\.get\(|\[)\s*['"]([^'"{}]+)['"]\s*[,)\]]|\.(?!get\()(\w+))"""
_VARIABLE = re.compile(rf"(?<![\w.'\"])var\.(?:value|json){_KEY}")
_CONNECTION = re.compile(rf"(?<![\w.'\"])conn{_KEY}")
_PULL = re.compile(r"xcom_pull\((?:[^()]|\([^()]*\)){0,2000}\)")
_ELSEWHERE = {"**", "include_prior_dates", "run_id"}
_OPENS_A_CONNECTION = ("Hook", "Hook.get_hook", ".get_connection", ".get_connection_from_secrets", ".Connection.get")


class AirflowIdioms(Idioms):
    framework = "airflow"
    public_arguments = FRAMEWORKS[framework].public_arguments

    def in_call(self, path: str, args: Sequence[T], kwargs: Mapping[str, T]) -> Iterator[tuple[UseKind, T]]:
        for name, value in kwargs.items():
            if name.endswith(("conn_id", "conn_ids")):
                yield "connections", value
        path = f".{path}"
        if path.endswith(_OPENS_A_CONNECTION):
            yield from (("connections", name) for name in args[:1])
        elif path.endswith(".Variable.get"):
            yield from (("variables", key) for key in argument(args, kwargs, 0, "key"))
        elif path.endswith(".xcom_pull"):
            yield from (("pulls", ids) for ids in _pulled(args, kwargs))

    def in_template(self, expression: str) -> Iterator[tuple[UseKind, str]]:
        for quoted, dotted in _VARIABLE.findall(expression):
            yield "variables", quoted or dotted
        for quoted, dotted in _CONNECTION.findall(expression):
            yield "connections", quoted or dotted
        for call in _PULL.findall(expression):
            yield from (("pulls", task) for task in _pulled_in_template(call) if "{" not in task)

    def file_endings(self, argument: str) -> tuple[str, ...]:
        return SCRIPTS + DOCUMENTS if argument.endswith("_file") else SCRIPTS


IDIOMS = AirflowIdioms()


def _pulled(args: Sequence[T], kwargs: Mapping[str, T]) -> list[T]:
    """The `task_ids` of a pull, unless it may be from another DAG or run."""
    if argument(args, kwargs, 1, "dag_id") or not _ELSEWHERE.isdisjoint(kwargs):
        return []
    return argument(args, kwargs, 0, "task_ids")


def _pulled_in_template(call: str) -> list[str]:
    try:
        node = ast.parse(call.replace("\\", ""), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):  # Jinja's own syntax, as in `'load_' ~ table`
        return []
    if not isinstance(node, ast.Call):
        return []
    return [task for ids in _pulled(node.args, keywords_of(node)) for task in literal_strings(ids)]
