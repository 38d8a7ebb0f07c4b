import json
import re
import subprocess
from pathlib import Path

import pytest

from dagdocs.errors import UserError
from dagdocs.settings import Section, Settings, discover, load
from tests.builders import write


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "project", {"dags/a.py": "", "lib/b.py": "", "team/dags/sub/c.py": ""}))
    return tmp_path / "project"


def test_values_are_taken_as_people_write_them(project):
    block = {
        "dags": "dags",
        "paths": ["lib"],
        "env": {"PORT": 5432, "DEBUG": True},
        "exclude_tags": "private",
        "live": "docker run -i 'my image' python",
        "timeout": "5",
        "diff_base": "",
        "repo_url": None,
        "lint": {"levels": {"cycle": False, "unresolved": "Warning"}, "policy": {"tags": "team", "owner": "yes"}},
    }
    settings = load(block, project)
    assert (settings.dags, settings.paths) == ((project / "dags",), (project / "lib",))
    assert settings.env == {"PORT": "5432", "DEBUG": "true"}
    assert settings.exclude_tags == ("private",)
    assert settings.live == ("docker", "run", "-i", "my image", "python")
    assert (settings.timeout, settings.diff_base, settings.repo_url) == (5, None, None)
    assert settings.lint.levels == {"cycle": "off", "unresolved": "warning"}
    assert (settings.lint.policy.tags, settings.lint.policy.owner) == (("team",), True)


@pytest.mark.parametrize(
    ("written", "version"),
    [(3, "3"), (2.11, "2.11"), (2.10, "2"), ("2.10", "2.10"), ("v2.10.5", "2.10.5"), ("3.x", "3")],
)
def test_versions(project, written, version):
    assert load({"airflow_version": written}, project).airflow_version == version


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"dag": "dags"}, "Did you mean `dags`?"),
        ({"show-source": True}, "Did you mean `show_source`?"),
        ({"lint": {"policy": {"ownr": True}}}, "no setting `lint.policy.ownr`. Did you mean `owner`?"),
        ({"qqq": 1}, "The settings here are: airflow_url"),
        ({"dags": "dgas"}, "dgas does not exist"),
        ({"paths": "missing"}, "(in `paths`) does not exist"),
        ({"paths": ".."}, "lies outside the root"),
        ({"mounts": {"/opt/x": ".."}}, "(in `mounts`) lies outside the root"),
        ({"root": "nowhere"}, "is not a folder"),
        ({"env": ["A=1"]}, "`env` must be a mapping"),
        ({"env": {"A": [1]}}, "`env.A` must be text"),
        ({"cache": "maybe"}, "`cache` must be true or false"),
        ({"fail_on": "errors"}, "one of error, warning, info"),
        ({"workers": 0}, "at least 1"),
        ({"timeout": 0}, "above 0"),
        ({"airflow_version": "latest"}, "must be a version"),
        ({"live": "python 'x"}, "cannot be split"),
        ({"variables_file": "none.json"}, "cannot be read"),
        ({"variables_file": "dags/a.py"}, "airflow variables export"),
    ],
)
def test_mistakes_are_named(project, block, message):
    with pytest.raises(UserError) as error:
        load(block, project)
    assert message in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_variables_export_and_precedence(project, encoding):
    exported = {"a": {"value": [1], "description": "d"}, "b": "file", "c": "file", "d": {"value": 1}}
    (project / "vars.json").write_text(json.dumps(exported), encoding)
    block = {"variables_file": "vars.json", "variables": {"b": "block", "c": "block"}}
    settings = load(block, project, variables={"c": "flag"})
    assert settings.variables == {"a": [1], "b": "block", "c": "flag", "d": {"value": 1}}


def test_flags_override_but_never_undo_an_exclusion(project):
    settings = load(
        {"paths": "lib", "exclude": "a", "cache": True}, project, paths=["team"], exclude=["b"], cache=False
    )
    assert (settings.paths, settings.exclude, settings.cache) == ((project / "team",), ("a", "b"), False)


@pytest.mark.parametrize(
    ("files", "root"),
    [
        (["zip/etl/shop/__init__.py", "zip/etl/__init__.py"], "zip"),
        (["zip/pyproject.toml"], "zip"),
        (["zip/etl/requirements.txt", "zip/.github/CODEOWNERS"], "zip"),
        (["zip/etl/requirements.txt", "requirements.txt"], "zip/etl"),
        ([".github/CODEOWNERS"], "zip/etl/shop"),
    ],
)
def test_the_root_of_a_checkout_without_git(tmp_path, monkeypatch, files, root):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    write(tmp_path, dict.fromkeys([*files, "zip/etl/shop/flows/sales.py"], ""))
    assert discover([tmp_path / "zip/etl/shop/flows"]).root == tmp_path / root


