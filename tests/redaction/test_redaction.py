import msgspec
import pytest

from dagdocs.model import Argument, Asset, Catalog, Edge, Finding, Link, Place, Unknown
from dagdocs.readers.exclusion import exclude
from dagdocs.redaction import Redactor, match_assets
from dagdocs.settings import Settings
from dagdocs.sources import WorkTree
from tests.builders import catalog, dag, task, write

S = "Zq8mK2vX91"


@pytest.fixture
def redact(tmp_path):
    def run(*dags, files=None, findings=(), **settings):
        files = {"dags/a.py": "", **(files or {})}
        redactor = Redactor(WorkTree(write(tmp_path, files)), Settings(dags=(), root=tmp_path, **settings))
        return match_assets(redactor.redact(catalog(*dags, findings=findings), files, "dags/a.py"))

    return run


def with_arguments(**values):
    return dag("a", task("t", arguments=tuple(Argument(*pair) for pair in values.items())))


def shown(result):
    return {argument.name: argument.value for argument in result.dags[0].tasks[0].arguments}


def test_values_are_published_by_allow_list(redact):
    raw = with_arguments(queue="big", sql="select 1", url=f"a://b:{S}@c", api_key="x", other=Unknown("why"))
    assert shown(redact(raw)) == {"queue": "big", "sql": None, "url": None, "api_key": None, "other": None}
    opted = {"queue": "big", "sql": "select 1", "url": "a://b:***@c", "api_key": "***", "other": Unknown("why")}
    assert shown(redact(raw, show_values=True)) == opted


def test_a_parameter_is_hidden_whatever_its_name(redact):
    raw = dag("a", parameters=(Argument("queue", "orders"),))
    assert redact(raw).dags[0].parameters == (Argument("queue"),)
    assert redact(raw, show_values=True).dags[0].parameters == raw.parameters


@pytest.mark.parametrize(
    "origin",
    [
        {"files": {"dags/a.py": f"PASSWORD = '{S}'"}},
        {"files": {"lib/config.py": f"config = dict(api_key='{S}')"}},
        {"files": {"config.yml": f"db:\n  password: {S}\n"}},
        {"files": {"config.json": f'{{"url": "db://me:{S}@host"}}'}},
        {"env": {"SLACK_TOKEN": S}},
        {"env": {"DATABASE": f"db://me:{S}@host"}},
        {"variables": {"warehouse": {"logins": [{"password": S}]}}},
        {"variables": {"warehouse": f'{{"secret": "{S}"}}'}},
    ],
)
def test_a_secret_is_masked_wherever_it_flows(redact, origin):
    flowing = task(f"t_{S}", condition=S, pool=Unknown(S), outlets=(Asset(S),), links=(Link("waits", S),), emails=(S,))
    raw = dag("a", flowing, Edge("start", f"t_{S}", S), doc=S.upper(), tags=(S,), assumptions=(S,))
    result = redact(raw, findings=[Finding("import-error", "error", "dags/a.py", 1, "a", f"KeyError: {S}")], **origin)
    assert S.lower() not in repr(result).lower()
    assert result.dags[0].edges == (Edge("start", "t_***", "***"),)


def test_a_slice_of_a_secret_is_masked(redact):
    result = redact(dag("a", task(f"t_{S[:9]}"), doc=f"It ends in {S[1:]}, not in Ab12Cd34."), env={"API_TOKEN": S})
    assert (result.dags[0].tasks[0].id, result.dags[0].doc) == ("t_***", "It ends in ***, not in Ab12Cd34.")


def test_common_words_under_sensitive_keys_do_not_spoil_ids(redact):
    files = {"config.yml": "password: airflow\nsecret: orders_loader\nsecret_name: orders\nauth_key: AUTH_KEYS"}
    raw = dag("a", task("orders_loader"), doc="orders in airflow need AUTH_KEYS", tags=("token:eth",))
    result = redact(raw, files=files, variables={"token_tables": ["orders_loader"], "password": "1"}).dags[0]
    assert (result.tasks[0].id, result.tasks[0].owner, result.doc, result.tags) == (
        "orders_loader",
        "airflow",
        raw.doc,
        raw.tags,
    )


def test_an_ordinary_word_as_a_password_is_masked_in_prose_only(redact):
    result = redact(dag("warehouse_load", doc="Log in with warehouse."), env={"DB_PASSWORD": "warehouse"}).dags[0]
    assert (result.id, result.doc) == ("warehouse_load", "Log in with ***.")


def test_tasks_that_differ_only_in_a_secret_stay_apart(redact):
    result = redact(dag("a", f"t_{S}>t_{S[::-1]}"), variables={"api_keys": [S, S[::-1]]}).dags[0]
    assert [each.id for each in result.tasks] == ["t_***~1", "t_***~2"]
    assert result.edges == (Edge("t_***~1", "t_***~2", None),)


