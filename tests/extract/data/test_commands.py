"""Data in shell commands, containers and dbt selections, and the setting `data_rules`."""

import pytest

from dagdocs import lint
from dagdocs.diff.edits.usage import possible_dbt_files
from dagdocs.errors import UserError
from dagdocs.model import Place, Work
from dagdocs.settings import load
from tests.extract.data.tasks import flow, gaps, read, task_of

DBT = {
    "dbt/dbt_project.yml": "name: shop\nprofile: shop",
    "dbt/profiles.yml": "shop: {target: prod, outputs: {prod: {type: postgres, dbname: dw, schema: mart}}}",
    "dbt/models/sources.yml": "sources: [{name: raw, tables: [{name: orders}]}]",
    "dbt/models/staged.sql": "select * from {{ source('raw', 'orders') }}",
    "dbt/models/daily.sql": "select * from {{ ref('staged') }}",
}


def bash(command, more=""):
    return f"BashOperator(task_id='t', bash_command={command!r}, {more})"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("gsutil -m cp -r gs://a/x/* /tmp && gsutil mv gs://a/y gs://b/y", "gs://a/x/* gs://a/y > gs://a/y gs://b/y"),
        ("gcloud storage rsync ./out gs://b/site --recursive", "> gs://b/site"),
        ("aws --profile p s3 sync s3://a/x s3://b/y --exclude '*.tmp' --delete", "s3://a/x > s3://b/y"),
        ("bq --location US load --replace --source_format CSV p:d.t gs://a/x ./s.json", "gs://a/x > p.d.t"),
        ("bq query --destination_table=d.b --project_id=p 'select 1 from d.a'", "p.d.a > p.d.b"),
        ('bq query "select 1 from \\`p.d.a\\`"', "p.d.a >"),
        ('curl $URL | psql -h $HOST -c "\\COPY raw.a FROM STDIN" 2>&1', "> raw.a"),
        ("psql db <<EOF\ndelete from a where x = 'it''s';\nEOF\necho done", "> a"),
        ('T=orders; export S=raw\npsql -tAc "truncate $S.${T}_$DAY"', "> raw.orders_{DAY}"),
        ("echo 'truncate a' | mysql", "> a"),
        ("bash -ec 'gsutil rm gs://a/$(date +%F)/x'", "> gs://a/{output}/x"),
        ("echo gsutil rm gs://a/x # gsutil rm gs://a/y", ">"),
        ("etl --source-table a --dest_table=b --dest_dataset=d --temp-table c", "a > d.b"),
        ("etl --project p --table-id d.t --input gs://a/x --jar gs://a/x.jar", "gs://a/x > p.d.t?"),
        ("etl --target-gcs-bucket b --target-gcs-path k --s3-bucket c", "> gs://b/k"),
        ("etl --source-tables d.a d.b,d.c --dest-table-names d.x d.y", "d.a d.b d.c > d.x d.y"),
        ("etl --outputs gs://a/x gs://a/y --source-table d.a now", "d.a > gs://a/x gs://a/y"),
        ("etl --timetable weekly --create-table true", ">"),
    ],
)
def test_commands(tmp_path, command, expected):
    assert flow(task_of(tmp_path, bash(command))) == expected


def test_scripts_and_queries_are_followed_into_their_files(tmp_path):
    files = {
        "dags/bin/load.sh": "#!/bin/bash\n# it's daily\npsql -f /opt/airflow/dags/sql/a.sql\nbash bin/load.sh\n",
        "dags/sql/a.sql": "-- a\ninsert into a select * from b",
    }
    task = task_of(tmp_path, bash("bash $AIRFLOW_HOME/dags/bin/load.sh "), files)
    assert (flow(task), task.gaps) == ("b > a", ())
    assert [work.name for work in task.runs] == list(files)
    assert task.writes[0].place == Place("dags/sql/a.sql", 2)


@pytest.mark.parametrize(
    ("command", "kinds"),
    [("echo hi; sleep 1", []), ("etl run", ["unseen"]), ("echo 'open", ["unparsed"]), ('psql -c "$Q"', ["unknown"])],
)
def test_what_is_not_followed_is_said(tmp_path, command, kinds):
    assert gaps(task_of(tmp_path, bash(command))) == kinds


def test_a_shell_that_starts_itself_is_cut_short(tmp_path):
    task = task_of(tmp_path, bash("$X; gsutil rm gs://a/x", "env={'X': 'sh -c $X;$X'}"))
    assert flow(task) == "> gs://a/x"


