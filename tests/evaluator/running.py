"""Runs snippets through the evaluator, and through CPython to compare."""

from textwrap import dedent

from dagdocs.evaluator.files import Files
from dagdocs.evaluator.interpreter import evaluate_file
from dagdocs.evaluator.values import Maybe, OneOf, Text, Unknown
from dagdocs.frameworks.conventions import AIRFLOW
from dagdocs.libraries import Stdlib
from dagdocs.settings import Settings
from dagdocs.sources import WorkTree
from tests.builders import write


def evaluate(root, source, files=None, conventions=AIRFLOW, **settings):
    write(root, {"dags/main.py": source, **(files or {})})
    settings = Settings(dags=(root / "dags",), root=root, **settings)
    files = Files(WorkTree.of(settings), settings, "dags", conventions)
    return evaluate_file("dags/main.py", files, settings, [Stdlib()])


def value_of(root, source, files=None, **settings):
    """What the snippet leaves in `result`, provided that all of it was evaluated."""
    evaluation = evaluate(root, source, files, **settings)
    assert evaluation.error is None, evaluation.error.message
    assert [cause.reason for _, cause in evaluation.vm.doubts] == []
    return evaluation.module.scope.names["result"]


def cpython(source, **names):
    names["__name__"] = "__main__"
    exec(dedent(source), names)
    return names["result"]


def shown(value):
    """A value as text: `<1|2>` is one of several, `1?` may be absent, `1*` may repeat, and `…` is unknown."""
    if type(value) is OneOf:
        return f"<{'|'.join(map(shown, value.options))}>"
    if type(value) is Maybe:
        return shown(value.value) + ("*" if value.repeated else "?")
    if isinstance(value, Unknown):
        return repr(value.text) if type(value) is Text else "…"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{shown(key)}: {shown(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(shown, value))}]" if isinstance(value, list | tuple) else repr(value)
