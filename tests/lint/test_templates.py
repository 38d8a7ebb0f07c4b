from textwrap import dedent, indent

import pytest

from tests.builders import write
from tests.frameworks.airflow.reading import read_body

pytestmark = pytest.mark.slow

RULES = ("invalid-template", "template-not-found", "undefined-name", "unrendered-template")
DAILY = "schedule='@daily', start_date=datetime(2025, 1, 1)"
ON_ASSET = "schedule=[Asset('s3://a/b')]"


@pytest.fixture
def faults(findings, tmp_path):
    def scan(tasks, options=DAILY, before="", files=None, version="3.1.0"):
        write(tmp_path, {"requirements.txt": f"apache-airflow=={version}\n", **(files or {})})
        code = f"{dedent(before)}\nwith DAG('d', {options}):\n{indent(dedent(tasks), '    ')}"
        return [finding for finding in findings(code) if finding.rule in RULES]

    return scan


def bash(command, more=""):
    return f"BashOperator(task_id='t', bash_command={command!r}, {more})"


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("echo {{ ds }", "invalid-template"),
        ("{% if ds %}echo", "invalid-template"),
        ("docker ps --format '{{.Names}}'", "invalid-template"),
        ("echo ${#items[@]}", "invalid-template"),
        ("echo {{ ds | shout }}", "invalid-template"),
        ("echo {{ day }}", "undefined-name"),
        ("{% if ds %}{{ yesterday_ds }}{% endif %}", "undefined-name"),
        ("echo {{ partition_key }}", "undefined-name"),
        ("echo {{ var.bucket }}", "undefined-name"),
        ("echo {{ macros.ds_ad(ds, 1) }}", "undefined-name"),
        ("echo {{ params.size }}", "undefined-name"),
        ("echo {{ dag_run.conf['size'] or 1 }}", "undefined-name"),
        ("bash /srv/run.sh", "template-not-found"),
        ("scripts/run.sh", "template-not-found"),
        ("{% include 'head.txt' %}", "template-not-found"),
        ("echo { ds }", "unrendered-template"),
        ("echo { ti.xcom_pull(task_ids='a') }", "unrendered-template"),
    ],
)
def test_a_faulty_command(faults, command, rule):
    assert [(finding.rule, finding.task) for finding in faults(bash(command))] == [(rule, "t")]


@pytest.mark.parametrize(
    "command",
    [
        "echo {{ ds }} {{ logical_date | ds_nodash }} {{ var.value.a }} {{ conn.b.host }} {{ macros.mine.f(1) }}",
        "{% set day = ds %}{% for i in range(3) %}{{ day }}{{ i }}{{ loop.index }}{% endfor %}",
        "{% macro m(a) %}{{ a }}{% endmacro %}{{ m(1) }}{% do [].append(1) %}",
        "{% raw %}{{.Names}} {{ day }}{% endraw %}",
        "{{ day | default(1) }} {{ params.size | default(1) }} {{ params.get('size') }}",
        "{{ logical_date if logical_date is defined else execution_date }}",
        "{{ dag_run.conf['size'] if dag_run.conf else 1 }} {{ dag_run.conf.get('size', 1) }}",
        "{% include 'head.txt' ignore missing %}",
        "awk '{ print $1 }' ${ds} {ds}",
        "bash /srv/run.sh ",
    ],
)
def test_a_sound_command(faults, command):
    assert faults(bash(command)) == []


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("{{ day | shout }}", "user_defined_macros={'day': 1}, user_defined_filters={'shout': str.upper}"),
        ("{{ day }}", "user_defined_macros=private.MACROS"),
        ("{{ day }}", "template_undefined=jinja2.Undefined"),
        ("{{ day }}", "**private.OPTIONS"),
        ("{{.Names}}", "jinja_environment_kwargs={'variable_start_string': '[['}"),
        ("{{ params.size }}", f"{DAILY}, default_args={{'params': {{'size': 1}}}}"),
        ("{{ params.size }}", f"{DAILY}, params=private.PARAMS"),
        ("{{ params.size }} {{ dag_run.conf.size }}", "schedule=None"),
        ("run.sh", "template_searchpath='/srv/elsewhere'"),
        ("run.sh", "template_searchpath=os.environ['SCRIPTS']"),
        ("run.sh", "template_searchpath=os.getenv('SCRIPTS', 'dags')"),
        ("{{ dag_run.run_after }}", ON_ASSET),
    ],
)
def test_what_the_dag_provides_or_may(faults, command, options):
    assert faults(bash(command), options, "import jinja2, private") == []


