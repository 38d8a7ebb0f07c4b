"""The real Airflows that the tests use."""

import os

import pytest


def python_with_airflow(major):
    name = f"DAGDOCS_AIRFLOW{major}"
    return os.environ.get(name) or missing(f"set {name} to a Python that has Airflow {major}")


def missing(remedy):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(remedy)
