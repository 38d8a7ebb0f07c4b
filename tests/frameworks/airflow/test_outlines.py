from hypothesis import given, settings
from hypothesis import strategies as st

from dagdocs.frameworks.airflow.faults.jinja import outline, outline_of_argument

INSIDE = [
    *("ds", "params", ".day", "['key']", '["a,\'b"]', "[", "]", "(", ")", ",", "=", " ", "-", "7", "007", "'", "'}}'"),
    *("f(a='x')", "f(1, 'x')", "f(1, -20)", "x, 'k'", ".xcom_pull(key='k')", "| default('x')", "| odd_one", "'\\''"),
]
expressions = st.lists(st.sampled_from(INSIDE), max_size=4).map(lambda parts: "{{" + "".join(parts) + "}}")
around = st.sampled_from(["echo ", "'", "{", "}", "{#", "#}", "{% raw %}", "{% endraw %}", "{% set ds = 'x' %}"])


@given(st.lists(expressions | around, max_size=3).map("".join))
@settings(max_examples=500, derandomize=True, deadline=None, database=None)
def test_an_argument_has_the_outline_of_its_whole_text(text):
    assert outline_of_argument(text) == outline(text)


def test_arguments_that_differ_in_the_literals_that_they_pass_are_parsed_once():
    texts = [f"run {n} {{{{ ti.xcom_pull(task_ids='load_{n}') }}}} {{{{ macros.ds_add(ds, -{n}) }}}}" for n in (1, 20)]
    assert outline_of_argument(texts[0]) is outline_of_argument(texts[1])
