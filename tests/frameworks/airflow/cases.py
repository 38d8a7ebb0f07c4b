"""Reads `fixtures/*.cases`: small DAG files, each with what Airflow makes of it.

## name            starts a case; `## name (3)` is for Airflow 3 only
code               follows `prelude.txt`; without a DAG of its own, it runs inside `with DAG(ID) as this`
code  # only 2     a line for one version
code  # fails      the line of the expected error
--- path           another file in the DAG folder; `(raw)` gives it no prelude, `(link)` makes it a symbolic link

=> a>b b>c[L] d    the graph of the DAG `ID`: edges, labels and lone tasks
=> [other] a>b     the graph of another DAG
=> a: retries=2    fields of a task of the DAG above, or with `dag:` of that DAG
=> error RULE      the file fails to load
=> nothing         there is no DAG
2=> ...            any of these, for one version
"""

import re
import textwrap
import zipfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from dagdocs import model

FIXTURES = Path(__file__).with_name("fixtures")
VERSIONS = {2: "2.11.2", 3: "3.4.1"}

_EXPECTATION = re.compile(r"^([23]?)=> ?(.*)\n", re.MULTILINE)
_FIELDS = re.compile(r"([\w.]+): (.*)")
_GRAPH = re.compile(r"(?:\[([\w.]+)\])?(.*)")
_NAMES = {**vars(model), "assets": lambda names: tuple(model.Asset(name, name) for name in names.split())}


@dataclass
class Case:
    name: str
    major: int
    expectations: list
    files: dict = field(default_factory=dict)  # path in the DAG folder -> text, or a Path for a link

    def __str__(self):
        return f"{self.name}-airflow{self.major}"

    def owns(self, file):
        return file.removeprefix("dags/") in self.files


def load(major):
    sections = [part for path in sorted(FIXTURES.glob("*.cases")) for part in _split("##", path.read_text())[1:]]
    return [_case(name, text, major) for name, note, text in sections if note in ("", str(major))]


def write(cases, root):
    for name, content in (item for case in cases for item in case.files.items()):
        archive, zipped, member = name.partition(".zip/")
        path = root / "dags" / (f"{archive}.zip" if zipped else name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if zipped:
            with zipfile.ZipFile(path, "a") as packed:
                packed.writestr(member, content)
        elif isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_text(content)
    return root


def check(case, catalog):
    dags = [dag for dag in catalog.dags if case.owns(dag.file) and dag.status != "failed" and not dag.stand_in]
    errors = [finding for finding in catalog.findings if case.owns(finding.file) and finding.level == "error"]
    rules = [line.split()[1] for line in case.expectations if line.startswith("error ")]
    assert [error.rule for error in errors] == rules, errors
    for error in errors:
        lines = case.files[error.file.removeprefix("dags/")].splitlines()
        marked = [number for number, line in enumerate(lines, 1) if line.endswith("# fails")]
        assert not marked or [error.line] == marked, error

    expected_ids, dag = [], None
    for line in case.expectations:
        if fields := _FIELDS.fullmatch(line):
            _check_fields(dag, *fields.groups())
        elif line != "nothing" and not line.startswith("error "):
            dag_id, graph = _GRAPH.fullmatch(line).groups()
            expected_ids.append(dag_id or case.name)
            dag = next((dag for dag in dags if dag.id == expected_ids[-1]), None)
            assert dag, f"no DAG {expected_ids[-1]} among {[dag.id for dag in dags]}"
            assert (dag.status, _graph(dag)) == ("complete", sorted(graph.split())), " ".join(_graph(dag))
    assert sorted(dag.id for dag in dags) == sorted(expected_ids)


def _check_fields(dag, name, text):
    subject = dag if name == "dag" else next(task for task in dag.tasks if task.id == name)
    expected = eval(f"dict({text})", _NAMES)
    actual = {key: getattr(subject, key) for key in expected}
    assert actual == expected, f"{name}: {actual}"


def _graph(dag):
    linked = {end for edge in dag.edges for end in (edge.source, edge.target)}
    edges = [f"{edge.source}>{edge.target}" + (f"[{edge.label}]" if edge.label else "") for edge in dag.edges]
    return sorted(edges + [task.id for task in dag.tasks if task.id not in linked])


def _split(marker, text):
    """(name, note, text) for what precedes the first marker, and then for each marked part."""
    parts = ["", "", *re.split(rf"^{marker} (\S+)(?: \((\w+)\))?\n", text, flags=re.MULTILINE)]
    return [(name, note or "", body) for name, note, body in zip(*[iter(parts)] * 3, strict=True)]


def _case(name, text, major):
    expectations = [line for version, line in _EXPECTATION.findall(text) if version in ("", str(major))]
    case = Case(name, major, expectations)
    (_, _, code), *others = _split("---", _EXPECTATION.sub("", text))
    if not re.search(r"DAG\(|@dag|@asset", code) and code.strip():
        code = "with DAG(ID, schedule=None) as this:\n" + textwrap.indent(code, "    ")
    for path, note, body in [(f"{name}.py", "", code), *others]:
        body = body.rstrip() + "\n"
        if path.lower().endswith(".py") and not note:
            body = f'{(FIXTURES / "prelude.txt").read_text()}\nID = "{PurePosixPath(path).stem}"\n{body}'
        body = re.sub(rf"^.*# only (?!{major}).\n", "", body, flags=re.MULTILINE)
        case.files[path] = Path(body.strip()) if note == "link" else body
    return case
