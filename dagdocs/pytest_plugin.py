"""The pytest plugin: a test for each DAG file, and fixtures for a team's own tests.

pytest loads this module in every run, so the rest of dagdocs is imported only once a run asks for it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from dagdocs.lineage import Lineage
    from dagdocs.model import Catalog, Dag, Finding
    from dagdocs.settings import Settings


class _Scan:
    """Reads the DAGs once in each process."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @cached_property
    def settings(self) -> Settings:
        from dagdocs.settings import discover

        config = self._config
        folders = [config.invocation_params.dir / folder for folder in config.getoption("dagdocs") or ()]
        return discover(folders or config.getini("dagdocs_dags"), None, fail_on=config.getoption("dagdocs_fail_on"))

    @cached_property
    def outcome(self) -> Catalog | str:
        """The catalog, or what the user must mend."""
        from dagdocs import pipeline, readers
        from dagdocs.errors import UserError

        try:
            catalog = pipeline.scan(self.settings)
        except UserError as error:
            return f"dagdocs: {error}"
        return catalog if catalog.files else f"dagdocs: {readers.why_empty(catalog, self.settings)}"

    @property
    def catalog(self) -> Catalog:
        if isinstance(self.outcome, str):
            pytest.fail(self.outcome, pytrace=False)
        return self.outcome

    @cached_property
    def dag_files(self) -> set[Path]:
        dags = () if isinstance(self.outcome, str) else self.outcome.dags
        return {self.settings.root / dag.file for dag in dags if not dag.stand_in}


_SCAN = pytest.StashKey[_Scan]()


def _scan(config: pytest.Config) -> _Scan:
    return config.stash.setdefault(_SCAN, _Scan(config))


class DagFiles(pytest.Collector):
    """A test for each DAG file, and one for each helper with a finding that touches several."""

    def collect(self) -> Iterator[pytest.Item]:
        from dagdocs import causes

        scan = _scan(self.config)
        findings: dict[str, list[Finding]] = {file: [] for file in scan.catalog.files}
        for cause in causes.merged(scan.catalog.findings):
            parts = list(causes.separate([cause]))
            touches_many = len({each.file for each in parts}) > 1
            for each in parts:
                is_helpers = touches_many and each.is_shared and not each.is_doubt
                findings.setdefault(each.origin.file if is_helpers else each.file, []).append(each)
        unread = {dag.file for dag in scan.catalog.dags if dag.stand_in and dag.status == "partial"}
        dags = defaultdict(list)
        for dag in scan.catalog.dags:
            dags[dag.file].append(dag)
        for file, own in sorted(findings.items()):
            merged = causes.merged(own, (dag for touched in {each.file for each in own} for dag in dags[touched]))
            path = scan.settings.root / file
            name = path.relative_to(self.config.rootpath).as_posix() if self.config.rootpath in path.parents else file
            yield DagFile.from_parent(
                self, name=name, nodeid=f"{name}::dagdocs", path=path, findings=merged, unread=file in unread
            )


class DagFile(pytest.Item):
    """Fails if the file has a finding at the `fail_on` level or above. One that shows no DAG for a doubt is skipped."""

    def __init__(self, *, findings: tuple[Finding, ...], unread: bool, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.findings = findings
        self.unread = unread
        self.add_marker("dagdocs")

    def runtest(self) -> None:
        from click import unstyle

        from dagdocs.lint import fails, formats

        report = unstyle(formats.as_text(self.findings))
        if fails(self.findings, _scan(self.config).settings.fail_on or "error"):
            pytest.fail(report, pytrace=False)
        if self.unread:
            pytest.skip(report)
        self.add_report_section("call", "findings", report)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"[dagdocs] {self.name}"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("dagdocs")
    group.addoption("--dagdocs", action="append", metavar="FOLDER", help="Lint each DAG file in FOLDER as a test.")
    group.addoption(
        "--dagdocs-fail-on", choices=["error", "warning", "info"], help="The lowest level that fails. Default: error."
    )
    parser.addini("dagdocs_dags", "The DAG folders that the dagdocs fixtures read without --dagdocs.", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "dagdocs: the lint test of a DAG file")


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """pytest would import a DAG file that is named like a test."""
    is_candidate = config.getoption("dagdocs") and collection_path.suffix == ".py"
    if is_candidate and collection_path.resolve() in _scan(config).dag_files:
        return True
    return None  # False would overrule other plugins


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, None]:
    outcome = yield
    if isinstance(collector, pytest.Session) and collector.config.getoption("dagdocs"):
        outcome.get_result().result.append(DagFiles.from_parent(collector, name="dagdocs", nodeid="dagdocs"))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "dagdocs_dag" in metafunc.fixturenames:
        dags = [dag for dag in _scan(metafunc.config).catalog.dags if not dag.stand_in]
        metafunc.parametrize("dagdocs_dag", dags, ids=[dag.key for dag in dags], indirect=True)


@pytest.fixture
def dagdocs_dag(request: pytest.FixtureRequest) -> Dag:
    """Each DAG in turn: a test that asks for it runs once for every DAG."""
    dag: Dag = request.param
    return dag


@pytest.fixture(scope="session")
def dagdocs_catalog(pytestconfig: pytest.Config) -> Catalog:
    """Every DAG and every finding."""
    return _scan(pytestconfig).catalog


@pytest.fixture(scope="session")
def dagdocs_lineage(dagdocs_catalog: Catalog) -> Lineage:
    """The dependencies between the DAGs."""
    from dagdocs.lineage import Lineage

    return Lineage(dagdocs_catalog)
