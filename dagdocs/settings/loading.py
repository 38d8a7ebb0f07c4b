"""Makes checked `Settings` from the plugin's block and the flags that override it."""

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dagdocs.errors import UserError
from dagdocs.settings.conversion import section
from dagdocs.settings.environments import import_folders
from dagdocs.settings.schema import FIELD, DataRule, Narrowed, Settings

EXCLUSIONS = ("exclude", "exclude_tags")  # flags add to these, so that none publishes what the block hides
DIALECTS = """
    athena bigquery clickhouse databricks doris drill duckdb hive materialize mysql oracle postgres presto redshift
    snowflake spark sqlite starrocks teradata trino tsql
""".split()  # by sqlglot's names
# What shows the top of a checkout that has no `.git`: the first kind lies nowhere else, the second in any project.
_TOP_MARKS = (
    ".github .gitlab-ci.yml .gitmodules .circleci .pre-commit-config.yaml".split(),
    "pyproject.toml setup.py setup.cfg requirements.txt Pipfile prefect.yaml mkdocs.yml .gitignore LICENSE".split(),
)
_OTHER_NAMES = {"postgresql": "postgres", "mssql": "tsql", "sqlserver": "tsql", "mariadb": "mysql"}


def load(block: Mapping[str, Any], base: Path, **overrides: Any) -> Settings:
    """The settings of a block whose paths start from `base`.

    Overrides are written as in the block, with paths from the working directory; None and () override nothing.
    """
    base = base.resolve()
    values = _layer(block, base)
    configured = values.get("dags") or (base / "dags",)
    for name, value in _layer({name: value for name, value in overrides.items() if value != ()}, Path.cwd()).items():
        if isinstance(value, dict):
            value = values.get(name, {}) | value
        values[name] = values.get(name, ()) + value if name in EXCLUSIONS else value
    if not values.get("dags"):
        if not (base / "dags").is_dir():
            raise UserError("No DAG folder is named. Give it as an argument, or as the setting `dags` in mkdocs.yml.")
        values["dags"] = (base / "dags",)
    if "root" not in values:
        values["root"] = _default_root(values["dags"], base if block else None)
    if values.get("packages"):
        values["packages"], editable = import_folders(values["packages"], values["root"])
        values["paths"] = (*values.get("paths", ()), *editable)
    settings = Settings(**values)
    _check(settings)
    beside = [_dag_folder_around(path, settings.root) for path in settings.dags if path not in configured]
    others = tuple(path for path in dict.fromkeys((*configured, *beside)) if _is_passed_over(path, settings))
    return Narrowed(**values, other_dags=others) if others else settings


def _dag_folder_around(path: Path, root: Path) -> Path:
    """The DAG folder of which a named file or folder seems to be a part, else the folder itself."""
    folder = path.parent if os.path.isfile(path) else path
    inside = (each for each in (folder, *folder.parents) if each.is_relative_to(root))
    return next((each for each in inside if each.name == "dags"), folder)


def _is_passed_over(path: Path, settings: Settings) -> bool:
    is_read = any(path.is_relative_to(named) for named in settings.dags)
    return not is_read and path.is_relative_to(settings.root) and os.path.exists(path)


def git_top(path: Path) -> Path | None:
    """The git work tree that encloses the path."""
    return next((folder for folder in (path, *path.parents) if os.path.exists(folder / ".git")), None)


def checkout_top(folder: Path) -> Path:
    """The top of the checkout that holds a folder, also of one without `.git`, such as a downloaded ZIP."""
    if top := git_top(folder):
        return top
    while os.path.exists(folder / "__init__.py") and folder != folder.parent:
        folder = folder.parent
    shared = (Path(os.path.expanduser("~")).resolve(), Path(tempfile.gettempdir()).resolve())
    around = [each for each in (folder, *folder.parents) if not any(other.is_relative_to(each) for other in shared)]
    marked = (each for marks in _TOP_MARKS for each in around if any(os.path.exists(each / mark) for mark in marks))
    return next(marked, folder)


