"""The real Airflows that the tests use."""

import os

import pytest


def python_with_airflow(major):
    name = f"DAGDOCS_AIRFLOW{major}"
    if not os.environ.get(name):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"set {name} to a Python that has Airflow {major}")
    return os.environ[name]
