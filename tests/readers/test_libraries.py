import json

import pytest
from click.testing import CliRunner

from dagdocs import manifest, pipeline
from dagdocs.cli import main
from dagdocs.errors import UserError
from dagdocs.settings import load
from tests.builders import write
from tests.repositories import Repo, dag_file

pytestmark = pytest.mark.slow

FACTORY = """
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator

def add_checks(name):
    EmptyOperator(task_id=name) >> EmptyOperator(task_id=f"check_{name}")
"""
LIBRARY = {"corp/__init__.py": "from .tasks import *", "corp/tasks.py": FACTORY}
USER = "import corp\n" + dag_file("sales", "corp.add_checks('load')")


def read(tmp_path, installed=LIBRARY, files=None, site="env", **settings):
    write(tmp_path / site, installed)
    root = write(tmp_path / "repo", {"dags/sales.py": USER} | (files or {}))
    return pipeline.read(load({"root": ".", "packages": "../env"} | settings, root))


def graph(reading):
    [dag] = reading.catalog.dags
    return dag.status, sorted(task.id for task in dag.tasks)


def rules(reading):
    return {finding.rule for finding in reading.catalog.findings} - {"no-failure-alert", "isolated-task"}


WHOLE = ("complete", ["check_load", "load"])


@pytest.mark.parametrize("site", ["env", "env/lib/python3.12/site-packages", "env/Lib/site-packages"])
def test_a_factory_is_read_in_each_layout_and_named_by_its_package(tmp_path, site):
    reading = read(tmp_path, site=site)
    assert graph(reading) == WHOLE
    assert reading.catalog.dags[0].tasks[0].place.file == "<installed>/corp/tasks.py"
    assert str(tmp_path) not in manifest.dumps(reading.catalog)
    assert tmp_path / site / "corp/tasks.py" in reading.watched


@pytest.mark.parametrize(
    ("name", "status"), [("corp_airflow", "complete"), ("apache_airflow_providers_corp", "partial")]
)
def test_a_team_s_own_provider_is_read(tmp_path, name, status):
    installed = {"airflow/providers/corp/tasks.py": FACTORY, f"{name}-1.0.dist-info/METADATA": ""}
    installed["airflow/__init__.py"] = installed["airflow/models.py"] = "raise SystemExit"
    body = "EmptyOperator(task_id=corp.add_checks('load') or 'end')"
    user = "from airflow.providers.corp import tasks as corp\n" + dag_file("sales", body)
    assert graph(read(tmp_path, installed, {"dags/sales.py": user}))[0] == status


def test_a_template_in_a_package_is_found(tmp_path):
    installed = {"corp/__init__.py": "import airflow, os\nHERE = os.path.dirname(__file__)", "corp/run.sh": "true"}
    body, settings = "BashOperator(task_id='a', bash_command='run.sh')", "template_searchpath=corp.HERE"
    reading = read(tmp_path, installed, {"dags/sales.py": "import corp" + dag_file("sales", body, settings)})
    assert rules(reading) == set()
    assert "<installed>/corp/run.sh" in manifest.dumps(reading.catalog)


def test_a_factory_is_found_by_its_dotted_name(tmp_path):
    body = "import_string('corp.tasks.add_checks')('load')"
    user = "from airflow.utils.module_loading import import_string\n" + dag_file("sales", body)
    assert graph(read(tmp_path, LIBRARY | {"corp/__init__.py": ""}, {"dags/sales.py": user})) == WHOLE


def test_a_flow_is_found_in_a_file_that_only_imports_a_library(tmp_path):
    flows = """
        from prefect import flow, task

        @task
        def load(): ...

        def make_flow(name):
            @flow(name=name)
            def run():
                load()
            return run
    """
    installed = {"corp/__init__.py": "from .flows import make_flow", "corp/flows.py": flows}
    user = "from corp import make_flow\nsales = make_flow('sales')"
    assert graph(read(tmp_path, installed, {"dags/sales.py": user})) == ("complete", ["load"])


def test_an_ignored_folder_among_the_dags_is_read_but_not_scanned(tmp_path):
    repo = Repo.init(tmp_path / "repo")
    repo.commit({".gitignore": "vendor"})
    installed = LIBRARY | {"corp/example.py": dag_file("example")}
    reading = read(tmp_path, installed, site="repo/dags/vendor", packages="dags/vendor")
    assert graph(reading) == WHOLE
    assert rules(reading) == set()


