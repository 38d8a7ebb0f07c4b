import jinja2
import pytest

from dagdocs.extract.dbt import sandbox

NAMES = {**sandbox.GLOBALS, "rows": [["a", "b"], ["c"]]}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a {{ 'b' \"c\" }} {{ -1 + 2.5e1 }} {{ 0x10 }} {{ '\\n' ~ 1 }}\n",
        "{{ rows.0.1 }} {{ rows[1:2] }} {{ {'k': {'j': 3}}['k'] }}",
        "a \n {%- for row in rows if row | length is divisibleby 2 -%} \n {{ loop.index }}, {% else %}no{% endfor %}",
        "{% raw %}{{ kept }}{% endraw %}{# dropped #} {{- '}}' }}",
        "{% macro m(x='usual') %}<{{ x }}|{{ caller() }}>{% endmacro %}{% call m() %}inner{% endcall %}",
        "{% set kept %}a {{ 1 }}{% endset %}{% filter upper %}b {{ kept }}{% endfilter %}{% block c %}d{% endblock %}",
        "{% autoescape true %}<b>{{ '<i>' }}{% endautoescape %}",
    ],
)
def test_renders_as_jinja_does(text):
    assert sandbox.render(text, NAMES) == jinja2.Template(text).render(NAMES)


def test_templates_that_differ_only_in_literals_keep_their_own():
    assert [sandbox.render(f"t{n} {{{{ {n} * 2 }}}}", NAMES) for n in (1, 2)] == ["t1 2", "t2 4"]
    assert [sandbox.evaluate(f"{{{{ ['t{n}', {n}] }}}}", NAMES) for n in (1, 2)] == [["t1", 1], ["t2", 2]]


@pytest.mark.parametrize("text", ["{{ 'a' 1 }}", "{{ ref('a' }}", "{{ 'a }}", "{% if 1 %}", "{{ 1 | 'upper' }}"])
def test_refuses_what_jinja_refuses(text):
    assert not sandbox.is_valid(text)
