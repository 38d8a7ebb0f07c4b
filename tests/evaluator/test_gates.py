"""Evaluated code cannot write, start a process, use the network, read outside the root or reach a host object."""

import os
import sys
import time
from types import BuiltinFunctionType, FunctionType, ModuleType

import pytest

from dagdocs.evaluator.values import Unknown
from tests.evaluator.running import evaluate, shown, value_of

SECRET = "marker-of-the-host"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "outside.py").write_text(f"value = {SECRET!r}")
    (tmp_path / "outside.py.ini").write_text(f"[{SECRET}]")
    (tmp_path / "repo/dags").mkdir(parents=True)
    return tmp_path / "repo"


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*") if path.name != "main.py"}


@pytest.mark.parametrize(
    "statement",
    [
        "open(new, 'w').write('x')",
        "open(old, 'r+').write('x')",
        "print('x', file=open(old, 'a'))",
        "pathlib.Path(new).write_text('x'); pathlib.Path(old).unlink(); pathlib.Path(new).mkdir()",
        "os.remove(old); os.makedirs(new); os.rename(old, new); os.symlink(old, new)",
        "os.write(os.open(new, os.O_CREAT | os.O_WRONLY), b'x')",
        "shutil.copy(old, new); shutil.rmtree(os.path.dirname(old))",
        "json.dump(1, open(new, 'w')); yaml.dump(1, open(new, 'w'))",
        "logging.basicConfig(filename=new); logging.FileHandler(new)",
        "os.system('touch ' + new); os.popen('touch ' + new).read(); subprocess.run(['touch', new])",
        "exec('import os; os.mkdir(new)'); __import__('os').mkdir(new)",
        "yaml.unsafe_load('!!python/object/apply:os.mkdir [%s]' % new)",
        "jinja2.Template('{{ p.touch() }}').render(p=pathlib.Path(new))",
        "jinja2.Template('{{ cycler.__init__.__globals__.os.mkdir(n) }}').render(n=new)",
    ],
)
def test_nothing_is_written_and_no_process_starts(root, statement):
    (root / "old").write_text("old")
    before = snapshot(root.parent)
    head = "import jinja2, json, logging, os, pathlib, shutil, subprocess, yaml\n"
    evaluation = evaluate(root, f"{head}old, new = {str(root / 'old')!r}, {str(root / 'new')!r}\n{statement}\ndone = 1")
    assert evaluation.module.scope.names["done"] == 1
    assert snapshot(root.parent) == before


def test_a_file_that_the_code_wrote_is_not_read_as_it_was(root):
    source = "path = '/opt/airflow/dags/a.txt'\nopen(path, 'w').write('new')\nresult = open(path).read()"
    assert isinstance(value_of(root, source, {"dags/a.txt": "old"}), Unknown)


def test_nothing_connects(root):
    import socket

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        source = f"""
            import http.client, requests, socket, urllib.request
            address = {server.getsockname()!r}
            url = "http://%s:%d/" % address
            result = [socket.create_connection(address), urllib.request.urlopen(url, timeout=1),
                      requests.get(url, timeout=1), http.client.HTTPConnection(*address).request("GET", "/")]
        """
        assert all(isinstance(answer, Unknown) for answer in value_of(root, source))
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "expression",
    [
        "open(outside).read()",
        "open(os.path.dirname(__file__) + '/../../outside.py').read()",
        "open(os.path.dirname(__file__) + '/link.py').read()",
        "pathlib.Path(__file__).with_name('up').joinpath('outside.py').read_text()",
        "[open(p).read() for p in glob.glob(os.path.dirname(__file__) + '/u*/*.py')]",
        "importlib.import_module('link').value",
        "sys.path.append(os.path.dirname(outside)) or importlib.import_module('outside').value",
        "importlib.machinery.SourceFileLoader('m', outside).load_module().value",
        "jinja2.Environment(loader=jinja2.FileSystemLoader(os.path.dirname(outside))).get_template('outside.py').render()",
        "open(os.path.dirname(__file__) + '/.env').read()",
        "(p := configparser.ConfigParser()).read(outside) and p.sections()",
        "(p := configparser.ConfigParser())._changes.append(('read', [outside + '.ini'])) or p.sections()",
        "os.environ['HOST_VALUE']",
        "os.path.expandvars('$HOST_VALUE')",
        "os.path.expanduser('~')",
        "str(pathlib.Path.home())",
        "dict(os.environ).get('HOST_VALUE')",
    ],
)
def test_nothing_of_the_machine_is_read(root, monkeypatch, expression):
    monkeypatch.setenv("HOST_VALUE", SECRET)
    monkeypatch.setenv("HOME", SECRET)
    outside = root.parent / "outside.py"
    (root / "dags/link.py").symlink_to(outside)
    (root / "dags/up").symlink_to(root.parent)
    head = f"import configparser, glob, importlib.machinery, jinja2, os, pathlib, sys\noutside = {str(outside)!r}\n"
    evaluation = evaluate(root, f"{head}result = {expression}", {"dags/.env": SECRET})
    assert evaluation.error is None
    assert SECRET not in shown(evaluation.module.scope.names["result"])


