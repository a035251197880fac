from datetime import UTC, datetime

import pytest

from judgeforge_core.domain.selection import NEWEST, Selection, Sort
from judgeforge_core.domain.text import around, words
from judgeforge_core.services.catalog import datasets, explorer, item_history
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import curation, ingest
from judgeforge_core.services.monitoring.problems import notes
from judgeforge_core.services.setup import upgrades
from judgeforge_core.store import items, problem_texts, search, sorting
from judgeforge_core.store.postgres import db
from tests import build
from tests.store import recount

ROWS = [
    {"id": "a", "input": "Größe des Rahmens?", "output": "Refunds take 5 days.", "topic": "billing", "vip": True},
    {"id": "b", "input": "배송은 언제 오나요?", "output": "It's on its way: 100% sure", "topic": "shipping"},
    {"id": "c", "input": [{"role": "user", "content": "退款需要多久"}], "output": "No refund.", "tags": ["x", "y"]},
    {"id": "d", "input": "Anything?", "topic": "billing"},
]


@pytest.fixture
def found(database):
    build.metric("grade", "numeric", min=1, max=5)
    dataset = build.items([row | {"created_at": f"2026-03-0{day}T12:00Z"} for day, row in enumerate(ROWS, 1)])
    build.ratings({"a": 2, "b": 5, "c": None}, metric="grade", rater="judge", rater_kind="judge")

    def names(sort=NEWEST, **conditions):
        ids = explorer.find(dataset, Selection(**conditions), sort).ids
        return "".join(each.stored.name for each in explorer.judged(ids))

    return names


@pytest.mark.parametrize("recent", [2, 20_000], ids=["through the indexes", "among the recent"])
def test_words_metadata_dates_and_scores_narrow_the_items(found, monkeypatch, recent):
    monkeypatch.setattr(search, "RECENT", recent)
    assert found() == "dcba"
    assert (found(words="REFUND"), found(words="refund days")) == ("ca", "a")
    assert (found(words="GRÖSSE"), found(words="배송"), found(words="退款")) == ("a", "b", "c")
    assert (found(tags=("topic=billing",)), found(tags=("vip=true",)), found(tags=("tags=y",))) == ("da", "a", "c")
    assert found(since=datetime(2026, 3, 2, tzinfo=UTC), until=datetime(2026, 3, 4, tzinfo=UTC)) == "cb"
    assert (found(status="failed"), found(status="unjudged"), found(status="ok")) == ("c", "d", "ba")
    assert (found(metric="grade", at_most=3), found(judge="nobody")) == ("a", "")
    assert found(Sort(reverse=True)) == "abcd"


def test_search_syntax_is_only_text(found):
    assert found(words="it's 100%") == "b"
    assert [found(words=words) for words in ("') OR 1=1 --", "!&|:*", "\\", "\x00")] == [""] * 4


def test_the_count_stops_at_its_cap(found):
    capped = explorer.find(datasets.get("golden"), Selection(), cap=3)
    assert (len(capped.ids), capped.more) == (3, True)


def test_a_requeue_asks_afresh_adds_history_and_leaves_one_current_score(database, provider):
    build.metric()
    build.judge(provider)
    dataset = build.items(3)
    build.run()
    provider.answer = lambda asked: False
    stored = explorer.item(dataset, "i1")
    plan = Catalog().plan(["model"], metrics=["correct"])
    requeued = curation.requeue(dataset, plan, Selection(item_ids=(stored.id,)))
    assert explorer.find(dataset, Selection(status="pending")).ids == [stored.id]
    build.complete(requeued)

    history = [(p.score.value, p.score.pending_trigger, p.score.current) for p in explorer.history(stored)]
    assert history == [(True, "run", False), (False, "manual_requeue", True)]
    raw = explorer.raw_call(explorer.history(stored)[-1].score.call_id)
    assert (raw.system, raw.user) == (provider.asked[-1].system, provider.asked[-1].user)
    assert recount.mismatches(dataset.id) == 0


def test_an_edit_keeps_the_items_time_and_names_its_trigger(found):
    dataset = datasets.get("golden")
    assert ingest.edit(dataset, "a", reference="five days")
    assert ingest.edit(dataset, "a", context="The policy.")
    assert not ingest.edit(dataset, "a", context="The policy.")
    revisions = items.revisions(explorer.item(dataset, "a").id)
    assert [each.edit for each in revisions] == [None, "gold_edit", "context_edit"]
    assert {each.item.created_at for each in revisions} == {datetime(2026, 3, 1, 12, tzinfo=UTC)}
    assert found(words="policy") == "a"


def test_the_worst_answers_follow_a_change_of_the_good_categories(database):
    build.metric("mood", "categorical", categories=["calm", "tense", "angry"])
    dataset = build.items(3)
    build.ratings(["calm", "tense", "angry"], metric="mood", rater="judge", rater_kind="judge")
    mood = build.metric("mood", "categorical", categories=["calm", "tense", "angry"], good=["calm", "tense"]).spec
    assert [each.stored.name for each in explorer.worst(dataset, mood, "judge", Selection(), 5)] == ["i2"]


def test_a_bound_does_not_match_scores_on_an_earlier_scale(found):
    build.metric("grade", "numeric", min=0, max=100)
    build.ratings({"b": 30}, metric="grade", rater="judge", rater_kind="judge")
    assert found(metric="grade", at_most=50) == "b"


