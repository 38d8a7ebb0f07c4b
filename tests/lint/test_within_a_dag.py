"""Other spellings of the faults within one DAG, and innocent look-alikes."""

from datetime import UTC, datetime

import pytest

pytestmark = pytest.mark.slow


def in_dag(*lines, arguments=""):
    return f'with DAG("sales", {arguments}):\n' + "".join(f"    {line}\n" for line in lines)


def branching(returns, *lines):
    return in_dag(
        f'choose = BranchPythonOperator(task_id="choose", python_callable=lambda ds: {returns})',
        "a, b, c = [EmptyOperator(task_id=id) for id in 'abc']",
        *lines,
    )


EITHER = '"a" if ds else "b"'
JOIN = 'EmptyOperator(task_id="join")'
TOLERANT_JOIN = 'EmptyOperator(task_id="join", trigger_rule="none_failed_min_one_success")'
UNKNOWN_TASKS = 'for name in os.environ["MORE"].split(): EmptyOperator(task_id=name)'


@pytest.mark.parametrize(
    ("code", "skipped"),
    [
        (branching(EITHER, f"choose >> [a, b] >> {JOIN} >> c"), ["join"]),
        (branching(EITHER, "choose >> [a, b]", "a >> c", f"[c, b] >> {JOIN}"), ["join"]),
        (branching('["a"] if ds else ["b"]', f"choose >> [a, b] >> {JOIN}"), ["join"]),
        (branching(EITHER, "choose >> [a, b]", "a >> b"), ["b"]),
        (branching(EITHER, f"choose >> [a, b] >> {TOLERANT_JOIN} >> c"), []),
        (branching('["a", "b"]', f"choose >> [a, b] >> {JOIN}"), []),
        (branching("pick(ds)", f"choose >> [a, b] >> {JOIN}", "from elsewhere import pick"), []),
        (branching(EITHER, "choose >> [a, b]", f"[a, c] >> {JOIN}"), []),
        (branching('"a"', "choose >> [a, b]", f"b >> c >> {JOIN}"), []),
        (branching('"a"', "choose >> [a, b]", "a >> b"), []),
        (branching(EITHER, f"choose >> [a, b] >> {JOIN}", UNKNOWN_TASKS), []),
    ],
)
def test_skipped_join(found, code, skipped):
    assert [finding.task for finding in found("skipped-join", code)] == skipped


GROUP = 'with TaskGroup("eu") as eu: EmptyOperator(task_id="load")'


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (branching('"a" if ds else "z"', "choose >> [a, b]"), "`z`, which is not a task"),
        (branching('["a", "z"]', "choose >> [a, b]"), "`z`, which is not a task"),
        (branching('"load"', GROUP, "choose >> eu"), "`load`, which is not a task"),
        (branching('"c"', "choose >> [a, b]"), "does not directly follow"),
        (branching('"c"', "choose >> a >> c"), "does not directly follow"),
        (branching('["a", "c"]', "choose >> a >> c"), None),
        (branching('"eu.load"', GROUP, "choose >> eu"), None),
        (branching('"eu"', GROUP, "choose >> eu"), None),
        (branching('"a" if ds == "z" else None', "choose >> a"), None),
        (branching('f"load_{ds}"', "choose >> a"), None),
        (branching('"z"', "choose >> a", UNKNOWN_TASKS), None),
    ],
)
def test_unknown_branch_target(found, code, message):
    assert [message in each.message for each in found("unknown-branch-target", code)] == ([True] if message else [])


def pulling(expression):
    return f'PythonOperator(task_id="use", python_callable=lambda ti, name: {expression})'


@pytest.mark.parametrize(
    ("line", "count"),
    [
        (pulling('ti.xcom_pull(task_ids="gone")'), 1),
        (pulling('ti.xcom_pull("gone", key="rows")'), 1),
        (pulling('ti.xcom_pull(task_ids=["count", "gone"])'), 1),
        ("""BashOperator(task_id="use", bash_command="x", env={"N": '{{ task_instance.xcom_pull("gone") }}'})""", 1),
        (pulling('ti.xcom_pull(task_ids="count", key="gone")'), 0),
        (pulling('ti.xcom_pull(dag_id="other", task_ids="gone")'), 0),
        (pulling("ti.xcom_pull(task_ids=name)"), 0),
        ("""BashOperator(task_id="use", bash_command="{{ ti.xcom_pull(task_ids='gone', dag_id='other') }}")""", 0),
    ],
)
def test_unknown_xcom_task(found, line, count):
    assert len(found("unknown-xcom-task", in_dag('EmptyOperator(task_id="count")', line))) == count


def test_a_missing_group_prefix_is_suggested(found):
    [finding] = found("unknown-xcom-task", in_dag(GROUP, pulling('ti.xcom_pull("load")')))
    assert (finding.line, finding.remedy) == (4, "Did you mean `eu.load`?")


def test_independent_jobs_are_not_isolated(found):
    assert found("isolated-task", in_dag('EmptyOperator(task_id="a")', 'EmptyOperator(task_id="b")')) == []


