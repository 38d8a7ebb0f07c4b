import re
from importlib.util import decode_source

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagdocs.evaluator import syntax
from dagdocs.model import Catalog
from dagdocs.redaction import Masker, Redactor, mask, python
from dagdocs.settings import Settings
from dagdocs.sources import WorkTree
from tests.builders import catalog, dag, write

S = "Zq8mK2vX91"
TOKENS = [  # put together here, so that no scanner takes this file for a leak
    "AKIA" + "A1B2C3D4E5F6G7H8",
    "ghp_" + "a1B2" * 9,
    "xoxb-" + "1234567890-abcDEF123456",
    "AIza" + "Sy1b" * 9,
    "sk-" + "proj-A1b2C3d4E5f6G7h8I9j0",
    "sk_" + "live_a1B2c3D4e5F6g7H8i9",
    "eyJ" + "hbGciOiJIUzI1.eyJzdWIiOiIxMjM0.SflKxwRJSMeKKF2QT4",
]


def mask_source(source, **settings):
    return Masker(None, Settings(dags=(), root=None, **settings)).source(source)


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://etl:@S@@db.example.com/dw",
        "redis://:@S@@cache",
        "mssql://me@server:@S@@host/db?x=a@b",
        "https://example.com/a?page=1&api_key=@S@&b=2",
        "https://example.com/blob?sv=1&sig=@S@",
        "PGPASSWORD=@S@ psql",
        "aws configure set aws_secret_access_key @S@",
        "AWS Secret Access Key [None]: @S@",
        "airflow users create -u admin -p @S@",
        "-Dfs.azure.account.key.shop.blob.core.windows.net=@S@ -ls",
        'os.getenv("DB_PASSWORD", "@S@")',
        'spark.conf.set("fs.s3a.secret.key", "@S@")',
        "ENV DB_PASSWORD @S@",
        "etl:@S@@db",
        "- name: DB_PASSWORD\n  value: @S@",
        "The password is `@S@`.",
        "api_key (str): @S@",
        "password: defaults to @S@",
        "| User | Password |\n|---|---|\n| admin | @S@ |\n| guest | not set |",
        "export DB_PASSWORD='@S@'",
        "Server=db;Pwd=@S@;Database=x",
        "tool --password @S@ --user me",
        "tool --api-key=@S@",
        "['tool', '--token', '@S@']",
        "curl -u me:@S@ example.com",
        "mysql -u root -p@S@ db",
        "curl -H 'Authorization: Bearer @S@'",
        "curl -H 'X-Api-Key: @S@'",
        "{'clientSecret': '@S@', 'user': 'me'}",
        '{\\"password\\": \\"@S@\\"}',
        "CREATE USER a WITH PASSWORD '@S@';",
        "CREATE USER a IDENTIFIED BY '@S@';",
        "alter user a identified by @S@ account unlock;",
        "İstanbul password: @S@\nnext: 1",
        "The password: `@S@`.",
        "**Password:** @S@",
        "| password | @S@ |",
        "<password>@S@</password>",
        "password = @S@",
        "sqlcmd -S db -U me -P @S@ -Q 'select 1'",
        "/opt/mssql-tools/bin/sqlcmd -U me \\\n  -P '@S@'",
        "sqlcmd.exe -P@S@",
        'bcp t out f -U me -P "@S@"',
        "['sqlcmd', '-U', 'me', '-P', '@S@']",
        "Run `docker login -u me -p @S@` first.",
        "az login --service-principal -u app -p @S@ --tenant t",
        "helm registry login host -u me -p @S@",
        "echo @S@ | docker login -u me --password-stdin example.com",
        "redis-cli -h cache -p 6379 -a @S@ llen orders",
        "mongosh --host db -u me -p @S@",
        "mongodump -u me -p @S@",
        "mysqldump -u root -p'@S@' shop",
        "sshpass -p @S@ ssh -p 22 me@host",
        "SSHPASS=@S@ sshpass -e ssh host",
        "beeline -u jdbc:hive2://host -n me -p @S@",
        "ldapsearch -D cn=me -w @S@",
        "unzip -P @S@ a.zip",
        "7z x -p@S@ a.7z",
        "curl --user=me:@S@ example.com",
        "curl -ume:@S@ example.com",
        "['curl', '-u', 'me:@S@']",
        "lftp -u me,@S@ host",
        "smbclient //host/share -U me%@S@",
        "openssl rsa -passin pass:@S@",
        "keytool -storepass @S@",
        "machine example.com login me password @S@",
        "sqlplus -s me/@S@@db:1521/shop @load.sql",
        "sqlplus me/@S@ as sysdba",
        "sqlldr userid=me/@S@@shop",
        "jdbc:oracle:thin:me/@S@@//db:1521/shop",
        "connect me/@S@@shop",
        "me:@S@@tcp(db:3306)/shop",
        "jdbc:sqlserver://db;user=me;password=@S@;encrypt=true",
        "CREATE USER a IDENTIFIED WITH sha256_password BY '@S@';",
        "COPY t FROM 's3://b' SECRET_ACCESS_KEY '@S@'",
        "https://api.telegram.org/bot123456789:@S@/sendMessage",
    ],
)
def test_the_secret_is_masked_and_the_rest_is_kept(template):
    assert mask(template.replace("@S@", S)) == template.replace("@S@", "***")


