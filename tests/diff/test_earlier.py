"""A manifest of dagdocs 0.1 as the base."""

import json

from tests.repositories import dag_file

BODY = """
    def region():
        return Variable.get("region")

    @task(retries=1, email_on_retry=False)
    def load():
        return region()

    load()
"""


def test_only_what_it_knew_is_compared(repo):
    repo.commit({"dags/a.py": dag_file("a", BODY, "schedule=None")})
    task = {"id": "load", "name": "load", "operator": "@task", "function": "load", "group": None, "mapped": False}
    task |= {"trigger_rule": "all_success", "retries": 1, "owner": "data"}
    task |= {"arguments": [{"name": "email_on_retry"}]}  # whose value it did not publish
    dag = {"id": "a", "key": "a", "file": "dags/a.py", "framework": "airflow", "status": "complete", "cron": None}
    dag |= {"tags": [], "owners": ["data"], "start_date": "2024-01-01T00:00:00", "catchup": False}
    dag |= {"arguments": [{"name": "default_args"}], "tasks": [task], "edges": []}
    repo.write({"old.json": json.dumps({"version": 1, "dags": [dag], "findings": []})})
    diff = repo.diff(base=repo.path / "old.json")
    assert (diff["dags"], diff["findings"]) == ([], {"new": [], "fixed": []})

    repo.edit("dags/a.py", "retries=1", "retries=2")
    ((changed,),) = (dag["tasks"] for dag in repo.diff(base=repo.path / "old.json")["dags"])
    assert [each["name"] for each in changed["differences"]] == ["retries"]
