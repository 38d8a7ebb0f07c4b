"""Each snippet in `cases/` leaves the same `result` in the evaluator as in CPython."""

import re
from pathlib import Path

import pytest

from tests.builders import write
from tests.evaluator.running import cpython, value_of

FILES = {
    "conf/a.json": '{"tables": ["x", "é"], "n": 1.5}',
    "conf/b.yaml": "base: &base {retries: 2, day: 2024-01-02}\njob: {<<: *base, name: j}\nsame: *base\n",
    "conf/c.csv": 'name,size\r\n"a,b",1\r\nc,2\r\n',
    "conf/d.toml": 'title = "t"\n[owner]\nday = 2024-01-02\n',
    "conf/e.ini": "[DEFAULT]\nroot = /r\n[job]\nPath = %(root)s/x\nretries = 3\non = yes\n",
    "conf/.hidden": "",
    "conf/sql/one.sql": "select 1\r\nfrom {{ table }}\n",
    "conf/sql/deep/two.sql": "{% include 'one.sql' %} where {{ n + 1 }}",
}


def cases():
    for path in sorted(Path(__file__).with_name("cases").glob("*.cases")):
        head, *rest = re.split(r"^## (.*)\n", path.read_text("utf-8"), flags=re.MULTILINE)
        for name, source in zip(rest[::2], rest[1::2], strict=True):
            yield pytest.param(head + source, id=f"{path.stem}: {name}")


@pytest.mark.parametrize("source", list(cases()))
def test_a_library_gives_cpythons_result(tmp_path, source):
    for package in re.findall(r"^# needs (\w+)", source, re.MULTILINE):
        pytest.importorskip(package)
    write(tmp_path, FILES)
    expected = cpython(source, __file__=str(tmp_path / "dags/main.py"))
    assert repr(value_of(tmp_path, source)) == repr(expected)
