import os
import sys
import tempfile
from pathlib import Path

import jinja2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markupsafe import Markup
from msgspec import Struct

import dagdocs
from dagdocs.templating import Environment, bytecode_cache, repeat


def test_values_are_escaped_whatever_the_template_is_called():
    environment = Environment("test", jinja2.DictLoader({"a.svg": "{{ text }}{{ markup }}"}))
    assert environment.get_template("a.svg").render(text="<&>", markup=Markup("<b>")) == "&lt;&amp;&gt;<b>"


class Item(Struct):
    look: str
    name: object
    size: object


MACROS = (
    Environment("test", jinja2.BaseLoader())
    .from_string(
        """
    {% macro item(of) %}<a id="{{ of.name }}">{% if of.look %}{{ of.look }}{ {{ of.size }}}{% endif %}</a>{% endmacro %}
    {% macro tests(of) %}{% if of.name %}named{% endif %}{% endmacro %}
    {% macro compares(of) %}{{ of.size == 1 }}{% endmacro %}
    {% macro joins(of) %}{{ of.name|upper }}{% endmacro %}
    """
    )
    .module
)
TEXTS = st.lists(st.sampled_from(["a", "0", "<", ">", "<0>", "{", "}", "{0}", "&", '"', "'", "%s"])).map("".join)
VALUES = TEXTS | st.integers() | st.just(Markup("<b>{1}</b>")) | st.tuples(TEXTS)


@given(st.lists(st.builds(Item, TEXTS, VALUES, VALUES), max_size=4))
@settings(max_examples=300, derandomize=True, deadline=None, database=None)
def test_repeat_gives_what_calling_the_macro_for_each_item_does(items):
    assert repeat(MACROS.item, items) == "".join(map(MACROS.item, items))


@pytest.mark.parametrize("name", ["tests", "compares", "joins"])
def test_a_repeated_macro_cannot_decide_by_a_field_that_is_filled_in_later(name):
    with pytest.raises(TypeError, match="belongs in the look"):
        repeat(getattr(MACROS, name), [Item("", "a", 1)])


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
