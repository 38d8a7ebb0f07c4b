import os
import sys
import tempfile
from pathlib import Path

import jinja2
import pytest
from markupsafe import Markup

import dagdocs
from dagdocs.templating import Environment, bytecode_cache


def test_values_are_escaped_whatever_the_template_is_called():
    environment = Environment("test", jinja2.DictLoader({"a.svg": "{{ text }}{{ markup }}"}))
    assert environment.get_template("a.svg").render(text="<&>", markup=Markup("<b>")) == "&lt;&amp;&gt;<b>"


def test_no_template_turns_escaping_off():
    templates = [file for file in Path(dagdocs.__file__).parent.glob("*/templates/**/*") if file.is_file()]
    assert templates
    assert [file.name for file in templates if "autoescape" in file.read_text("utf-8")] == []


@pytest.mark.skipif(sys.platform == "win32", reason="each user has a temporary folder of their own")
def test_compiled_templates_are_kept_only_in_a_private_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = Path(bytecode_cache("pages").directory)
    assert folder.stat().st_mode & 0o777 == 0o700
    folder.symlink_to(folder.rename(tmp_path / "elsewhere"))
    assert bytecode_cache("pages") is None
    monkeypatch.setattr(os, "getuid", lambda: tmp_path.stat().st_uid + 1)  # so any folder is someone else's
    assert bytecode_cache("pages") is None