@pytest.mark.parametrize(
    "text",
    [
        f"postgres://etl:a@{S}@db/x",
        f"postgres://etl:a/{S}@db/x",
        f"password=a,b&{S} next",
        f'{{"secrets": [{{"value": "{S}"}}]}}',
        f"password='two words {S}'",
        f"{{'keyfile_dict': {{'a': {{'b': 1}}, 'c': '{S}'}}}}",
        f"https://{S}{S}@example.com/repo.git",
        f"https://discord.com/api/webhooks/123456789012345678/{S}{S}",
        f"https://outlook.office.com/webhook/{S}@{S}/IncomingWebhook/{S}",
        f"https://hooks.zapier.com/hooks/catch/123456/{S}/",
        f"https://open.feishu.cn/open-apis/bot/v2/hook/{S}{S}",
        f"https://example.azurewebsites.net/api/run?code={S}{S}==",
        f"123456789:AA{S * 3}abc",
        f"sqlcmd -P 'two words {S}'",
        f"https://hooks.slack.com/services/T0000/B0000/{S}{S}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{S * 6}\n{S}==\n-----END RSA PRIVATE KEY-----",
        f"private_key: |\n  {S}\n  {S}\nnext: 1",
    ],
)
def test_awkward_secrets(text):
    assert S not in mask(text)
    assert mask(text).count("\n") == text.count("\n")


@pytest.mark.parametrize("token", TOKENS)
def test_token_shapes(token):
    assert mask(f"use {token} here") == "use *** here"