def _layer(block: Mapping[str, Any], base: Path) -> dict[str, Any]:
    values = section(block, Settings, base)
    if "variables_file" in values:
        values["variables"] = _variables_in(values["variables_file"]) | values.get("variables", {})
    if "airflow_version" in values:
        values["airflow_version"] = _version(block["airflow_version"])
    if "sql_dialect" in values:
        values["sql_dialect"] = _dialects(values["sql_dialect"])
    return values


def _version(written: Any) -> str:
    if written in (1.1, 2.1):  # YAML reads 2.10 as 2.1, so only the major version is sure
        return str(int(written))
    if not (match := re.fullmatch(r"v?([1-9](\.\d+){0,2})(\.[x*])?", str(written).strip())):
        raise UserError('The setting `airflow_version` must be a version such as 3 or "2.10.5".')
    return match[1]


def _variables_in(file: Path) -> dict[str, Any]:
    try:
        return exported_variables(file.read_bytes(), file)
    except OSError as error:
        raise UserError(f"The Variables file {file} cannot be read: {error.strerror}.") from None


def exported_variables(content: bytes, file: Path) -> dict[str, Any]:
    remedy = "Make it with `airflow variables export FILE`."
    try:
        exported = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise UserError(f"The Variables file {file} is not JSON: {error}. {remedy}") from None
    if not isinstance(exported, dict):
        raise UserError(f"The Variables file {file} must hold one object of names and values. {remedy}")
    return {
        name: value["value"] if isinstance(value, dict) and value.keys() == {"value", "description"} else value
        for name, value in exported.items()
    }


def _default_root(dags: Sequence[Path], project: Path | None) -> Path:
    if top := git_top(dags[0]):
        return top
    if project and all(path.is_relative_to(project) for path in dags):
        return checkout_top(project)
    return checkout_top(Path(os.path.commonpath([_above_dags(path) for path in dags])))


def _above_dags(path: Path) -> Path:
    folders = (parent for parent in path.parents if parent.name == "dags" and path.is_file())
    return next(folders, path).parent


def _check(settings: Settings) -> None:
    for path in settings.dags:
        if not os.path.exists(path):
            raise UserError(f"The DAG folder {path} does not exist.")
    if not os.path.isdir(settings.root):
        raise UserError(f"The root {settings.root} is not a folder.")
    opened = {name: getattr(settings, name) for name in ("dags", "paths", "stubs", "read_ignored")}
    for name, paths in (opened | {"mounts": settings.mounts.values()}).items():
        for path in paths:
            if not path.is_relative_to(settings.root):
                raise UserError(
                    f"{path} (in `{name}`) lies outside the root, {settings.root}, and nothing there is read. "
                    "Set `root`, or --root, to a folder that holds both."
                )
            if name in ("paths", "stubs") and not os.path.exists(path):
                raise UserError(f"The folder {path} (in `{name}`) does not exist.")
    if not 0 < settings.timeout < float("inf"):
        raise UserError("The setting `timeout` must be a number of seconds above 0.")
    if settings.workers is not None and settings.workers < 1:
        raise UserError("The setting `workers` must be at least 1.")
    for rule in settings.data_rules:
        _check_data_rule(rule)


def _check_data_rule(rule: DataRule) -> None:
    if not (rule.reads or rule.writes):
        raise UserError("Each rule in the setting `data_rules` needs `reads` or `writes`.")
    for pattern in (*rule.reads, *rule.writes):
        if re.search(r"[<>\s]", FIELD.sub("", pattern)):
            raise UserError(f"`{pattern}` in the setting `data_rules` must be a name with fields, as in `raw.<table>`.")
        if not (rule.operator or rule.image or FIELD.search(pattern)):
            raise UserError(f"`{pattern}` in the setting `data_rules` would fit every task. Add `operator` or `image`.")


def _dialects(written: str | dict[str, str]) -> Any:
    if isinstance(written, dict):
        return {connection: _dialects(name) for connection, name in written.items()}
    name = _OTHER_NAMES.get(written.lower(), written.lower())
    if name not in DIALECTS:
        raise UserError(f"The setting `sql_dialect` must name one of {', '.join(DIALECTS)}.")
    return name
