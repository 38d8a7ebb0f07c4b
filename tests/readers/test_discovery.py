import io
import zipfile

import pytest

from dagdocs.readers.folders import find_jobs
from dagdocs.settings import load
from dagdocs.sources import WorkTree
from dagdocs.sources.archives import Archives
from tests.builders import write

DAG = "from airflow import DAG\n"


@pytest.fixture
def jobs(tmp_path):
    def find(files, **block):
        settings = load({"dags": "dags", "root": ".", **block}, write(tmp_path, files))
        return [job for job in find_jobs(Archives(WorkTree.of(settings)), settings) if job.framework == "airflow"]

    return find


@pytest.fixture
def found(jobs):
    def names(files, **block):
        return [
            job.file.removeprefix("dags/") for job in jobs({f"dags/{n}": text for n, text in files.items()}, **block)
        ]

    return names


def zipped(*names):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in names:
            archive.writestr(name, DAG)
    return content.getvalue()


def test_names_safe_mode_and_zips(found):
    files = dict.fromkeys(["__init__.py", ".hidden/a.py", "test_a.py", "upper.PY", "script", "a.txt"], DAG)
    files |= {"comment.py": "# AIRFLOW Dag", "asset.py": "import airflow; asset", "helper.py": "dag = 1"}
    files |= {"z.zip": zipped("top.py", "pkg/nested.py")}
    both = {".hidden/a.py", "__init__.py", "comment.py", "test_a.py", "z.zip/top.py"}
    assert set(found(files, airflow_version=2)) == both
    assert set(found({}, airflow_version=3)) == set(found({})) == both | {"upper.PY", "asset.py", "z.zip/pkg/nested.py"}
    assert "helper.py" in found({}, env={"AIRFLOW__CORE__DAG_DISCOVERY_SAFE_MODE": False})


NAMES = ["a_tmp.py", "keep_tmp.py", "my_skip_me.py", "skip/b.py", "sub/c.py", "sub/old.py"]


@pytest.mark.parametrize(
    ("ignore", "version", "hidden"),
    [
        ("skip # why\n*_tmp.py", 2, {"my_skip_me.py", "skip/b.py"}),
        ("skip # why\n*_tmp.py", 3, {"skip/b.py", "a_tmp.py", "keep_tmp.py"}),
        ("*_tmp.py\n!keep_*", 3, {"a_tmp.py"}),
        ("*_tmp.py\n!keep_*", None, {"a_tmp.py"}),
        ("/c.py\nsub/old.py\nskip/\nmy_skip_me.py/", 3, {"sub/old.py", "skip/b.py"}),
        ("^sub/o", 2, {"sub/old.py"}),
        (".*_tmp\\.py\nskip", None, {"a_tmp.py", "keep_tmp.py", "my_skip_me.py", "skip/b.py"}),
        ("\ufeffskip\r\nold.py \r\n", 3, {"skip/b.py", "sub/old.py"}),
        ("[\n(\n!\n/\n\\", 3, set()),
    ],
)
def test_airflowignore(found, ignore, version, hidden):
    files = {**dict.fromkeys(NAMES, DAG), ".airflowignore": ignore}
    assert set(NAMES) - set(found(files, airflow_version=version)) == hidden


def test_an_ignore_file_covers_its_own_folder_and_below(found):
    assert found({"a.py": DAG, "x/a.py": DAG, "x/y/a.py": DAG, "x/.airflowignore": "a.py"}) == ["a.py"]


def test_doubt_about_the_ignore_syntax_is_spoken(found, caplog):
    assert found({"my_skip_me.py": DAG, ".airflowignore": "skip"}) == ["my_skip_me.py"]
    assert "set `airflow_version`" in caplog.text


def test_a_runaway_pattern_is_given_up_and_the_others_still_apply(found, caplog, monkeypatch):
    monkeypatch.setattr("dagdocs.evaluator.limits.MAX_CALL_SECONDS", 0.05)
    files = {".airflowignore": "old\n(a+)+b", "old.py": DAG, f"{'a' * 60}.py": DAG}
    assert found(files, airflow_version="2") == [f"{'a' * 60}.py"]
    assert "takes too long" in caplog.text


def test_the_deployment_may_choose_the_ignore_syntax(jobs):
    files = {
        "dags/a_tmp.py": DAG,
        "dags/.airflowignore": "*_tmp.py",
        "airflow.cfg": "[core]\ndag_ignore_file_syntax = glob",
    }
    assert jobs(files, airflow_version=2) == []


def test_the_deployment_s_catchup_option_reaches_the_reader(jobs):
    files = {"dags/a.py": DAG, "compose.yaml": "AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT: 'False'"}
    assert jobs(files)[0].options == (("catchup_by_default", "False"),)
    assert jobs({}, env={"AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT": True})[0].options == (
        ("catchup_by_default", "true"),
    )


