import os
import sys
import tempfile
from pathlib import Path

import jinja2
import pytest
from markupsafe import Markup

from dagdocs.templating import DirectEnvironment, bytecode_cache


@pytest.mark.parametrize("value", [*"&<>\"'", "plain", "", Markup("<b>"), 7, 0.5, None, True, ["<"]])
def test_direct_templates_give_what_jinja_gives(value):
    text = """{% macro twice(x, end="") %}{{ x }}{{ x ~ end }}{% endmacro %}{% block b %}{{ v }}{% endblock %}
        {{ self.b() }} {{ twice(v) }} {{ twice(v, end="<") }} {{ "{}".format(v).upper() }} {{ (1 + 2).real }}"""
    direct, plain = (kind(autoescape=True).from_string(text) for kind in (DirectEnvironment, jinja2.Environment))
    assert direct.render(v=value) == plain.render(v=value)


@pytest.mark.skipif(sys.platform == "win32", reason="each user has a temporary folder of their own")
def test_compiled_templates_are_kept_only_in_a_private_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = Path(bytecode_cache("pages").directory)
    assert folder.stat().st_mode & 0o777 == 0o700
    folder.symlink_to(folder.rename(tmp_path / "elsewhere"))
    assert bytecode_cache("pages") is None
    monkeypatch.setattr(os, "getuid", lambda: tmp_path.stat().st_uid + 1)  # so any folder is someone else's
    assert bytecode_cache("pages") is None