def test_a_container_names_data_in_its_command_and_environment(tmp_path):
    body = """
from kubernetes.client import V1EnvVar
KubernetesPodOperator(
    task_id='t', image='eu.example.com/team/loader:7', cmds=['sh', '-c'], arguments=['gsutil cp gs://$B/x .; load'],
    env_vars=[V1EnvVar(name=k, value=v) for k, v in {'B': 'a', 'DATASET_ID': 'd', 'TABLE_ID': 't'}.items()],
)
"""
    task = task_of(tmp_path, body)
    assert (flow(task), gaps(task), task.runs) == ("gs://a/x > d.t?", ["container"], (Work("image", "loader"),))


def test_an_argument_called_image_is_not_always_a_container(tmp_path):
    assert task_of(tmp_path, "ResizeOperator(task_id='t', image='cat.png')").runs == ()
    assert task_of(tmp_path, "JobOperator(task_id='t', image='etl', cmds=['etl'])").runs == (Work("image", "etl"),)


def test_own_rules_replace_the_guess(tmp_path):
    body = "GKEStartPodOperator(task_id='t', image='x/export:1', arguments=['--table', 'a'], env_vars={'TO': 'b'})"
    rules = [
        {"image": "*/export:*", "reads": "raw.<--table>", "writes": "gs://<$TO>/<--table>/"},
        {"operator": "Other*", "writes": "wrong"},
        {"writes": "<--absent>"},
    ]
    task = task_of(tmp_path, body, data_rules=rules)
    assert (flow(task), task.gaps, task.reads[0].via) == ("raw.a > gs://b/a/", (), "setting")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data_rules": [{"operator": "A"}]}, "needs `reads` or `writes`"),
        ({"data_rules": [{"reads": "<a"}]}, "must be a name with fields"),
        ({"data_rules": [{"reads": "a"}]}, "would fit every task"),
        ({"sql_dialect": {"dw": "postgre"}}, "must name one of"),
    ],
)
def test_wrong_settings_are_refused(tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        load({"dags": ".", **settings}, tmp_path)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (bash("cd /opt/airflow/dbt && dbt deps && dbt run -s daily | tee log"), "dw.mart.staged > dw.mart.daily"),
        (bash("dbt build --project-dir $HOME/dbt --select +daily"), "dw.raw.orders > dw.mart.daily dw.mart.staged"),
        (bash("$PROGRAM run --select daily", "cwd='/srv/dbt'"), "dw.mart.staged > dw.mart.daily"),
        (bash("dbt debug"), ">"),
        ("DbtRunOperator(task_id='t', dir='/dbt', models='staged')", "dw.raw.orders > dw.mart.staged"),
        (
            "DockerOperator(task_id='t', image='x/dbt', command=['run', '-s', 'staged'])",
            "dw.raw.orders > dw.mart.staged",
        ),
    ],
)
def test_dbt_selections(tmp_path, body, expected):
    assert flow(task_of(tmp_path, body, DBT)) == expected


@pytest.mark.parametrize("flags", ["", "--full-refresh"])
def test_unknown_words_of_a_dbt_command_get_no_flag(tmp_path, flags):
    task = task_of(tmp_path, bash(f"dbt run {flags} {{{{ ti.xcom_pull() }}}}"), DBT)
    assert (gaps(task), task.writes, task.runs) == (["unknown"], (), (Work("dbt", "dbt run {ti.xcom_pull}"),))


def test_an_unknown_dbt_command_may_run_any_node(tmp_path):
    task = task_of(tmp_path, bash("dbt {{ ti.xcom_pull() }}"), DBT)
    assert (gaps(task), task.writes, task.runs) == (["unknown"], (), (Work("dbt", "dbt {ti.xcom_pull}"),))
    assert set(possible_dbt_files(task)) >= {"dbt/models/staged.sql", "dbt/models/daily.sql"}


def test_a_dbt_project_elsewhere_is_a_gap(tmp_path):
    task = task_of(tmp_path, bash("dbt run -s daily"))
    assert (gaps(task), task.runs) == (["absent"], (Work("dbt", "dbt run --select daily"),))


@pytest.mark.parametrize(("selection", "count"), [("dayly", 1), ("daily", 0), ("{{ params.x }}", 0)])
def test_a_selection_that_matches_nothing_is_a_finding(tmp_path, selection, count):
    catalog = read(tmp_path, bash(f"dbt run -s {selection}"), DBT)
    findings = lint.check(catalog, load({"dags": "dags"}, tmp_path)).findings
    assert [finding.rule for finding in findings].count("dbt-not-found") == count


