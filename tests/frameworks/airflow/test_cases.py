"""The fixtures through the static reader, through a real Airflow, and through both for parity."""

import functools

import pytest

from dagdocs import readers
from dagdocs.frameworks.airflow.live.comparison import differences
from dagdocs.settings import Settings
from tests.frameworks.airflow import cases, parity
from tests.frameworks.airflow.real import python_with_airflow

CASES = {major: cases.load(major) for major in cases.VERSIONS}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    @functools.cache
    def reading(major, *live):
        root = cases.write(CASES[major], tmp_path_factory.mktemp("cases"))
        settings = Settings(
            dags=(root / "dags",),
            root=root,
            airflow_version=cases.VERSIONS[major],
            live=live,
            cache=False,
            show_values=True,
        )
        return readers.read(settings).catalog

    return reading


@pytest.mark.parametrize("case", [*CASES[2], *CASES[3]], ids=str)
def test_the_static_reader(case, read):
    cases.check(case, read(case.major))


@pytest.mark.parametrize("major", CASES)
@pytest.mark.slow
def test_a_real_airflow_confirms_the_cases_and_agrees_with_the_static_reader(major, read):
    """One test, so that a parallel run starts each Airflow once."""
    live = read(major, python_with_airflow(major))
    wrong = {}
    for case in CASES[major]:
        try:
            cases.check(case, live)
        except AssertionError as error:
            wrong[case.name] = str(error)
    assert wrong == {}
    assert differences(read(major), live) == []
    assert parity.differences(read(major), live) == []
