import pytest

from dagdocs.model import CODE
from tests.frameworks.airflow.reading import read_body

HOOK = """
class Hook:
    "Loads."
    LOW = 1
    HIGH = 2

    def run(self):
        return self.LOW
"""


def code_digest(root, hook):
    body = "from hooks import Hook\n@task\ndef load():\n    return Hook().run()\nload()"
    dag, _ = read_body(root, body, {"dags/hooks.py": hook})
    return dag.tasks[0].digests[CODE]


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("LOW = 1", "LOW = 3", True),
        ("self.LOW", "self.HIGH", True),
        ("LOW = 1\n    HIGH = 2", "LOW = 2\n    HIGH = 1", True),
        ("LOW = 1\n    HIGH = 2", "HIGH = 2\n    LOW = 1", False),
        ("Loads.", "Loads orders.", False),
    ],
)
def test_a_tasks_code_includes_the_classes_that_it_uses(tmp_path, old, new, changes):
    before, after = code_digest(tmp_path / "a", HOOK), code_digest(tmp_path / "b", HOOK.replace(old, new))
    assert (before != after) is changes


@pytest.mark.parametrize("base", ["", "enum.Enum"])
@pytest.mark.parametrize(
    ("use", "method", "edited", "changes"),
    [
        ("Limits.LOW", "", "LOW", True),
        ("Limits.LOW", "", "HIGH", False),
        ("Limits.LOW, vars(Limits)", "", "HIGH", True),
        ("Limits.LOW, Limits.__dict__", "", "HIGH", True),
        ("Limits.top()", "@classmethod\n    def top(cls): return cls.HIGH", "HIGH", True),
    ],
)
def test_of_a_class_of_constants_only_those_that_a_task_names_count(tmp_path, base, use, method, edited, changes):
    body = f"from hooks import Limits\n@task\ndef load():\n    return {use}\nload()"
    old = f"import enum\nclass Limits({base}):\n    LOW = 1\n    HIGH = 2\n    {method}\n"
    versions = {"a": old, "b": old.replace(f"{edited} = ", f"{edited} = 9")}
    a, b = (read_body(tmp_path / n, body, {"dags/hooks.py": h})[0].tasks[0].digests[CODE] for n, h in versions.items())
    assert (a != b) is changes


def test_an_operators_code_includes_the_methods_that_execute_calls(tmp_path):
    body = """
    from airflow.models import BaseOperator
    from hooks import Hook
    class Load(BaseOperator):
        def hook(self):
            return Hook()
        def execute(self, context):
            return self.hook().run()
    Load(task_id="load")
    """
    hooks = {"a": HOOK, "b": HOOK.replace("LOW = 1", "LOW = 3"), "c": HOOK.replace("Loads.", "Other.")}
    a, b, c = (read_body(tmp_path / n, body, {"dags/hooks.py": h})[0].tasks[0].digests[CODE] for n, h in hooks.items())
    assert a == c != b
