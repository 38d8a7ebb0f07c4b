"""What the two readers must agree on beyond `comparison.differences`."""

# By DAG: the arguments that the readers are known to see differently.
KNOWN = {
    # Values that exist only when a task runs have different stand-ins.
    "a_dag_function_with_open_keywords": {"op_args"},
    "a_group_mapped_by_keywords": {"op_args"},
    "a_mapped_group": {"op_args"},
    "the_argument_of_a_mapped_group_in_a_string": {"bash_command"},
    "expanding_over_nothing": {"expand_kwargs", "op_kwargs"},
    # The static reader lists what an own `__init__` stores, and the live one what it is given.
    "a_subclass_that_sets_arguments": {"table"},
    "an_operator_with_a_mixin_that_names_it": {"table"},
    "an_output_in_another_field": {"source", "stored"},
    # Airflow's decorators add arguments that nobody wrote.
    "clean_orders": {"definition_name"},
    "raw_orders": {"definition_name"},
    "the_names_of_decorators": {"expect_airflow", "inherit_env", "pre_execute", "use_dill"},
    "the_names_of_virtualenv_decorators": {"expect_airflow", "inherit_env"},
}


def facts(task, known):
    found = {f"argument {each.name}": (each.value, each.template) for each in task.arguments if each.name not in known}
    found |= {f"digest of {name}": digest for name, digest in (task.digests or {}).items() if name not in known}
    found |= {"connections": task.connections, "variables": task.variables, "pulls": task.pulls}
    return found


def differences(static, live):
    """As (DAG, task, fact, static, live), for the tasks that both have."""
    real = {(dag.id, task.id): task for dag in live.dags for task in dag.tasks}
    found = []
    for dag in static.dags:
        for task in dag.tasks:
            if dag.status != "failed" and (dag.id, task.id) in real:
                ours, theirs = (facts(each, KNOWN.get(dag.id, ())) for each in (task, real[dag.id, task.id]))
                differing = sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))
                found += [(dag.id, task.id, name, ours.get(name), theirs.get(name)) for name in differing]
    return found