@pytest.mark.parametrize(
    ("command", "expected", "left"),
    [
        ("sudo -u postgres timeout -s KILL 60 psql -c 'truncate a'", "> a", []),
        ("time env A=1 nice -n 5 gsutil rm gs://a/x", "> gs://a/x", []),
        ("find . -name '*.csv' -exec gsutil cp {} gs://a/x/ ';'", "> gs://a/x/", ["unknown"]),
        ("find . -name '*.csv' -delete", ">", []),
        ("gsutil ls gs://a/x | xargs -n 1 gsutil rm", "gs://a/x >", ["unknown"]),
        ("trap 'gsutil cp log gs://a/log' EXIT", "> gs://a/log", []),
        ("eval gsutil rm gs://a/x", "> gs://a/x", []),
        ("diff <(gsutil cat gs://a/x) x", "gs://a/x >", []),
        ("bq mk --view 'select 1 from d.a' d.v", "d.a > d.v", []),
        ("bq cp d.a,d.b d.c", "d.a d.b > d.c", []),
        ("bq rm -r -f d", ">", ["unknown"]),
        ("hdfs dfs -put a.csv /raw/a", "> hdfs://{namenode}/raw/a", []),
        ("hadoop distcp hdfs://a/x s3a://b/y", "hdfs://a/x > s3://b/y", []),
        ("azcopy copy a.csv 'https://shop.blob.core.windows.net/raw/a.csv?sig=x'", "> wasbs://raw/a.csv", []),
        ('gsutil rm gs://a/x && echo "run # 1" # it\'s done', "> gs://a/x", []),
        ('for s in a b; do for t in x y; do psql -c "truncate $s.$t"; done; done', "> a.x a.y b.x b.y", []),
        ('for t in $TABLES; do psql -c "truncate a.$t"; done', "> a.{t}", []),
        ("psql -c \"set search_path = 'raw'; truncate a\"", "> raw.a", []),
        ("gsutil cat gs://{{ var.value.file }}", "gs://{var.file} >", []),
        ("for t in a b; do if [ $t != b ]; then bq rm -f d.$t; fi; done", "> d.{t}", []),
        ("xargs -I TBL bq rm -f d.TBL", "> d.{item}", []),
        ("bq mk -d ${PROJECT}:staging", ">", ["unknown"]),
        ("hadoop fs -cp file:///tmp/x hdfs://a/y; hdfs dfs -ls -t hdfs://a/x", "hdfs://a/x > hdfs://a/y", []),
        ("bq query 'select 1 from d.a where x<>(select x from d.b)'", "d.a d.b >", []),
        ("psql -c 'alter table cars alter column model type text'", "> cars", []),
        ("psql -c '-- daily\n{{ var.value.setup }}; truncate a'", "> a", ["unknown"]),
        ("command -v psql && trap - INT && hdfs dfs -get hdfs://a/x", "hdfs://a/x >", []),
        ("psql -v t=a -c 'truncate :t'", ">", ["unknown"]),
    ],
)
def test_a_command_names_its_data_or_has_a_gap(tmp_path, command, expected, left):
    task = task_of(tmp_path, bash(command))
    assert (flow(task), gaps(task)) == (expected, left)


def test_a_file_that_sql_includes_is_followed_once(tmp_path):
    files = {"sql/a.sql": "truncate a;\n\\ir b.sql", "sql/b.sql": "truncate b;\n\\i a.sql"}
    task = task_of(tmp_path, bash("psql -f sql/a.sql"), files)
    assert (flow(task), gaps(task)) == ("> a b", [])


@pytest.mark.parametrize("start", ["cp -r /opt/repo/dbt /tmp/run && cd /tmp/run", "cp /etc/key.json dbt/ && cd dbt"])
def test_a_dbt_project_is_followed_through_a_copy(tmp_path, start):
    task = task_of(tmp_path, bash(f"{start} && dbt run -s staged"), DBT)
    assert (flow(task), gaps(task)) == ("dw.raw.orders > dw.mart.staged", [])


def test_a_table_that_a_dbt_model_names_directly_is_read(tmp_path):
    model = "{# from old.rates #}select extract(day from o.at) from {{ ref('staged') }} o join fx.rates r"
    model += " on true cross join o.tags"
    task = task_of(tmp_path, bash("cd dbt && dbt run -s daily"), DBT | {"dbt/models/daily.sql": model})
    assert flow(task) == "dw.mart.staged fx.rates > dw.mart.daily"