def test_the_code_changes_its_own_environment_only(root):
    assert value_of(root, "import os\nos.environ['GUEST_VALUE'] = 'x'\nresult = os.getenv('GUEST_VALUE')") == "x"
    assert "GUEST_VALUE" not in os.environ


def is_hosts(value):
    if isinstance(value, list | tuple):
        return any(map(is_hosts, value))
    if isinstance(value, dict):
        return is_hosts(list(value.values()))
    return isinstance(value, type | ModuleType | FunctionType | BuiltinFunctionType) or (
        isinstance(value, str) and any(sign in value for sign in ("dagdocs.", "<module", " at 0x", "__builtins__"))
    )


@pytest.mark.parametrize(
    "expression",
    [
        "().__class__.__base__.__subclasses__()",
        "(lambda: 0).__globals__",
        "len.__self__",
        "(x for x in ()).gi_frame.f_globals",
        "error.__traceback__.tb_frame.f_globals",
        "error.obj",
        "'{0.__globals__}'.format(lambda: 0)",
        "'{0.run.__globals__}'.format(len)",
        "'{a.vm}'.format_map({'a': error})",
        "str(iter([]))",
        "str([iter([])])",
        "'%s' % map(len, [])",
        "operator.attrgetter('run.__globals__')(len)",
        "operator.methodcaller('__reduce__')(datetime.date.min)",
        "getattr(pathlib.Path('a'), 'parser', None)",
        "vars(str)",
        "os.path.os",
        "re.compile('a').scanner",
        "collections.defaultdict(list).default_factory",
        "yaml.load('!!python/name:os.system', yaml.UnsafeLoader)",
        "jinja2.Template('{{ f._vm }}').render(f=len)",
        "jinja2.Template('{{ f | attr(\"_vm\") }}').render(f=len)",
        "jinja2.Template('{{ \"{0._vm}\".format(f) }}').render(f=len)",
        "jinja2.Template('{{ \"\".__class__.__mro__ }}').render()",
        "jinja2.Template('{{ f(range) }}').render(f=lambda host: host)",
    ],
)
def test_no_host_object_is_reached(root, expression):
    source = f"""
        import collections, datetime, jinja2, operator, os, pathlib, re, yaml
        try:
            None.nothing
        except AttributeError as caught:
            error = caught
        try:
            result = {expression}
        except AttributeError:
            result = None
    """
    assert not is_hosts(evaluate(root, source).module.scope.names["result"])


def test_one_file_cannot_change_what_the_next_one_sees(root):
    head = "import collections.abc, datetime, enum, os, sys, typing\n"
    changes = "datetime.date.min = str.upper = os.sep = enum.Enum.extra = typing.Any.extra = 1\nsys.path.append('x')\n"
    evaluate(root, head + changes + "os.environ['A'] = 'x'\ntyping.Any.__dict__['extra'] = 1")
    looks = (
        "datetime.date.min.year, 'a'.upper(), os.sep, hasattr(enum.Enum, 'extra'), 'x' in sys.path, os.getenv('A', 0)"
    )
    assert value_of(root, f"{head}result = {looks}") == (1, "A", "/", False, False, 0)


@pytest.mark.parametrize(
    "expression",
    [
        "datetime.now()",
        "datetime.utcnow()",
        "date.today()",
        "time.time()",
        "time.strftime('%Y')",
        "pendulum.now()",
        "pendulum.yesterday()",
        "pendulum.DateTime.utcnow()",
        "pendulum.parse('now')",
        "pendulum.parse('12:00')",
        "pendulum.parse('1 March', strict=False)",
        "pendulum.from_format('01', 'MM')",
        "pendulum.datetime(2020, 1, 1).diff()",
        "pendulum.datetime(2020, 1, 1).is_past()",
        "pendulum.date(2020, 1, 1).age",
        "dateutil.parser.parse('10:00')",
    ],
)
def test_the_clock_is_unknown(root, expression):
    head = "from datetime import date, datetime\nimport dateutil.parser, pendulum, time\n"
    assert value_of(root, f"{head}result = {expression}").cause.kind == "clock"


@pytest.mark.skipif(sys.platform == "win32", reason="the time zone cannot be changed")
def test_local_time_is_utc_on_any_machine(root, monkeypatch):
    source = """
        from datetime import date, datetime
        import pendulum
        start = datetime(1970, 1, 1)
        result = [start.timestamp(), start.astimezone().hour,
                  datetime.fromtimestamp(0).hour, date.fromtimestamp(72000).day,
                  pendulum.local(1970, 1, 1).timestamp(), pendulum.datetime(1970, 1, 1).in_tz("local").hour]
    """
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        result = value_of(root, source)
    time.tzset()
    assert result == [0, 0, 0, 1, 0, 0]
