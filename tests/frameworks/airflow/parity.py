"""What the two readers must agree on beyond `comparison.differences`."""


def facts(task):
    found = {f"argument {each.name}": (each.value, each.template) for each in task.arguments}
    found |= {f"digest of {name}": digest for name, digest in (task.digests or {}).items()}
    found |= {"connections": task.connections, "variables": task.variables, "pulls": task.pulls}
    return found


def differences(static, live):
    """As (DAG, task, fact, static, live), for the tasks that both have."""
    real = {(dag.id, task.id): task for dag in live.dags for task in dag.tasks}
    found = []
    for dag in static.dags:
        for task in dag.tasks:
            if dag.status != "failed" and (dag.id, task.id) in real:
                ours, theirs = facts(task), facts(real[dag.id, task.id])
                differing = sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))
                found += [(dag.id, task.id, name, ours.get(name), theirs.get(name)) for name in differing]
    return found