def test_default_root(project):
    assert discover([project / "team/dags"]).root == project / "team"
    assert discover([project / "team/dags/sub/c.py"]).root == project / "team"
    assert discover([project / "lib/b.py"]).root == project / "lib"
    assert load({"dags": "team/dags"}, project).root == project
    subprocess.run(["git", "init", "-q"], check=True)
    assert discover([project / "team/dags"]).root == project


@pytest.mark.parametrize(
    "plugins",
    ["plugins:\n  - search\n  - dagdocs:\n      dags: team/dags\n", "plugins:\n  dagdocs:\n    dags: team/dags\n"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_mkdocs_yml_is_data(project, plugins, encoding):
    tags = "a: !!python/name:no.such.module\nb: !!python/object/apply:os.mkdir [made]\nc: !relative $docs_dir\n"
    text = f"repo_url: https://example.com/r\n{tags}{plugins}"
    (project / "mkdocs.yml").write_text(text, encoding, newline="\r\n")
    settings = discover()
    assert (settings.dags, settings.repo_url) == ((project / "team/dags",), "https://example.com/r")
    assert not (project / "made").exists()


def test_env_tags_and_inheritance(project, monkeypatch):
    monkeypatch.setenv("SHOW", "true")
    base = "plugins:\n  dagdocs:\n    prefix: flows\n    env: {A: 1}\n"
    own = """
        INHERIT: base.yml
        plugins:
          dagdocs:
            show_source: !ENV SHOW
            diff_base: !ENV UNSET_NAME
            env: {B: !ENV [UNSET_NAME, fallback], C: !ENV UNSET_NAME }
    """
    write(project, {"base.yml": base, "mkdocs.yml": own})
    settings = discover()
    assert (settings.show_source, settings.diff_base, settings.prefix) == (True, None, "flows")
    assert settings.env == {"A": "1", "B": "fallback"}


def test_a_block_applies_only_to_its_own_project(project, tmp_path, monkeypatch):
    write(project, {"mkdocs.yml": "plugins: [{dagdocs: {env: {A: 1}}}]"})
    write(
        tmp_path, {"other/dags/a.py": "", "site/mkdocs.yml": "plugins: [{dagdocs: {dags: ../other/dags, env: {B: 2}}}]"}
    )
    assert discover([project / "team/dags"]).env == {"A": "1"}
    assert discover([tmp_path / "other/dags"]).env == {}
    monkeypatch.chdir(tmp_path / "site")
    assert discover([project / "dags"]).env == {"A": "1"}
    assert discover([tmp_path / "other/dags"]).env == {"B": "2"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("plugins:\n  - dagdocs:\n    dags: dags\n", "indented further"),
        ("plugins:\n  - dagdocs: dags\n", "followed by indented settings"),
        ("plugins: [search]", "does not list `dagdocs`"),
        ("password: 'hunter22\nplugins: [", "not valid YAML"),
        ("INHERIT: mkdocs.yml", "inherits from itself"),
    ],
)
def test_mistakes_in_mkdocs_yml(project, text, message):
    with pytest.raises(UserError, match=message) as error:
        discover(config_file=write(project, {"mkdocs.yml": text}) / "mkdocs.yml")
    assert "hunter22" not in str(error.value)


def test_a_broken_mkdocs_yml_matters_only_if_it_is_ours(project):
    assert discover([write(project, {"mkdocs.yml": "plugins: ["}) / "dags"]).root == project
    with pytest.raises(UserError, match="not valid YAML"):
        discover([write(project, {"mkdocs.yml": "plugins: [dagdocs"}) / "dags"])


def test_no_folder_at_all(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="No DAG folder is named"):
        discover()


def names(schema, prefix=""):
    for name, kind in schema.__annotations__.items():
        nested = isinstance(kind, type) and issubclass(kind, Section)
        yield from names(kind, f"{prefix}{name}.") if nested else [prefix + name]


def test_the_reference_lists_every_setting():
    page = (Path(__file__).parents[2] / "docs/reference/settings.md").read_text()
    assert set(re.findall(r"^\| `([\w.]+)` \|", page, re.MULTILINE)) == set(names(Settings))
