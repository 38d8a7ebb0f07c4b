import os

import pytest

from tests.review.repositories import Repo


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    """No test depends on the developer's own git settings."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def repo(tmp_path):
    return Repo.init(tmp_path / "project")