def test_asset_uris_lose_credentials_and_queries_but_keep_their_identity(redact):
    uris = [
        "db://me:pw@host/t",
        "https://me@host/t",
        "abfss://box@host/t",
        "s3://b/k?v=1",
        "s3://b/k?v=2",
        "s3://b/k?v=1",
    ]
    result = redact(dag("a", task("t", outlets=tuple(Asset(uri, uri) for uri in uris))))
    bare = ["db://host/t", "https://host/t", "abfss://box@host/t", "s3://b/k?***", "s3://b/k?***2", "s3://b/k?***"]
    assert result.dags[0].tasks[0].outlets == tuple(Asset(uri, uri) for uri in bare)


def test_text_that_is_not_unicode_can_be_written(redact):
    result = redact(with_arguments(sql="\ud800"), dag("b", doc="\ud800"))
    assert msgspec.json.decode(msgspec.json.encode(result), type=Catalog).dags[1].doc == "?"


def test_a_secret_from_another_file_is_reported_where_it_is_used(redact):
    files = {"lib/config.py": f"import os\nLOGIN = '{S}'\nUNUSED_TOKEN = '{S[::-1]}'"}
    using = task("t", arguments=(Argument("password", S),), place=Place("dags/a.py", 7))
    (finding,) = redact(dag("a", using), files=files).findings
    assert (finding.file, finding.line, finding.task, finding.cause) == ("dags/a.py", 7, "t", Place("lib/config.py", 2))
    assert "`password`" in finding.message


def test_a_declared_secret_is_not_hardcoded(redact):
    assert redact(with_arguments(password=S), env={"PASSWORD": S}).findings == ()


def excluded(source, **settings):
    return exclude(source, Settings(dags=(), root=None, **settings))


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ({"exclude": ("pay*",)}, ["sales", "hr"]),
        ({"exclude": ("hr",)}, ["sales", "payroll"]),
        ({"exclude": ("hr/",)}, ["sales"]),
        ({"exclude": ("./dags/hr/**",)}, ["sales"]),
        ({"exclude": ("**/salaries.py",)}, ["sales", "hr"]),
        ({"exclude": ("sal*.py",)}, ["hr"]),
        ({"exclude_tags": ("private",)}, ["sales", "hr"]),
    ],
)
def test_what_is_excluded(settings, left):
    source = catalog(
        dag("sales"), dag("payroll", file="dags/hr/salaries.py", tags=("Private",)), dag("hr", file="dags/hr/x.py")
    )
    assert [each.id for each in excluded(source, **settings)[0].dags] == left


def test_nothing_is_left_of_an_excluded_dag():
    waiting = task("wait", links=(Link("waits", "payroll"),), arguments=(Argument("external_dag_id", "payroll"),))
    source = catalog(
        dag("sales", waiting),
        dag("payroll", task("pay", outlets=(Asset("ledger", "s3://ledger"),))),
        dag("payroll_eu", file="dags/shared.py"),
        dag("stock", file="dags/shared.py"),
        dag("dags/payroll_us.py", file="dags/payroll_us.py", stand_in=True),
        findings=[
            Finding("unresolved", "info", "dags/payroll.py", 1, None, ""),
            Finding("cycle", "error", "dags/shared.py", 1, "payroll_eu", ""),
            Finding("cycle", "error", "dags/shared.py", 1, "stock", ""),
        ],
    )
    rest, result = excluded(source, exclude=("payroll*",))
    assert "payroll" not in repr(rest)
    assert [finding.dag for finding in rest.findings] == ["stock"]
    assert result.files >= {"dags/shared.py", "dags/sales.py"}
    assert result.assets == ("ledger", "s3://ledger")


@pytest.mark.parametrize("dags", [[], [dag("a", variables=("client",))]])
@pytest.mark.parametrize("declared", [{"env": {"CLIENT": "northwind"}}, {"variables": {"client": {"id": "northwind"}}}])
def test_a_message_does_not_repeat_a_declared_value(redact, dags, declared):
    findings = [Finding("unresolved", "info", "dags/a.py", 1, None, "`conf/northwind.txt` is missing.")]
    assert redact(*dags, findings=findings, **declared).findings[0].message == "`conf/***.txt` is missing."
    assert redact(*dags, findings=findings, show_values=True, **declared).findings == tuple(findings)


def test_a_weak_password_is_not_masked_among_the_words_of_a_message(redact):
    findings = [Finding("unresolved", "info", "dags/a.py", 1, None, "Cosmos's option, for Cosmos, is `a/cosmos`.")]
    result = redact(dag("a", doc="Log in with cosmos"), findings=findings, env={"DB_PASSWORD": "cosmos"})
    assert result.findings[0].message == "Cosmos's option, for Cosmos, is `a/***`."
    assert result.dags[0].doc == "Log in with ***"
