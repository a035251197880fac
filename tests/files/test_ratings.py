from datetime import datetime

import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.ratings import Rating
from judgeforge_core.files.export import csv_lines, jsonl_lines
from judgeforge_core.files.ratings import looks_like_ratings, read_ratings
from tests.files.samples import table

HEADER = "item_id,metric,rater,rater_kind,value"


def ratings(text, name="a.csv"):
    return list(read_ratings(table(text, name)))


def test_headers_and_words_are_read_in_any_case():
    text = "Item ID;Criterion;Reviewer;Rater Type;Score;Notes;Date;Order;Lane\n"
    text += "007;m; me ;Human;4,0;ok;31.12.2026;ba;AUDIT"
    day = datetime.fromisoformat("2026-12-31")
    assert ratings(text) == [Rating("007", "m", "me", "human", "4,0", "ok", day, "BA", "audit", "row 2")]


def test_a_rater_is_the_same_however_the_accent_is_stored():
    assert ratings(HEADER + "\n1,m,Zoe\u0301,human,4")[0].rater == "Zoé"


def test_values_stay_raw():
    row = '{"item_id": 1, "metric": "m", "rater": "j", "rater_kind": "judge", "value": VALUE}\n'
    text = "".join(row.replace("VALUE", value) for value in ["false", "0", "4.5", '"N/A"', "null", "NaN", '""'])
    assert repr([r.value for r in ratings(text, "a.jsonl")]) == "[False, 0, 4.5, 'N/A', None, None, None]"


def test_exported_scores_read_back_without_the_skipped_ones():
    shared = {"item_id": "1", "metric": "m", "rater": "j", "judge_prompt_hash": "5381"}
    scores = [shared | {"status": s, "value": v} for s, v in [("ok", "A"), ("skipped", None), ("failed", None)]]
    for name, lines in [("a.csv", csv_lines(scores, list(scores[0]))), ("a.jsonl", jsonl_lines(scores))]:
        assert [(r.rater_kind, r.value) for r in ratings("".join(lines), name)] == [
            ("judge", "A"),
            ("judge", None),
        ]


def test_items_are_not_taken_for_ratings():
    assert looks_like_ratings(HEADER.upper().split(","))
    assert not looks_like_ratings(["id", "question", "metric", "score"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,answer\nq,a", "holds items"),
        ("item_id,metric,rater,value\n1,m,me,4", "no column 'rater_kind'"),
        ("item_id,metric,rater,rater_kind,score,label\n1,m,me,human,4,5", "could each be the value"),
        (HEADER + "\n,m,me,human,4", "row 2: the item_id is empty"),
        (HEADER + "\n1,m,me,,4", "row 2: the rater_kind is empty"),
        (HEADER + "\n1,m,me,robot,4", "row 2: the rater_kind 'robot' is not one of human, judge, model"),
        (HEADER + ",lane\n1,m,me,human,4,fast", "row 2: the lane 'fast'"),
    ],
)
def test_a_fault_names_its_place(text, message):
    with pytest.raises(InputError, match=message):
        ratings(text)
