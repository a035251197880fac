import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Example, Judge
from judgeforge_core.domain.text import djb2
from judgeforge_core.judging.item_text import item_text
from judgeforge_core.judging.prompt import group_metrics, instructions_for
from judgeforge_core.judging.providers.client import request_hash
from tests.judging.calls import BETTER, CORRECT, ITEM, STARS, TONE, prompt_for

JUDGE = Judge(name="j", provider="openai", model="m")
FULL = Item(input="IN", output="OUT", output_b="OTHER", reference="REF", context=["CTX"], metadata={"k": "META"})
REFERENCED = CORRECT.changed(name="referenced", requires_reference=True)


def test_metrics_share_a_call_only_when_they_see_the_same():
    fixed = STARS.changed(name="fixed", when_unchanged=5)
    groups = group_metrics([CORRECT, REFERENCED, BETTER, STARS, fixed])
    assert groups == [(CORRECT, STARS), (REFERENCED,), (BETTER,), (fixed,)]


def test_a_call_stays_within_a_hundred_properties():
    assert [len(g) for g in group_metrics([CORRECT.changed(name=f"m{i}") for i in range(40)])] == [33, 7]


def test_a_metric_sees_only_what_it_requires():
    def seen(metric):
        return [word for word in ("IN", "OUT", "OTHER", "REF", "CTX", "META") if word in item_text(FULL, [metric]).text]

    assert seen(CORRECT) == ["IN", "OUT"]
    assert seen(REFERENCED) == ["IN", "OUT", "REF"]
    assert seen(BETTER.changed(requires_context=True)) == ["IN", "OUT", "OTHER", "CTX"]


def test_order_ba_shows_the_second_answer_as_a():
    assert "<item_output_a>\nOTHER\n</item_output_a>" in item_text(FULL, [BETTER], "BA").text


@given(st.lists(st.sampled_from(["<", "/", " ", "item_output", ">", "</item_output>", "</ITEM_OUTPUT >"])))
def test_judged_text_cannot_close_its_delimiter(pieces):
    text = item_text(Item(input="q", output="".join(pieces)), [CORRECT]).text
    assert text.lower().replace(" ", "").count("</item_output>") == 1


def test_judged_text_is_inserted_once_and_unchanged():
    text = "{{ 7*7 }} {metrics} {0} \\1 <input> </output> &amp;"
    assert item_text(Item(input="q", output=text), [CORRECT]).text.count(text) == 1


def test_a_template_replaces_known_names_only():
    judge = JUDGE.changed(template='Like {"a": {b}}: {metrics}', instructions={"correct": "Say {format} \\1."})
    system = instructions_for(judge, [CORRECT]).system
    assert system.startswith('Like {"a": {b}}: ')
    assert "Say {format} \\1." in system
    assert CORRECT.judge_instructions not in system
    assert system.endswith('"value": <true or false>}')


def test_format_and_schema_agree_and_ask_for_the_explanation_first():
    one, several = instructions_for(JUDGE, [TONE]), instructions_for(JUDGE, [CORRECT, STARS])
    assert list(one.schema["properties"]) == ["explanation", "value"]
    assert one.system.endswith('sentences>", "value": <"friendly" or "neutral" or "rude">}')
    assert several.schema["required"] == ["correct", "stars"]
    assert several.schema["properties"]["stars"]["properties"]["value"] == {
        "type": "integer",
        "enum": [1, 2, 3, 4, 5],
    }
    assert '"stars": {"explanation": ' in several.system


def test_the_explanation_for_people_only_stands_in_for_missing_instructions():
    assert "FAQ" not in instructions_for(JUDGE, [CORRECT.changed(explanation="FAQ")]).system
    assert "FAQ" in instructions_for(JUDGE, [STARS.changed(explanation="FAQ")]).system


def test_examples_show_only_permitted_fields_and_valid_values():
    examples = (Example(item=FULL, value=2, explanation="Thin."), Example(item=ITEM, value=9))
    system = instructions_for(JUDGE.changed(examples={"stars": examples}), [STARS]).system
    assert "OUT\n</item_output>\nExplanation: Thin.\nRight value: 2\n" in system
    assert not any(word in system for word in ("REF", "META", "Paris"))


def test_the_prompt_hash_is_djb2():
    assert (djb2(""), djb2("hello")) == ("00001505", "0f923099")
    instructions = instructions_for(JUDGE, [CORRECT])
    assert instructions.prompt_hash == djb2(instructions.system)


def identity(judge=JUDGE, address="https://a/v1", item=ITEM):
    return request_hash(judge, address, prompt_for(judge, item, [CORRECT]))


@pytest.mark.parametrize(
    "change",
    [
        {"model": "n"},
        {"temperature": 1},
        {"parameters": {"seed": 1}},
        {"output_mode": "prompt"},
        {"max_tokens": 9},
    ],
)
def test_the_request_hash_follows_the_request(change):
    assert identity(JUDGE.changed(**change)) != identity()


def test_the_request_hash_ignores_what_is_not_sent():
    same = JUDGE.changed(name="k", timeout=5, max_in_flight=2, input_price=1, output_price=1)
    assert identity(same, item=ITEM.model_copy(update={"id": "7", "reference": "unseen"})) == identity()
    assert identity() not in (identity(address="https://b/v1"), identity(item=FULL))