def test_a_namespace_package_spans_folders(tmp_path):
    write(tmp_path / "more", {"corp/names.py": "NAME = 'load'"})
    user = "from corp import names, tasks\n" + dag_file("sales", "tasks.add_checks(names.NAME)")
    assert (
        graph(read(tmp_path, {"corp/tasks.py": FACTORY}, {"dags/sales.py": user}, packages=["../env", "../more"]))
        == WHOLE
    )


@pytest.mark.parametrize("home", ["elsewhere", "repo/a/b/c"])
@pytest.mark.parametrize("has_finder", [False, True])
def test_editable_installs_are_followed(tmp_path, home, has_finder):
    folder = write(tmp_path / home, LIBRARY)
    finder = {"__editable___corp_finder.py": f"MAPPING: dict[str, str] = {{'corp': {str(folder / 'corp')!r}}}"}
    reading = read(tmp_path, finder if has_finder else {"corp.pth": f"import os\n# a note\n{folder}\n"})
    assert graph(reading) == WHOLE
    assert reading.catalog.dags[0].tasks[0].place.file.startswith("a/b/c" if "repo" in home else "<installed>")


@pytest.mark.parametrize("home", ["dags", "libs"])
def test_the_repository_comes_before_an_installed_copy(tmp_path, home):
    own = {f"{home}/corp/__init__.py": FACTORY.replace("check_{", "verify_{")}
    assert graph(read(tmp_path, files=own))[1] == ["load", "verify_load"]


def test_only_what_may_shape_a_graph_is_walked(tmp_path):
    installed = LIBRARY | {
        "pandas/__init__.py": "import airflow",
        "airflow/__init__.py": "1 / 0",
        "slugify.py": "dag_id",
    }
    installed |= {f"science/m{n}.py": f"from . import m{n + 1}" for n in range(200)}
    installed["science/__init__.py"] = "from . import m0\nraise SystemExit"
    reading = read(tmp_path, installed, {"dags/sales.py": "import pandas, science, slugify\n" + USER})
    assert graph(reading) == WHOLE
    asked = {path.relative_to(tmp_path).as_posix() for path in reading.watched}
    assert not asked & {"env/pandas/__init__.py", "env/airflow/__init__.py", "env/science/m60.py"}


def test_a_package_that_never_names_the_framework_is_read_once_it_shapes_a_graph(tmp_path):
    user = "from tables import ALL\n" + dag_file("sales", "for name in ALL: EmptyOperator(task_id=name)")
    installed = {"tables.py": "from names import FIRST\nALL = [FIRST, 'b']", "names.py": "FIRST = 'a'"}
    assert graph(read(tmp_path, installed, {"dags/sales.py": user})) == ("complete", ["a", "b"])


@pytest.mark.parametrize(
    "line",
    [
        "import absent_dependency\nCLIENT = absent_dependency.Client()",
        "from corp._compiled import speed",
        "from . import _compiled",
        "import requests\nrequests.get('https://example.com')",
        "VERSION = open(__file__ + '.txt').read()",
        "PASSWORD = 'k7Rw2xQp9z'",
    ],
)
def test_a_library_s_own_affairs_give_no_finding(tmp_path, line):
    reading = read(tmp_path, LIBRARY | {"corp/tasks.py": line + FACTORY})
    assert (graph(reading), rules(reading)) == (WHOLE, set())


@pytest.mark.parametrize("line", ["raise ImportError('needs an extra')", "undefined_name", "def broken(:"])
def test_an_exception_in_a_library_is_a_doubt(tmp_path, line):
    reading = read(tmp_path, LIBRARY | {"corp/tasks.py": f"{FACTORY}\n{line}"})
    assert (graph(reading), rules(reading)) == (("partial", WHOLE[1]), {"unresolved"})


def test_a_factory_that_repeats_a_task_id_is_still_an_error(tmp_path):
    reading = read(tmp_path, files={"dags/sales.py": USER + "    corp.add_checks('load')"})
    assert rules(reading) == {"duplicate-task-id"}


