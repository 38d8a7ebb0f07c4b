"""Writes synthetic Airflow 3 repositories: `python generate.py FOLDER COUNT`.

A repository has equal shares of four styles, and about 20 tasks a DAG, in graphs of random shape.
"""

import json
import random
import sys
from pathlib import Path

SUBJECTS = "accounts campaigns carts devices ledger parcels payments reviews sessions suppliers".split()
ACTIONS = "fetch validate enrich dedupe publish archive score notify".split()

SHARED = '''"""What the teams' DAGs have in common."""

from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, TaskGroup


def options(team):
    return dict(start_date=datetime(2026, 3, 1), tags=[team], default_args={"owner": team, "retries": 1})


def mirror(name, team, cron, tables):
    with DAG(name, schedule=cron, doc_md=f"Mirrors *{len(tables)}* tables.", **options(team)) as dag:
        begin, finish = EmptyOperator(task_id="begin"), EmptyOperator(task_id="finish")
        for table in tables:
            with TaskGroup(table) as group:
                steps = ("dump", "test", "swap")
                dump, test, swap = (BashOperator(task_id=s, bash_command=f"{s} {table}") for s in steps)
                dump >> test >> swap
            begin >> group >> finish
    return dag
'''
FROM_FILES = '''"""An Airflow DAG for each folder of table definitions."""

from pathlib import Path

import yaml
from shared import mirror

for folder in sorted(Path(__file__).with_name("mirrors").iterdir()):
    spec = yaml.safe_load((folder / "mirror.yaml").read_text())
    spec["tables"] += [yaml.safe_load(path.read_text())["name"] for path in sorted(folder.glob("table_*.yaml"))]
    mirror(folder.name, **spec)
'''
WAREHOUSE = '''"""Helpers that the tasks' functions call."""

import logging

from airflow.providers.amazon.aws.hooks.s3 import S3Hook
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.sdk import Variable


def export(table, day):
    rows = PostgresHook("warehouse").get_records(f"SELECT * FROM {table} WHERE day = %s", [day])
    lines = [",".join(str(cell) for cell in row) for row in rows if row]
    if not lines:
        logging.warning("%s has no rows", table)
        return 0
    S3Hook("lake").load_string("\\n".join(lines), key=f"{table}/{day}.csv", bucket_name=Variable.get("bucket"))
    return len(lines)
'''
WORKING_DAG = """from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, task
from shared import options
from warehouse import export

with DAG("{name}", schedule="0 {hour} * * *", **options("{team}")):
"""
WORKING_TASKS = """
    @task
    def export_{table}(ds=None):
        return export("{name}.{table}", ds)

    build = SQLExecuteQueryOperator(task_id="build_{table}", conn_id="warehouse", sql="sql/{name}_{table}.sql")
    build >> export_{table}()
"""
QUERY = """INSERT INTO {name}.{table}
WITH recent AS (SELECT id, amount, day FROM raw.{table} WHERE day = '{{{{ ds }}}}')
SELECT r.day, o.kind, {measures}
FROM recent r LEFT JOIN raw.{other} o ON o.id = r.id
GROUP BY r.day, o.kind;
"""
MEASURES = [
    f"{function}({value})"
    for function in ("SUM", "MIN", "MAX", "AVG", "COUNT")
    for value in ("r.amount", "DISTINCT r.id", "r.amount * o.rate", "ABS(r.amount)", "COALESCE(o.rate, r.amount)")
]


def random_graph(rng, size):
    """Each task's name, and the names of one or two recent tasks before it."""
    names = [f"{rng.choice(ACTIONS)}_{rng.choice(SUBJECTS)}_{n}" for n in range(size)]
    return {name: rng.sample(names[max(0, n - 6) : n], min(n, rng.choice((1, 2)))) for n, name in enumerate(names)}


def with_operators(name, team, cron, graph):
    text = "from airflow.providers.standard.operators.bash import BashOperator\n"
    text += "from airflow.sdk import DAG, Asset\nfrom shared import options\n\n"
    text += f"with DAG('{name}', schedule='{cron}', doc_md='Runs **{name}**.', **options('{team}')):\n"
    for n, (task, before) in enumerate(graph.items(), 1):
        outlets = f", outlets=[Asset('{name}')]" if n == len(graph) else ""
        text += f"    {task} = BashOperator(task_id='{task}', bash_command='run {task}'{outlets})\n"
        text += f"    [{', '.join(before)}] >> {task}\n" if before else ""
    return text


def with_taskflow(name, team, source, graph):
    text = "from airflow.sdk import Asset, dag, task\nfrom shared import options\n\n\n"
    text += f"@dag(schedule=[Asset('{source}')], **options('{team}'))\ndef {name}():\n    '''Follows {source}.'''\n"
    for task, before in graph.items():
        text += (
            f"\n    @task\n    def {task}(*inputs):\n        '''Does {task}.'''\n        return sum(map(len, inputs))\n"
        )
        text += f"\n    {task}_done = {task}({', '.join(f'{other}_done' for other in before)})\n"
    return text + f"\n\n{name}()\n"