def test_a_file_named_alone_is_read_within_its_dag_folder(jobs):
    (job,) = jobs({"dags/x/a.py": DAG, "dags/x/b.py": DAG, "dags/.airflowignore": "x"}, dags="dags/x/a.py")
    assert (job.file, job.folder) == ("dags/x/a.py", "dags")


def test_environments_and_built_sites_are_not_searched(jobs):
    files = dict.fromkeys(["a.py", "py311/lib/b.py", "node_modules/c.py", "public/d.py", "site/e.py"], DAG)
    files |= dict.fromkeys(["py311/pyvenv.cfg", "public/sitemap.xml", "public/404.html"], "")
    assert [job.file for job in jobs(files, dags=".")] == ["a.py", "site/e.py"]


def test_overlapping_folders_and_loops_give_each_file_once(jobs, tmp_path):
    (write(tmp_path, {"dags/x/a.py": DAG}) / "dags/x/loop").symlink_to("..")
    assert [job.file for job in jobs({}, dags=["dags", "dags"])] == ["dags/x/a.py"]


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({"requirements.txt": "apache-airflow[postgres, aws]==2.10.5 ; python_version > '3'"}, "2.10.5"),
        ({"requirements.txt": "apache-airflow==2.10.5\r\n".encode("utf-16")}, "2.10.5"),
        ({"requirements-dev.txt": "Apache_Airflow >= 2.5, < 3"}, "2"),
        ({"requirements/base.txt": "apache-airflow==2.9.*"}, "2.9"),
        ({"requirements.txt": "apache-airflow>=2.5"}, None),
        ({"requirements.txt": "apache-airflow>=2.5,<3.1"}, None),
        ({"requirements.txt": "apache-airflow>=3.0"}, "3"),
        ({"requirements.txt": "apache-airflow~=2.9"}, "2"),
        ({"requirements.txt": "# apache-airflow==2.1.0\napache-airflow-providers-http==3.0.0"}, None),
        ({"requirements.txt": "-c https://example.com/apache/airflow/constraints-2.8.1/constraints-3.11.txt"}, "2.8.1"),
        ({"requirements.txt": "apache-airflow==2.9.1", "requirements-next.txt": "apache-airflow==3.1.0"}, None),
        ({"requirements.txt": "apache-airflow==2.9.1", "requirements-dev.txt": "apache-airflow==2.8.0"}, "2"),
        ({"requirements.txt": "apache-airflow==2.9.1", "dags/requirements.txt": "apache-airflow==3.1.0"}, "3.1.0"),
        ({"pyproject.toml": '[project]\ndependencies = ["apache-airflow==3.0.2", "x"]'}, "3.0.2"),
        ({"pyproject.toml": 'apache-airflow = {extras = ["a"], version = "^2.7"}'}, "2"),
        ({"Pipfile": 'apache-airflow = "==1.10.15"'}, "1.10.15"),
        ({"uv.lock": '[[package]]\nname = "apache-airflow"\nversion = "2.11.2"'}, "2.11.2"),
        ({"Dockerfile": "FROM apache/airflow:slim-2.10.5-python3.11"}, "2.10.5"),
        ({"docker/Dockerfile": "ARG V=3.1.0\nFROM apache/airflow:${V}"}, "3.1.0"),
        ({"Dockerfile": "FROM apache/airflow:latest"}, None),
        ({"Dockerfile": "FROM quay.io/astronomer/astro-runtime:12.6.0"}, "2"),
        ({"Dockerfile": "FROM astrocrpublic.azurecr.io/runtime:3.1-5"}, "3.1"),
        ({"docker-compose.yaml": "image: ${AIRFLOW_IMAGE_NAME:-apache/airflow:2.9.3}"}, "2.9.3"),
        ({"dags/b.py": "from airflow.sdk import DAG"}, "3"),
        ({"dags/b.py": "try:\n    from airflow.sdk import DAG\nexcept ImportError: ..."}, None),
        ({"dags/b.py": "from airflow.sdk import DAG", "dags/.airflowignore": "b.py"}, None),
        ({"dags/b.py": "from airflow.sdk import DAG", "requirements.txt": "apache-airflow==2.9.1"}, "2.9.1"),
        ({"dags/b.py": "from airflow.decorators import dag\nfrom airflow.utils.dates import days_ago"}, "2"),
        ({"dags/b.py": DAG + "from airflow.operators.bash_operator import BashOperator"}, None),
    ],
)
def test_version(jobs, files, version):
    assert jobs({"dags/a.py": DAG, **files})[0].version == version


def test_files_that_disagree_keep_their_own_versions(jobs):
    files = {"dags/a.py": "from airflow.sdk import DAG", "dags/b.py": DAG + "from airflow.contrib import x"}
    assert [job.version for job in jobs(files)] == ["3", None]
    assert [job.version for job in jobs(files, airflow_version="2.11")] == ["2.11", "2.11"]