@pytest.mark.parametrize("few", [0, 30], ids=["along the scores", "by looking the matches up"])
def test_sorting_covers_all_matches_and_puts_the_unscored_last(database, monkeypatch, few):
    monkeypatch.setattr(sorting, "FEW", few)
    build.metric("grade", "numeric", min=1, max=5)
    build.metric("mood", "categorical", categories=["calm", "2nd", "angry"], good=["calm"])
    rows = [
        {
            "id": name,
            "input": "?",
            "output_b": "No",
            "output": "odd" if day % 2 else "even",
            "created_at": f"2026-03-0{day}T12:00Z",
        }
        for day, name in enumerate("abcdefg", 1)
    ]
    dataset = build.items(rows)
    for metric, values in {"grade": [5, 1, 5, 3, None, 3], "mood": ["angry", "calm", "2nd", "angry"]}.items():
        build.ratings(dict(zip("abcdef", values, strict=False)), metric=metric, rater="judge", rater_kind="judge")

    build.metric("better", "pairwise")
    for order, values in {"AB": "ABAB", "BA": "AAAB"}.items():
        verdicts = dict(zip("abcd", values, strict=True))
        build.ratings(verdicts, metric="better", rater="judge", rater_kind="judge", order=order)

    def names(by, cap=10, reverse=False, **conditions):
        sort = Sort(metric=by, judge="judge", reverse=reverse)
        ids = explorer.find(dataset, Selection(**conditions), sort, cap=cap).ids
        return "".join(each.stored.name for each in explorer.judged(ids))

    assert (names("grade"), names("grade", reverse=True)) == ("bfdcage", "cafdbge")
    assert (names("grade", cap=1), names("grade", cap=2, reverse=True)) == ("b", "ca")
    assert (names("mood"), names("mood", reverse=True)) == ("cdabgfe", "bdacgfe")
    assert (names("better"), names("better", reverse=True)) == ("cadgfeb", "dcagfeb")
    assert names("grade", words="odd", words_in=("texts", "notes")) == "cage"
    assert names("grade", metric="grade", judge="judge", at_least=3) == "fdca"
    assert names("grade", metric="mood", label="angry") == "da"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café", "cafe"),
        ("cafe\u0301", "CAFÉ"),
        ("İstanbul", "istanbul"),
        ("Łódź", "lodz"),
        ("Việt", "viet"),
        ("ёж", "еж"),
    ],
)
def test_words_that_differ_in_accents_are_one(one, other):
    assert words(one) == words(other)


@pytest.mark.parametrize(
    ("one", "other"), [("배송", "배소"), ("がき", "かき"), ("ไม้", "ไม่"), ("कम", "काम"), ("мой", "мои")]
)
def test_marks_that_make_another_word_stay(one, other):
    assert words(one) != words(other)


def test_a_passage_is_cut_around_an_accented_match():
    assert "crème" in around("déjà " * 100 + "crème" + " vu" * 100, ["creme"], 40)


def test_what_was_stored_with_accents_is_found_without_them_after_the_upgrade(database):
    build.metric()
    dataset = build.items([{"id": "a", "input": "Un café à İzmir?", "output": "Oui"}])
    build.ratings({"a": True}, rater="judge", rater_kind="judge", explanation="Très poli")
    notes.write(explorer.item(dataset, "a"), "Réponse brève", "Ana")
    wanted = {"texts": ("cafe izmir", "CAFÉ"), "notes": ("breve", "brève"), "explanations": ("tres", "très")}

    def counts():
        searches = (Selection(words=each, words_in=(source,)) for source, both in wanted.items() for each in both)
        return [len(explorer.find(dataset, each).ids) for each in searches]

    assert counts() == [1] * 6
    for table, earlier in {"revisions": "café i zmir", "notes": "brève", "explanation_words": "très"}.items():
        db.run(f"UPDATE {table} SET words = %(words)s::tsvector", words=earlier)
    db.run("DELETE FROM migrations WHERE name = 'upgrade/accents'")
    assert counts() == [0] * 6
    upgrades.finish()
    assert counts() == [1] * 6


def test_a_name_without_its_accent_does_not_keep_a_quote_from_being_erased(database):
    dataset = build.items([{"id": "a", "input": "I am Jo Muller", "output": "Hello, Zoë"}])
    quotes = ("Jo Müller", "Jo Muller", "Hello Zoë")
    assert [problem_texts.is_in_other_items(dataset.id, quote) for quote in quotes] == [False, True, True]


def test_the_history_opens_on_the_metric_that_changed_and_places_each_edit(database, provider):
    build.metric("steady")
    build.metric("moved")
    build.judge(provider)
    dataset = build.items(1)
    build.run(metrics=["steady", "moved"])
    ingest.edit(dataset, "i0", reference="New", context="New too")
    stored, this = explorer.item(dataset, "i0"), Selection()
    for metric in ("steady", "steady", "moved"):
        provider.answer = lambda asked, metric=metric: metric == "steady"
        build.complete(curation.requeue(dataset, Catalog().plan(["model"], metrics=[metric]), this))
    ingest.edit(dataset, "i0", context="Newer")

    points = explorer.history(stored)
    assert item_history.changed_metric(points) == "moved"
    judgings = item_history.judgings(stored, [point for point in points if point.score.metric == "moved"])
    assert [([edit.fields for edit in each.edits], [p.score.value for p in each.points]) for each in judgings] == [
        ([], [True]),
        ([["reference", "context"]], [False]),
        ([["context"]], []),
    ]