@pytest.mark.parametrize(
    "text",
    [
        "Refreshes the token, then rotates the password.",
        "Token: the one that the API gave",
        "Find `<api_key>`, then open the `Keys` tab.",
        '{"a": "<auth_key_1>", "b": "<auth_key_2>"}',
        "service_account_namespace=billing",
        "For each sign identified by `signs`, pull the data.",
        "http://example.com:8080/a/@b and git@example.com:a/b and abfss://box@account.dfs.core.windows.net",
        "PGPASSWORD={{ conn.db.password }} tool --token $TOKEN --password ${PASSWORD} --secret <secret>",
        "Declare it with --variable api_token=VALUE.",
        "arn:aws:secretsmanager:eu-west-1:1234:secret:reporting",
        "task-load-the-daily-Orders-table-into-the-warehouse and primary_key=id, passed=3, design: flat",
        "docker run -u 1000:1000 image; mysql --port 3306; basic authentication",
        "It uses basic authentication. Bearer authorization is planned, and basic transformations too.",
        "| token | The coin that was sent |",
        "| password | string |",
        "service_account_name=etl-runner, token_type: access, secret_name='prod/db', password_file: /run/db",
        "mkdir -p /data/out && docker run -p 80:80 nginx && ssh -p 2222 host && cp -a one two",
        "docker login example.com && docker run -p 8080:80 image",
        "docker login example.com\nmkdir -p reports",
        "docker run --name db mongo:7 -p 27017:27017",
        "docker run --name mongo -d -p 27017:27017 image",
        "mysql -u root -p shop; mysql -P 3306; redis-cli -p 6379; psql -p 5432 -w shop",
        "sqlcmd -P $PASSWORD; sqlcmd -P {{ conn.db.password }}; redis-cli -a <password>; sqlcmd -P -S db",
        "sqlplus / as sysdba; sqlplus /nolog; sqlplus me/$PASSWORD@shop; sqlplus @scripts/load.sql",
        "actions/checkout@v4, library/python3x@sha256:1234, mailto:me@example.com, user:me2024x@example.com",
        "https://example.com/providers/hooks/base/index.html?key=orders_of_the_last_seven_days",
    ],
)
def test_innocent_text_is_kept(text):
    assert mask(text) == text


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["password", "token", "://", *"=:@'\"{}[]\\\n |-İ<>#x", S, "PRIVATE KEY-----"])).map(
        "".join
    )
)
def test_masking_keeps_every_line(text):
    assert mask(text).count("\n") == mask_source(text).count("\n") == text.count("\n")


REPORTED = [
    'DB_PASSWORD = "@S@"',
    'password: str = "@S@"',
    'é = 1; self.api_key = b"@S@"',
    'user, password = "me", "@S@"',
    'os.environ["AWS_SECRET_ACCESS_KEY"] = "@S@"',
    'connect(user="me", passwd="""@S@""")',
    'def connect(host, token="@S@"): ...',
    'x = {"headers": {"Authorization": "Bearer @S@"}}',
    'x = os.getenv("API_TOKEN", "@S@")',
    'x = Variable.get("db_password", default_var="@S@")',
    'PASSWORD = os.getenv("PG") or "@S@"',
    'PASSWORD = "@S@" if production else None',
    'V1EnvVar(name="DB_PASSWORD", value="@S@")',
    'get(url, auth=(user, "@S@"))',
    'run(["tool", "--password", "@S@"])',
    'URL = f"postgresql://etl:@S@@{host}/dw"',
    'command = "export PGPASSWORD=@S@ && psql"',
    '# token = "@S@"',
    'run(["sqlcmd", "-U", user, "-P", "@S@"])',
    'command = f"redis-cli -h {host} -a @S@"',
    'PASSWORD = "@S@" +',
]
SILENT = [
    'password = Variable.get("db_password")',
    'password = os.environ["DB_PASSWORD"]',
    'connect(password=password, token=get_token("vault/path-123"))',
    'PASSWORD = "{{ var.value.db_password }}"',
    'PASSWORD = f"{prefix}-Zq8mK2"',
    'PASSWORD = ""',
    """dsn = f"user={secrets['user']};password={secrets['password']}\"""",
    'TOKEN = "google_default"',
    'password = os.getenv("API_PASSWORD", "nopassword")',
    'PASSWORD = "changeme"',
    'API_KEY = "<your key>"',
    'API_KEY = "YOUR_API_KEY_123"',
    'PASSWORD = "DB_PASSWORD"',
    'SECRET_NAME = "prod-db-7f3a9c21"',
    'TOKEN_URL = "https://example.com/oauth2/token"',
    'PASSWORD_VARIABLE = "warehouse_pw_2024"',
    'Op(secret_conn_id="vault_2024", token_path="/var/run/token", next_page_token="Zq8mK2vX91")',
    'Secret(deploy_type="env", secret="k8s-secrets-2024", key="sql_alchemy_conn")',
    'SECRET = "projects/123/secrets/db/versions/latest"',
    'PRIVATE_KEY = "/keys/service-123.pem"',
    'TOKEN = "0x" "6B175474E89094C44Da98b954EedeAC495271d0F"',
    'URL = f"postgresql://{user}:{password}@{host}/dw"',
    'URL = "postgresql://user:password@localhost/dw"',
    'URL = "postgresql://etl:%s@db" % password',
    'command = "tool --password=" + password + " --token $TOKEN"',
    'labels = {"password": "Your password", "token": "The token for the API, version 2"}',
    'run(["sqlcmd", "-P", password, "-d", "shop2024x"])',
    'command = "sqlcmd -P " + password + " -d shop2024x"',
    "# password = settings.db_password",
    'pull(key="access_token", task_ids="login_2024")',
]


