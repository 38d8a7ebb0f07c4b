"""A catalog's graphs as lines of text: the form in which `expected/` holds what the real packages build."""

import json

from dagdocs import manifest

TASK_FIELDS = ("operator", "group", "mapped", "trigger_rule", "retries", "owner")


def lines(dags):
    for dag in sorted(dags, key=lambda dag: dag["id"]):
        yield f"{dag['id']}: {dag['cron']} {sorted(dag['tags'])}"
        for task in sorted(dag["tasks"], key=lambda task: task["id"]):
            after = sorted(edge["to"] for edge in dag["edges"] if edge["from"] == task["id"])
            fields = " ".join(str(task[field]) for field in TASK_FIELDS)
            yield " > ".join([f"  {task['id']} ({fields})", *([" ".join(after)] if after else [])])


def of_catalog(catalog):
    return list(lines(json.loads(manifest.dumps(catalog))["dags"]))