def repository(count, seed=7):
    rng = random.Random(seed)
    files, source = {"shared.py": SHARED, "from_files.py": FROM_FILES}, None
    for n in range(count):
        name, team = f"{rng.choice(SUBJECTS)}_{n}", f"team_{rng.randrange(10)}"
        cron, graph = f"{rng.randrange(60)} {rng.randrange(24)} * * *", random_graph(rng, rng.randint(8, 32))
        spec = {"team": team, "cron": cron, "tables": rng.sample(SUBJECTS, rng.randint(3, 9))}
        if n % 4 == 0:
            files[f"{team}/{name}.py"], source = with_operators(name, team, cron, graph), name
        elif n % 4 == 1:
            files[f"{team}/{name}.py"] = with_taskflow(name, team, source, graph)
        elif n % 4 == 2:
            files[f"{team}/{name}.py"] = f"# An Airflow DAG\nfrom shared import mirror\n\nmirror('{name}', **{spec})\n"
        else:
            files[f"mirrors/{name}/mirror.yaml"] = "".join(f"{key}: {json.dumps(v)}\n" for key, v in spec.items())
    return files


def one_large_dag(tasks):
    return {
        "shared.py": SHARED,
        "large.py": with_operators("large", "data", "@daily", random_graph(random.Random(7), tasks)),
    }


def one_dag_of_models(tasks):
    """As in a dbt project: six tiers, each model made from up to three of any earlier tier, so edges are long."""
    rng, tier = random.Random(7), tasks // 6
    names = [f"model_{n}" for n in range(tasks)]
    graph = {
        name: rng.sample(names[: n // tier * tier], rng.randint(1, 3) * (n >= tier)) for n, name in enumerate(names)
    }
    return {"shared.py": SHARED, "models.py": with_operators("models", "data", "@daily", graph)}


def one_generating_file(dags):
    """Five config files for each DAG."""
    files = {"shared.py": SHARED, "from_files.py": FROM_FILES}
    for n in range(dags):
        files[f"mirrors/mirror_{n}/mirror.yaml"] = f"team: team_{n % 10}\ncron: '{n % 60} * * * *'\ntables: []\n"
        files |= {f"mirrors/mirror_{n}/table_{t}.yaml": f"name: {SUBJECTS[t]}_{n}\n" for t in range(4)}
    return files


def with_work(count, seed=7):
    """DAGs of eight SQL tasks and eight Python tasks. The SQL files differ in structure, so each is parsed."""
    rng = random.Random(seed)
    files = {"shared.py": SHARED, "warehouse.py": WAREHOUSE}
    for n in range(count):
        name, team = f"{rng.choice(SUBJECTS)}_{n}", f"team_{rng.randrange(10)}"
        text = WORKING_DAG.format(name=name, team=team, hour=rng.randrange(24))
        for table in rng.sample(SUBJECTS, 8):
            names = {"name": name, "table": table, "other": rng.choice(SUBJECTS)}
            text += WORKING_TASKS.format(**names)
            files[f"{team}/sql/{name}_{table}.sql"] = QUERY.format(**names, measures=", ".join(rng.sample(MEASURES, 4)))
        files[f"{team}/{name}.py"] = text
    return files


def sharing_assets(count):
    """Each file imports two names from one module, which has an asset for every DAG."""
    assets = "".join(f"TABLE_{n} = Asset('s3://lake/table_{n}')\n" for n in range(count + 1))
    files = {"tables.py": f"from airflow.sdk import Asset\n\n{assets}"}
    for n in range(1, count + 1):
        files[f"load_{n}.py"] = (
            "from airflow.providers.standard.operators.bash import BashOperator\nfrom airflow.sdk import DAG\n"
            f"from tables import TABLE_{n // 2}, TABLE_{n}\n\nwith DAG('load_{n}', schedule=[TABLE_{n // 2}]):\n"
            f"    BashOperator(task_id='load', bash_command='true', outlets=[TABLE_{n}])\n"
        )
    return files


def linked_by_sensors(count):
    """Each DAG waits for the one before it and for a much earlier one, so it depends on all earlier ones."""
    files = {}
    for n in range(count):
        text = "from airflow.providers.standard.operators.bash import BashOperator\n"
        text += "from airflow.providers.standard.sensors.external_task import ExternalTaskSensor\n"
        text += f"from airflow.sdk import DAG\n\nwith DAG('step_{n}', schedule='@daily'):\n"
        text += "    work = BashOperator(task_id='work', bash_command='true')\n"
        for other in sorted({n - 1, n // 2} - {-1, n}):
            text += f"    ExternalTaskSensor(task_id='after_{other}', external_dag_id='step_{other}') >> work\n"
        files[f"step_{n}.py"] = text
    return files


def write(root, files):
    for name, text in files.items():
        path = Path(root, "dags", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return Path(root)


if __name__ == "__main__":
    write(sys.argv[1], repository(int(sys.argv[2])))
