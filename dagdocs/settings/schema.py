"""Every setting, with its type and default."""

import re
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from dagdocs.model import Level

FIELD = re.compile(r"<([^<>\s]+)>")  # in a pattern for the name of data


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A block of settings."""


class Policy(Section, frozen=True, kw_only=True):
    """House rules, each off until it is set."""

    alert_email: str | None = None  # an address, or `@domain`
    owner: bool = False
    tags: bool | tuple[str, ...] = False  # some tag, or one of these
    docs: bool = False
    min_retries: int | None = None
    dag_id: str | None = None  # regular expressions
    task_id: str | None = None


class LintSettings(Section, frozen=True, kw_only=True):
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    levels: dict[str, Level | Literal["off"]] = {}
    per_path: dict[str, dict[str, Level | Literal["off"]]] = {}
    baseline: Path | None = None
    custom_rules: tuple[Path, ...] = ()
    external_dags: tuple[str, ...] = ()
    external_assets: tuple[str, ...] = ()
    policy: Policy = Policy()


class DataRule(Section, frozen=True, kw_only=True):
    """What some tasks read and write, in patterns such as `gs://<bucket>/<--prefix>` and `<$DATASET>.<$TABLE>`."""

    operator: str | None = None  # a class's name; this and `image` may hold wildcards
    image: str | None = None
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()


class Settings(Section, frozen=True, kw_only=True):
    """Settings after loading: every `Path` is absolute, and those that a reader opens lie inside `root`."""

    dags: tuple[Path, ...]  # folders, or single files
    root: Path

    paths: tuple[Path, ...] = ()
    packages: tuple[Path, ...] = ()  # after loading, the folders to import from; they may lie outside the root
    stubs: tuple[Path, ...] = ()
    mounts: dict[str, Path] = {}  # a path in the deployment -> its place in the checkout
    read_ignored: tuple[Path, ...] = ()  # files and folders to read although git ignores them
    env: dict[str, str] = {}
    variables: dict[str, Any] = {}  # after loading, this includes those of `variables_file`
    variables_file: Path | None = None
    airflow_version: str | None = None
    sql_dialect: str | dict[str, str] | None = None  # for all SQL, or by connection id
    data_rules: tuple[DataRule, ...] = ()
    live: tuple[str, ...] = ()  # the command that starts a Python with Airflow
    timeout: float = 30  # seconds for one file
    workers: int | None = None
    cache: bool = True

    exclude: tuple[str, ...] = ()  # patterns for DAG ids and files
    exclude_tags: tuple[str, ...] = ()
    show_source: bool = False
    show_values: bool = False
    show_readmes: bool = True  # and the images that docs take from the repository
    show_data: bool = True

    prefix: str = "dags"
    repo_url: str | None = None
    repo_branch: str | None = None
    airflow_url: str | None = None
    templates: Path | None = None
    runs: tuple[Path, ...] = ()
    diff_base: str | None = None

    lint: LintSettings = LintSettings()
    fail_on: Level | None = None

    def relative(self, path: Path) -> str:
        """The path as `Sources` and the model name it."""
        return "" if path == self.root else path.relative_to(self.root).as_posix()


class Narrowed(Settings, frozen=True, kw_only=True):
    """Settings under which only some of the project's DAGs are read, because a command names a file or a folder."""

    other_dags: tuple[Path, ...]  # the project's DAG folders that `dags` does not cover
