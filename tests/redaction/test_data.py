"""What is published of the names of data."""

import pytest

from dagdocs import manifest
from tests.extract.data.tasks import flow, gaps, read, task_of

DECLARED = """
lake = Variable.get('lake', deserialize_json=True)['bucket']
GCSToBigQueryOperator(
    task_id='t', bucket=lake, source_objects='x', destination_project_dataset_table=f"{os.environ['ENV']}_raw.products"
)
"""
VALUES = {"variables": {"lake": {"bucket": "gs://acme-lake"}, "unread": "products"}, "env": {"ENV": "prod"}}


def test_credentials_and_queries_are_dropped(tmp_path):
    body = "S3KeySensor(task_id='t', bucket_key='s3://me:pa?ss@lake/k?sig=abc')"
    assert flow(task_of(tmp_path, body, show_values=True)) == "s3://lake/k >"


def test_declared_values_stay_holes_unless_values_are_shown(tmp_path):
    assert flow(task_of(tmp_path, DECLARED, **VALUES)) == "gs://{var.lake.bucket}/x > {env.ENV}_raw.products"
    assert flow(task_of(tmp_path, DECLARED, show_values=True, **VALUES)) == "gs://acme-lake/x > prod_raw.products"


def test_templates_show_a_declared_variable_only_with_the_other_values(tmp_path):
    body = "PostgresOperator(task_id='t', sql='truncate {{ var.value.a }}.{{ var.value.b | lower }}')"
    assert flow(task_of(tmp_path, body, variables={"a": "raw"})) == "> {var.a}.{var.b}"
    assert flow(task_of(tmp_path, body, variables={"a": "raw"}, show_values=True)) == "> raw.{var.b}"


def test_a_value_that_a_shared_module_read_stays_a_hole_too(tmp_path):
    files = {"dags/common.py": "from airflow.models import Variable\nSCHEMA = Variable.get('schema')"}
    body = "from common import SCHEMA\nPostgresOperator(task_id='t', sql=f'truncate {SCHEMA.upper()}.a')"
    assert flow(task_of(tmp_path, body, files, variables={"schema": "payroll"})) == "> {var.schema}.a"


def test_an_undeclared_variable_is_one_symbol_in_code_and_in_templates(tmp_path):
    body = """
bucket = Variable.get('lake')
GCSToGCSOperator(task_id='t', source_bucket=bucket, source_object=f"{os.environ['DIR']}/x",
                 destination_bucket='{{ var.value.lake }}', destination_object='y')
"""
    assert flow(task_of(tmp_path, body)) == "gs://{var.lake}/{env.DIR}/x > gs://{var.lake}/y"


def test_a_label_that_several_variables_had_is_no_symbol(tmp_path):
    body = """
def setting(name):
    found = Variable.get(name)
    return found
config = Variable.get('config', deserialize_json=True)
S3KeySensor(task_id='t', bucket_name=setting('a'), bucket_key=f"{setting('b')}/{config['folder']}")
"""
    assert flow(task_of(tmp_path, body)) == "s3://{found}/{found}/{var.config.folder} >"


def test_the_hole_of_a_template_is_not_masked_as_a_hidden_value(tmp_path):
    body = "S3KeySensor(task_id='t', bucket_name='lake', bucket_key='{{ ts_nodash }}')"
    assert flow(task_of(tmp_path, body)) == "s3://lake/{ts_nodash} >"


def test_show_data_off_leaves_no_name(tmp_path):
    files = {"dbt_project.yml": "name: shop", "models/payroll.sql": "select 1"}
    body = "DockerOperator(task_id='t', image='payroll', command='dbt run -s payroll payroll2; gsutil rm gs://payroll')"
    assert manifest.dumps(read(tmp_path, body, files)).count("payroll") >= 4
    catalog = read(tmp_path, body, files, show_data=False)
    assert "payroll" not in manifest.dumps(catalog)
    assert gaps(catalog.dags[0].tasks[0]) == ["hidden", "unmatched"]


@pytest.mark.parametrize(
    "key",
    [
        "quote(client)",
        "quote_plus(client)",
        "client.lower().replace(' ', '_')",
        "re.sub(r'\\W+', '-', client)",
        "base64.b64encode(client.encode()).decode()",
        "client.encode().hex()",
    ],
)
def test_an_encoded_value_stays_a_hole(tmp_path, key):
    body = f"""
import base64, re
from urllib.parse import quote, quote_plus
client = os.environ['CLIENT']
S3KeySensor(task_id='t', bucket_name='lake', bucket_key={key} + '/x')
"""
    assert flow(task_of(tmp_path, body, env={"CLIENT": "Acme & Sons"})) == "s3://lake/{env.CLIENT}/x >"


@pytest.mark.parametrize("cut", [".split('-')[0]", "[1:6]", ".split('-')[0].upper()"])
def test_a_short_piece_of_a_value_stays_a_hole(tmp_path, cut):
    body = f"S3KeySensor(task_id='t', bucket_name=os.environ['ACCOUNT']{cut}, bucket_key='prod/x')"
    assert flow(task_of(tmp_path, body, env={"ACCOUNT": "zebra7-prod-lake"})) == "s3://{env.ACCOUNT}/prod/x >"


def test_a_word_that_is_cut_from_a_value_stays_a_hole_unless_the_code_has_it_too(tmp_path):
    body = "S3KeySensor(task_id='t', bucket_name=os.environ['PROJECT'].split('-')[0], bucket_key='analytics/x')"
    assert flow(task_of(tmp_path, body, env={"PROJECT": "northwind-analytics"})) == "s3://{env.PROJECT}/analytics/x >"


@pytest.mark.parametrize(
    "given",
    [
        "s3://lake/k -u me -p Zq8mK2vX91",
        "s3://lake/k key=Zq8mK2vX91",
        "s3://lake/k&sig=Zq8mK2vX91",
        "s3://lake/k%3Fsig%3DZq8mK2vX91",
        "s3://me:2024/Zq8mK2vX91@lake/k",
    ],
)
def test_a_name_holds_only_the_address(tmp_path, given):
    assert flow(task_of(tmp_path, f"S3KeySensor(task_id='t', bucket_key={given!r})")) == "s3://lake/k >"


def test_the_choices_of_a_sensitive_parameter_are_left_out(tmp_path):
    files = {"dags/common.py": "from airflow.models import Param\nCHOICE = Param('a', enum=['a', 'b'])"}
    params = "params=dict.fromkeys(['api_key', 'region'], __import__('common').CHOICE)"
    [dag] = read(tmp_path, "EmptyOperator(task_id='t')", files, dag=params).dags
    assert [each.choices for each in dag.signature] == [(), ("a", "b")]


@pytest.mark.parametrize(
    "code",
    [
        "LAKE = Variable.get('cfg', deserialize_json=True)['lake']\ndef f(): pandas.read_csv(f's3://{LAKE}/k')",
        "CFG = Variable.get('cfg', deserialize_json=True)\ndef f(): a = CFG['lake']; pandas.read_csv(f's3://{a}/k')",
        "def f(): a = Variable.get('cfg', deserialize_json=True)['lake']; pandas.read_csv(f's3://{a}/k')",
    ],
)
def test_a_key_of_a_variable_keeps_its_symbol_under_another_name(tmp_path, code):
    body = f"import pandas\n{code}\nPythonOperator(task_id='t', python_callable=f)"
    assert flow(task_of(tmp_path, body)) == "s3://{var.cfg.lake}/k >"