def test_a_mistyped_param_is_reported_without_a_schedule(faults):
    [found] = faults(bash("{{ params.regoin }}"), "params={'region': 'eu'}")
    assert found.remedy == "Did you mean `region`?"


def test_a_run_that_an_asset_starts_has_no_date_on_airflow_3(faults):
    assert [found.rule for found in faults(bash("{{ ds }}"), ON_ASSET)] == ["undefined-name"]


def test_airflow_2_has_the_old_names(findings, tmp_path):
    write(tmp_path, {"requirements.txt": "apache-airflow==2.10.5\n"})
    code = f"from airflow import DAG\nfrom airflow.operators.bash import BashOperator\nwith DAG('d', {DAILY}):\n"
    write(tmp_path, {"dags/old.py": "from datetime import *\n" + code + "    " + bash("{{ prev_ds }}{{ loop }}")})
    assert ["`loop`" in finding.message for finding in findings() if finding.rule in RULES] == [True]


def test_a_branch_may_keep_scheduled_runs_away(faults):
    assert faults(f"BranchPythonOperator(task_id='b', python_callable=print) >> {bash('{{ dag_run.conf.a }}')}") == []


def test_a_fault_in_an_included_file_is_reported_at_its_line(faults):
    files = {"dags/run.sh": "{% set a = 1 %}{% include 'part.sh' %}", "dags/part.sh": "echo {{ a }}\necho {{ b }}"}
    [found] = faults(bash("run.sh"), files=files)
    assert (found.cause.file, found.cause.line) == ("dags/part.sh", 2)


def test_a_search_path_in_the_repository(faults):
    options, before = "template_searchpath=[Path(__file__).parent / 'bin']", "from pathlib import Path"
    assert faults(bash("run.sh"), options, before, {"dags/bin/run.sh": "echo"}) == []
    assert [found.rule for found in faults(bash("rnu.sh"), options, before)] == ["template-not-found"]


def test_messages_quote_no_value(faults):
    found = faults(bash("echo {{ 1 hunter22 }}", "env={'A': 'hunter22/run.sh'}"))
    assert len(found) == 2
    assert "hunter22" not in repr(found)


def test_text_with_holes(faults):
    def rules(command):
        return [found.rule for found in faults(f"BashOperator(task_id='t', bash_command=f{command!r})", before=before)]

    before = "home = os.environ['HOME_DIR']"
    assert rules("bash {home}/run.sh") == ["template-not-found"]
    assert rules("{home}/run.sh") == []
    assert rules("{{{{ {home} }}}} {{{{ params.{home} }}}}") == []
    assert rules("{home} {{{{ prev_ds }}}}") == ["undefined-name"]
    assert rules("{home} {{ds}}") == ["unrendered-template"]


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("pass", 1),
        ("template_fields = ('name',)", 0),
        ("def execute(self, context): return self.render_template(self.name, context)", 0),
    ],
)
def test_jinja_in_an_own_operator(faults, body, count):
    before = f"""
    from airflow.sdk import BaseOperator
    class Sync(BaseOperator):
        def __init__(self, name, **kwargs):
            super().__init__(**kwargs)
            self.name = name
        {body}
    """
    assert len(faults("Sync(task_id='t', name='a-{{ ds }}')", before=before)) == count


def test_jinja_in_plain_arguments(faults):
    assert len(faults(bash("a", "pool='{{ params.pool }}'"))) == 1
    assert len(faults(bash("{{ params.day }}", "params={'day': '{{ ds }}'}"))) == 1
    assert faults(bash("a", "doc_md='{{ ds }}', map_index_template='{{ task.cwd }}', queue='{{ ref(1) }}'")) == []


def test_a_misspelled_file_or_argument_gets_its_nearest_spelling(tmp_path):
    body = """
        from airflow.operators.bash import BashOperator
        from airflow.operators.python import PythonOperator
        BashOperator(task_id="a", bash_command="scripts/laod.sh")
        PythonOperator(task_id="b", python_callable=lambda bucket: 1, op_kwargs={"buckt": 1})
    """
    _, findings = read_body(tmp_path, body, {"dags/scripts/load.sh": "date"})
    assert {finding.rule: finding.remedy for finding in findings} == {
        "template-not-found": "Did you mean `load.sh`?",
        "callable-mismatch": "It is given `buckt`. Did you mean `bucket`?",
    }