def test_no_text_of_a_package_reaches_the_site(tmp_path):
    tasks = '''
        from pathlib import Path
        from airflow.decorators import task
        from airflow.operators.bash import BashOperator

        HERE = Path(__file__).parent

        @task
        def tidy():
            """Zebra.

            *add_checks*
            """

        def add_checks(name):
            tidy()
            command, readme = (HERE / "run.txt").read_text(), (HERE / "README.md").read_text()
            BashOperator(task_id=name, bash_command=command, doc_md=readme)
            BashOperator(task_id="other", bash_command="true", doc_md=f"Checks {name} as a zebra would do.")
    '''
    installed = {"corp/tasks.py": tasks, "corp/README.md": "# Zebra notes", "corp/run.txt": "zebra"}
    write(tmp_path / "env", LIBRARY | installed)
    user = USER + "    EmptyOperator(task_id='own', doc_md='Our own words.')"
    block = "{packages: ../env, show_values: true, show_source: true}"
    config = f"site_name: x\nrepo_url: https://github.com/a/b\nplugins:\n- dagdocs: {block}"
    root = write(tmp_path / "repo", {"dags/sales.py": user, "mkdocs.yml": config})
    result = CliRunner().invoke(main, ["build", str(root / "dags"), "-o", str(tmp_path / "site")])
    assert result.exit_code == 0, result.output
    pages = [path for path in (tmp_path / "site").rglob("*") if path.suffix in (".html", ".json", ".svg")]
    text = "".join(path.read_text() for path in pages)
    assert "Our own words." in text and "&lt;installed&gt;/corp/tasks.py" in text
    assert "<em>add_checks" not in text
    assert "zebra" not in text.lower() and "%3Cinstalled" not in text and str(tmp_path) not in text


def test_the_cache_notices_an_install_and_an_upgrade(tmp_path):
    assert graph(read(tmp_path, {"other.py": ""}))[0] == "partial"
    assert graph(read(tmp_path)) == WHOLE
    assert graph(read(tmp_path, {"corp/tasks.py": FACTORY.replace("check_{", "verify_{")}))[1] == [
        "load",
        "verify_load",
    ]


def test_the_base_of_a_diff_has_the_packages_too(tmp_path):
    write(tmp_path / "env", LIBRARY)
    repo = Repo.init(tmp_path / "repo")
    repo.commit({"dags/sales.py": USER})
    assert repo.diff("--packages", str(tmp_path / "env"))["dags"] == []
    repo.edit("dags/sales.py", "'load'", "'copy'")
    changes = json.dumps(repo.diff("--packages", str(tmp_path / "env"))["dags"])
    assert "check_load" in changes and "check_copy" in changes


@pytest.mark.parametrize(("pin", "fails"), [("", True), ("apache-airflow==2.10.5", False)])
def test_the_installed_release_counts_where_none_is_pinned(tmp_path, pin, fails):
    files = {"dags/sales.py": dag_file("sales", settings="schedule_interval=None"), "requirements.txt": pin}
    reading = read(tmp_path, {"apache_airflow-3.1.0.dist-info/METADATA": ""}, files)
    assert ("import-error" in rules(reading)) == fails


@pytest.mark.parametrize(("folder", "message"), [("missing", "does not exist"), ("..", "holds the repository")])
def test_a_wrong_folder_is_refused(tmp_path, folder, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, packages=folder)


def remedies(tmp_path, files):
    reading = read(tmp_path, {}, files, packages=[])
    return {finding.remedy for finding in reading.catalog.findings if finding.is_doubt}


COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"
URL = "https://example.com/data/corp.git"


