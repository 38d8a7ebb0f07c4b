import material
import pytest

from dagdocs.cli.standalone import project
from dagdocs.errors import UserError
from dagdocs.settings import discover


def test_a_material_without_its_search_worker_gets_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr(material, "__file__", str(tmp_path / "__init__.py"))
    with (
        pytest.raises(UserError, match="no search worker"),
        project(discover([tmp_path]), "Title", offline=True),
    ):
        pass
