import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.services.catalog import lookup

pytestmark = pytest.mark.slow


def test_a_rule_is_tested_on_an_example_and_saved(app):
    app.open("judges").choose("Provider", "Pattern").type("Pattern", "(a").press("Save").sees("missing )")
    app.type("Pattern", "^(a|aa)+$").type("An output to test it on", "a" * 80 + "!").press("Test").sees("took over 1 s")
    app.type("Pattern", r"#\d+").type("An output to test it on", "Order #12").press("Test").sees("passes", "'#12'")

    app.choose("Provider", "JSON schema").type("Schema", '{"required": ["id"]}').type("An output to test it on", "{}")
    app.press("Test").sees("This example fails", 'it lacks the field "id"')

    app.choose("Provider", "Expected tools").type("Calls to test it on", "search")
    app.type("The tools that this test expects", "search, book").press("Test").sees("book was not called")
    app.type("Expected tools", '[{"name": "book", "arguments": {"seats": 2}}]').press("Save").sees("Saved version 1")
    app.press("Save").sees("is unchanged").is_free_of_errors()
    assert lookup.stored(Judge, "expected-tools").spec.expected_tools[0].arguments == {"seats": 2}