@pytest.mark.parametrize(
    ("email", "fault"),
    [
        ('"team.example.com"', "has no @"),
        ('"a@example.com; b.example.com"', "Alert address 2 of the DAG `sales` has no @"),
        ('("a@example.com", "b@")', "no valid domain"),
        ('"a@example"', "no valid domain"),
        ('"a@example..com"', "no valid domain"),
        ('"a@example.com b@example.com"', "more than one @"),
        ('["a@example.com" "b@example.com"]', "more than one @"),
        ('"data team@example.com"', "no valid name"),
        ('"@example.com"', "no valid name"),
        ('"a@example.com;b+etl@mail.example.co.uk , "', None),
        ('"Data Team <data@example.com>"', None),
        ('"o\'brien@bücher.example"', None),
        ('"airflow@localhost"', None),
        ("\"{{ var.value.get('to', 'x') }}\"", None),
        ('os.environ["ALERTS"]', None),
        ("f\"data@{os.environ['DOMAIN']}\"", None),
        ("[]", None),
        ('[""]', None),
        ("None", None),
    ],
)
def test_invalid_email(found, email, fault):
    tasks = 'EmptyOperator(task_id="a")', 'EmptyOperator(task_id="b")'
    messages = [
        f.message for f in found("invalid-email", in_dag(*tasks, arguments=f'default_args={{"email": {email}}}'))
    ]
    assert [fault in message for message in messages] == ([True] if fault else [])


def test_an_invalid_email_on_a_task_is_placed_but_not_shown(found):
    code = in_dag('EmptyOperator(task_id="a")', 'EmptyOperator(task_id="b", email="private.example.com")')
    [finding] = found("invalid-email", code)
    assert (finding.task, finding.line) == ("b", 4)
    assert "private" not in repr(finding)


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ('default_args={"email": "a@example.com", "email_on_failure": False}', 1),
        ('default_args={"email_on_failure": True}', 1),
        ("on_success_callback=print", 1),
        ("on_failure_callback=print", 0),
        ('default_args={"on_failure_callback": [print]}', 0),
        ('default_args={"email": os.environ["ALERTS"]}', 0),
    ],
)
def test_no_failure_alert(found, arguments, count):
    assert len(found("no-failure-alert", in_dag('EmptyOperator(task_id="a")', arguments=arguments))) == count


@pytest.mark.parametrize(
    ("rule", "link", "count"), [("one_failed", ">>", 0), ("one_failed", ",", 1), ("all_done", ">>", 1)]
)
def test_a_task_that_waits_for_a_failure_may_report_it(found, rule, link, count):
    tasks = f'EmptyOperator(task_id="a") {link} EmptyOperator(task_id="tell", trigger_rule="{rule}")'
    assert len(found("no-failure-alert", in_dag(tasks))) == count


SENSOR = 'FileSensor(task_id="wait", filepath="x")'


@pytest.mark.parametrize(
    ("code", "count"),
    [
        (in_dag("@task.sensor", "def wait(): ...", "wait()"), 1),
        (in_dag(SENSOR, arguments="dagrun_timeout=None"), 1),
        (in_dag(SENSOR, arguments='default_args={"timeout": 60}'), 0),
        (in_dag(SENSOR, arguments='default_args={"execution_timeout": timedelta(hours=1)}'), 0),
        (in_dag(SENSOR, arguments="dagrun_timeout=timedelta(hours=1)"), 0),
        (in_dag('FileSensor(task_id="wait", filepath="x", timeout=int(os.environ["T"]))'), 0),
    ],
)
def test_sensor_without_timeout(found, code, count):
    assert len(found("sensor-without-timeout", code)) == count


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ('schedule="@daily", start_date=pendulum.datetime(2025, 1, 1, tz="Asia/Tokyo")', 1),
        ('schedule=timedelta(hours=6), default_args={"start_date": datetime(2025, 1, 1)}', 1),
        ('schedule="@hourly", start_date=datetime(2025, 12, 20)', 0),
        ('schedule="@hourly", start_date=datetime(2030, 1, 1)', 0),
        ('schedule="@yearly", start_date=datetime(2015, 1, 1)', 0),
        ('schedule="@daily", start_date=datetime(2020, 1, 1), end_date=datetime(2020, 1, 8)', 0),
        ('schedule="@once", start_date=datetime(2015, 1, 1)', 0),
        ("schedule=None, start_date=datetime(2015, 1, 1)", 0),
    ],
)
def test_catchup_backlog(found, monkeypatch, arguments, count):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(datetime(2026, 1, 1, tzinfo=UTC).timestamp())))
    code = in_dag('EmptyOperator(task_id="a")', arguments=f"catchup=True, {arguments}")
    assert len(found("catchup-backlog", code)) == count


@pytest.mark.parametrize(
    ("rule", "policy", "arguments", "count"),
    [
        ("required-alert-email", {"alert_email": "Ops@example.com"}, '"email": "a@example.com,ops@EXAMPLE.com"', 0),
        ("required-alert-email", {"alert_email": "ops@example.com"}, '"email": "devops@example.com"', 1),
        ("required-alert-email", {"alert_email": "example.com"}, '"email": "a@not-example.com"', 1),
        ("required-alert-email", {"alert_email": "@x.org"}, '"email": "a@x.org", "email_on_failure": False', 1),
        ("required-alert-email", {"alert_email": "@x.org"}, '"email": os.environ["TO"]', 0),
        ("required-owner", {"owner": True}, '"owner": os.environ["TEAM"]', 0),
        ("required-retries", {"min_retries": 2}, '"retries": 1', 1),
        ("required-retries", {"min_retries": 2}, '"retries": int(os.environ["N"])', 0),
        ("required-tags", {"tags": True}, "", 1),
        ("task-id-pattern", {"task_id": "[a-z]+"}, "", 0),
    ],
)
def test_policy(found, rule, policy, arguments, count):
    code = in_dag(GROUP, 'EmptyOperator(task_id="a")', arguments=f"default_args={{{arguments}}}")
    assert len(found(rule, code, {"policy": policy})) == count


def test_policy_is_silent_about_unknown_tags_and_docs(findings):
    code = "from elsewhere import DOC, TAGS\n" + in_dag("pass", arguments="doc_md=DOC, tags=TAGS")
    assert findings(code, {"policy": {"docs": True, "tags": ["finance"]}}) == ()