@pytest.mark.parametrize(
    ("file", "text", "argument"),
    [
        ("requirements.txt", "corporate==9\nCorp[aws]==1.2 ; python_version > '3' # ours", "Corp==1.2"),
        ("requirements.txt", "corp==1.2 \\\r\n  --hash=sha256:00\r\n".encode("utf-16"), "corp==1.2"),
        ("requirements/base.in", "\ufeffairflow-corp >= 1", "'airflow-corp>=1'"),
        (
            "requirements.txt",
            f"corp @ git+https://me:pa/ss@example.com/c.git@{COMMIT}",
            f"'corp @ git+https://example.com/c.git@{COMMIT}'",
        ),
        (
            "requirements.txt",
            "-e git+https://${TOKEN}@example.com/c.git@v1#egg=corp",
            "'corp @ git+https://example.com/c.git@v1'",
        ),
        (
            "requirements.txt",
            "git+ssh://git@example.com/data/corp.git@v1",
            "git+ssh://git@example.com/data/corp.git@v1",
        ),
        ("requirements.txt", "corp @ https://example.com/$(id).zip?key=abc", "'corp @ https://example.com/$(id).zip'"),
        ("pyproject.toml", "[project]\ndependencies = ['corp~=1.2']", "'corp~=1.2'"),
        ("pyproject.toml", "[tool.poetry.dependencies]\ncorp = '^0.3.1'", "'corp==0.3.*,>=0.3.1'"),
        (
            "pyproject.toml",
            f"[project]\ndependencies = ['corp']\n[tool.uv.sources]\ncorp = {{git = '{URL}', tag = 'v1'}}",
            f"'corp @ git+{URL}@v1'",
        ),
        ("Pipfile", "[packages]\ncorp = '==1.2'", "corp==1.2"),
        (
            "uv.lock",
            f"[[package]]\nname = 'corp'\nversion = '1'\nsource = {{git = '{URL}?rev=main#{COMMIT}'}}",
            f"'corp @ git+{URL}@{COMMIT}'",
        ),
        ("Pipfile", "[dev-packages]\ncorp = '*'", "corp"),
        ("Pipfile.lock", '{"default": {"corp": {"version": "==1.2"}}}', "corp==1.2"),
        ("Dockerfile", "RUN pip install pandas corp==1.2", "corp==1.2"),
    ],
)
def test_the_remedy_is_the_command_for_the_pinned_requirement(tmp_path, file, text, argument):
    command = f"pip install --no-deps --target .packages {argument}"
    assert remedies(tmp_path, {file: text}) == {f"Run `{command}`, and add `.packages` to the setting `packages`."}


def test_a_dependency_that_shapes_a_graph_is_asked_for_as_its_library_pins_it(tmp_path):
    tasks = "import words" + FACTORY.replace("task_id=name", "task_id=words.snake(name)")
    installed = LIBRARY | {"corp/tasks.py": tasks, "corp-1.0.dist-info/METADATA": "Requires-Dist: words (==2.1)"}
    [finding] = [each for each in read(tmp_path, installed).catalog.findings if each.is_doubt]
    assert "--target .packages words==2.1`" in finding.remedy


def test_a_library_that_sets_up_a_dependency_hides_no_dag(tmp_path):
    installed = LIBRARY | {"corp/tasks.py": "import xmllib\nxmllib.register_namespace('a')" + FACTORY}
    assert rules(read(tmp_path, installed, {"dags/sales.py": "import corp  # for the Airflow DAGs"})) == set()


def test_a_package_that_is_not_required_is_not_offered_to_pip(tmp_path):
    [remedy] = remedies(tmp_path, {"requirements.txt": "corporate==1", "pyproject.toml": "not [ toml"})
    assert "pip" not in remedy and "`packages`" in remedy


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("dags/corp", "import corp"),
        ("dags/team/shared", "import team.shared as corp"),
        ("dags/team/shared", "import team.shared.tasks as corp"),
    ],
)
@pytest.mark.parametrize("has_folder", [False, True])
def test_a_submodule_that_is_not_checked_out_is_named(tmp_path, path, line, has_folder):
    if has_folder:
        (tmp_path / "repo" / path).mkdir(parents=True)
    files = {".gitmodules": f'[submodule "x"]\r\n\tpath = {path}\r\n', "dags/team/__init__.py": ""}
    files["dags/sales.py"] = USER.replace("import corp", line)
    expected = f"The submodule `{path}` is not checked out. Run `git submodule update --init -- {path}`."
    findings = read(tmp_path, {}, files, packages=[]).catalog.findings
    assert {each.remedy for each in findings if each.is_doubt and each.dag == "sales"} == {expected}


def test_a_submodule_among_the_dags_may_hold_more(tmp_path):
    files = {".gitmodules": "path = dags/theirs\npath = dags/full\npath = tools", "dags/full/a.txt": ""}
    findings = read(tmp_path, files=files).catalog.findings
    assert [finding.file for finding in findings if finding.may_hide_dags] == ["dags/theirs"]