def findings(root, source):
    redactor = Redactor(WorkTree(write(root, {"a.py": source})), Settings(dags=(), root=root))
    return redactor.redact(Catalog((), ()), {"a.py": "digest"}, "a.py").findings


@pytest.mark.parametrize("line", REPORTED)
def test_hardcoded_secrets_are_reported_and_masked(tmp_path, line):
    source = f"import os\r\n\r\n{line.replace('@S@', S)}\r\n"
    (finding,) = findings(tmp_path, source.encode("utf-8-sig"))
    assert (finding.rule, finding.level, finding.line) == ("hardcoded-secret", "error", 3)
    assert S not in repr(finding)
    masked = mask_source(source)
    assert masked == "import os\n\n" + re.sub("(Bearer )?@S@", "***", line) + "\n"


@pytest.mark.parametrize(
    "value", ["hunter2", "topsecret", "correct-horse-battery", "super-secret-password", "password123", "p@ss w0rd"]
)
def test_weak_passwords_are_secrets_too(tmp_path, value):
    assert findings(tmp_path, f"password = {value!r}")


@pytest.mark.parametrize("line", SILENT)
def test_look_alikes_are_not_reported(tmp_path, line):
    assert findings(tmp_path, line) == ()


def test_source_keeps_its_code_and_loses_declared_and_repeated_secrets():
    source = f'TOKEN = (\n  "{S}"\n  "more"\n)\nf(password=password)\ng("{S}more", "declared-1")\n'
    masked = mask_source(source, env={"API_TOKEN": "declared-1"})
    assert masked == 'TOKEN = (\n  "***\n"\n)\nf(password=password)\ng("***", "***")\n'


def test_a_secret_is_traced_in_the_encoding_that_its_file_declares(tmp_path):
    write(tmp_path, {"a.py": "# coding: latin-1\nPASSWORD = 'k7Rw\xe9xQp9z'\n".encode("latin-1")})
    redactor = Redactor(WorkTree(tmp_path), Settings(dags=(), root=tmp_path))
    redacted = redactor.redact(catalog(dag("a", doc="Use k7Rw\xe9xQp9z.")), {"a.py": "digest"})
    assert redacted.dags[0].doc == "Use ***."


@pytest.mark.parametrize(
    "content",
    [
        b'\xef\xbb\xbfx = "\xc3\xa9"; password = "Zq81LmPw0x"',
        b'# coding: latin-1\r\nx = "\xe9"; password = "Zq81LmPw0x"\r\n',
        b'x = 1\r\x0c\rpassword = "Zq81LmPw0x"',
    ],
)
def test_the_evaluators_tree_gives_a_secret_its_place_in_the_text(content):
    source = decode_source(content)
    (secret,) = python.find(source, syntax.parse(content).tree)
    assert source[secret.start : secret.end] == "Zq81LmPw0x"


@pytest.mark.parametrize(
    "words",
    [
        "The password is stored in Vault.",
        "api_key (str): PostgreSQL key of the service",
        "mailto:team2024x9@example.com",
        "The password is AES-256 encrypted.",
        "| Test | Pass |\n|---|---|\n| all | 99.95% |",
        'os.getenv("DB_PASSWORD", "")',
        "airflow variables set db_password $PASSWORD",
        "| Name | Token |\n|---|---|\n| load_2024x | see the vault |",
    ],
)
def test_prose_about_a_secret_stays(words):
    assert mask(words) == words
