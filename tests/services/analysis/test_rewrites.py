from collections import Counter

import pytest

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.judging.prefilter import prefilter
from judgeforge_core.judging.prompt import instructions_for
from judgeforge_core.services.lab import rewrites
from judgeforge_core.services.setup import starter_set
from tests import build
from tests.mcp_server.client import golden

METRICS = {metric.name: metric for metric in starter_set.starter().metrics}


@pytest.mark.parametrize(
    ("output", "value"),
    [
        ("Café au lait", 1),
        ("\tCafé au lait \n", 1),
        ("café au lait", None),
        ("Café  au lait", None),
        ("Cafe\u0301 au lait", None),
        (None, None),
    ],
)
def test_the_prefilter_ignores_only_outer_white_space(output, value):
    verdict = prefilter(Item(input="Café au lait", output=output), METRICS["improvement"])
    assert (verdict and verdict.value) == value


def test_only_metrics_with_a_value_for_it_are_prefiltered(database, provider):
    build.judge(provider)
    build.items([{"input": "Same.", "output": "Same."}])
    build.run(metrics=("improvement", "relevance"))
    assert [asked.names for asked in provider.asked] == [["relevance"]]
    assert {score["metric"]: score["mark"] for score in build.scores()} == {
        "improvement": "prefiltered",
        "relevance": None,
    }


@pytest.mark.parametrize("language", rewrites.LANGUAGES)
def test_a_built_in_set_has_eight_different_items_in_each_bucket(language):
    rows = golden(language)
    assert Counter(row["label"] for row in rows) == {"good_fix": 8, "missed": 8, "overcorrected": 8}
    assert all(list(row) == ["id", "original", "revised", "label"] for row in rows)
    assert [len({row[key] for row in rows}) for key in ("id", "original")] == [24, 24]
    assert [row["label"] for row in rows if row["original"] == row["revised"]] == ["missed"] * 3
    assert len({row["label"] for row in rows[:3]}) == 3  # so that a small limit tests every bucket


@pytest.mark.parametrize("language", rewrites.LANGUAGES)
def test_no_sentence_of_a_built_in_set_is_in_a_prompt(language):
    judge = Judge(name="j", provider="ollama", model="m")
    prompts = " ".join(instructions_for(judge, [metric]).system for metric in METRICS.values()).casefold()
    sentences = [row[key].casefold()[:-1] for row in golden(language) for key in ("original", "revised")]
    assert [sentence for sentence in sentences if sentence in prompts] == []


def test_the_judge_never_sees_an_items_bucket(database, provider):
    build.judge(provider)
    build.run(rewrites.golden_set("ko").name, rubric="correction")
    assert len(provider.requests) == 21
    assert not any(label in str(provider.requests) for label in ("good_fix", "overcorrected"))
