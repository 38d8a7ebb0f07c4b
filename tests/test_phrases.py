import pytest

from dagdocs.phrases import Spelling, one_line


@pytest.mark.parametrize("name", ["daily_slaes", "daily_sale", "daily_saless", "dayly_sales", "Daily-Sales"])
def test_a_slip_is_found_among_many_names(name):
    spelling = Spelling(["daily_sales", *(f"load_{number}" for number in range(1000))])
    assert spelling.mistyped(name) == "daily_sales"
    assert spelling.hint(name) == "Did you mean `daily_sales`?"


@pytest.mark.parametrize("name", ["load_uk", "report_v2", "weekly_sales"])
def test_a_sibling_is_no_slip(name):
    assert Spelling(["load_us", "report_v1", "daily_sales"]).mistyped(name) is None


def test_one_line_keeps_joiners_and_no_control_character():
    assert one_line("a\u200cb\u200dc\x1b[0m\u202ed\ne") == "a\u200cb\u200dc [0m d e"
