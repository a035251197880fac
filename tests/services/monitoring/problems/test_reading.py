"""Reading a sample, notes and tags, and the search of notes and explanations."""

from datetime import UTC, datetime, timedelta

import pytest

from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.notes import tags_in
from judgeforge_core.domain.selection import EVERYWHERE, Selection
from judgeforge_core.domain.text import around
from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import explorer, indexing, matches
from judgeforge_core.services.data import curation, erasing, ingest
from judgeforge_core.services.monitoring.problems import board, notes, reading, standings
from judgeforge_core.services.monitoring.problems.reading import Reader
from judgeforge_core.store import explanations, search
from judgeforge_core.store.postgres import db
from tests import build


@pytest.fixture
def bot(database):
    return build.items(12, "bot")


def read(reader, text="", step="next"):
    shown = reader.open("")
    reader.leave(shown, text, step)
    return shown.stored.name


def note(bot, name, text, author=""):
    notes.write(explorer.item(bot, name), text, author)


def texts(bot):
    return {each.item_id: each.text for each in notes.recent(bot, 100)}


def explain(name, explanation, value=False):
    build.ratings({name: value}, "bot", rater="judge", rater_kind="judge", explanation=explanation)


def found(bot, words, **more):
    selection = Selection(words=words, words_in=EVERYWHERE, **more)
    judged = explorer.judged(explorer.find(bot, selection).ids)
    matched = matches.of_items(bot.id, selection, judged)
    return {each.stored.name: [match.source for match in matched[each.stored.id]] for each in judged}


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#Rude, and #wrong-date. #RUDE", ["rude", "wrong-date"]),
        ("#Rückgabe#2fa", ["rückgabe", "2fa"]),
        ("これは＃返金 です #हिन्दी", ["返金", "हिन्दी"]),
        ("order #1234 in C#, see example.org/a#b and &#x20; # alone", []),
    ],
)
def test_tags_are_read_in_any_script(text, tags):
    assert tags_in(text) == tags


def test_an_excerpt_shows_a_match_deep_in_a_text():
    assert "Zebra" in around("Größe " * 500 + "Zebra " + "x " * 500, ["zebra"], 100)
    assert "返金" in around("あ" * 500 + "API返金" + "あ" * 500, ["返金"], 100)


def test_a_draw_prefers_recent_answers_and_never_repeats_one(database):
    newest = datetime(2025, 6, 30, 12, tzinfo=UTC)
    ages = {f"new{n}": n for n in range(6)} | {f"old{n}": 100 + n for n in range(6)}
    rows = [{"id": i, "input": "Q", "output": "A", "created_at": newest - timedelta(days=d)} for i, d in ages.items()]
    bot = build.items(rows, "bot")
    assert [reading.draw(bot, size) for size in (5, 50, 50)] == [5, 7, 0]
    names = [read(Reader(bot, "one")) for _ in ages]
    assert all(name.startswith("new") for name in names[:5])
    assert sorted(names) == sorted(ages)


def test_readers_get_different_answers_and_keep_their_places(bot):
    reading.draw(bot, 4)
    one, other = Reader(bot, "one"), Reader(bot, "other")
    held = other.open("").stored.name
    first, skipped = read(one, "#rude"), read(one, step="skip")
    third = read(one, step="back")
    assert len({held, first, skipped, third}) == 4
    assert other.open("").stored.name == held
    assert read(one, step="back") == skipped
    assert one.open("").note == "#rude"
    assert [read(one, "#curt"), read(one, step="skip"), read(one)] == [first, skipped, third]
    assert one.open("") is None
    done = reading.progress(bot)
    assert (done.read, done.skipped, done.waiting, texts(bot)) == (2, 1, 1, {first: "#curt"})
    db.run("UPDATE reading_places SET opened_at = now() - interval '1 hour'")
    assert one.open("").stored.name == held


def test_a_note_stays_with_the_answer_that_was_seen_and_overwrites_nobody(bot):
    reading.draw(bot, 1)
    reader = Reader(bot, "one")
    shown = reader.open("")
    ingest.edit(bot, shown.stored.name, output="Another answer")
    assert not reader.leave(shown, "Too short", "next")
    assert (texts(bot), reading.progress(bot).read) == ({}, 0)
    assert [(each.text, each.answer_replaced) for each in notes.of_item(shown.stored)] == [("Too short", True)]
    shown = reader.open("")
    note(bot, shown.stored.name, "Theirs")
    reader.leave(shown, "Mine", "next")
    assert texts(bot) == {shown.stored.name: "Theirs · Mine"}


def test_a_tags_share_is_of_the_sample_and_its_problem_follows_a_rename(bot):
    reading.draw(bot, 4)
    names = [read(Reader(bot, "one"), text) for text in ("So #Rude!", "#curt #rudeness", "", "")]
    note(bot, min({f"i{n}" for n in range(12)} - set(names)), "#rude")
    rude = notes.tags(bot)[0]
    assert (rude.name, rude.answers, rude.share) == ("rude", 2, 0.25)
    with pytest.raises(InputError, match="definition"):
        notes.make_problem(bot, "rude", "Rude", " ", "")
    problem = notes.make_problem(bot, "rude", "Rude", "It is rude.", "")
    notes.rename_tag(bot, "rude", "#Curt")
    assert [texts(bot)[name] for name in names[:2]] == ["So #Curt!", "#curt #rudeness"]
    assert standings.of_problem(bot, board.get(bot, "Rude")).size.share == notes.tags(bot)[0].share == 0.5
    other = notes.make_problem(bot, "rudeness", "Rudeness", "It is rude.", "")
    with pytest.raises(ConflictError, match="Merge"):
        notes.rename_tag(bot, "curt", "rudeness")
    with pytest.raises(InputError):
        notes.rename_tag(bot, "curt", "two words")
    board.merge(other, problem, "")
    notes.rename_tag(bot, "curt", "rudeness")
    assert [(tag.name, tag.answers, tag.problem.id) for tag in notes.tags(bot)] == [("rudeness", 3, problem.id)]
    assert len(board.memberships(problem)) == 3


def test_search_finds_old_notes_and_explanations_and_says_which(bot, monkeypatch):
    monkeypatch.setattr(search, "RECENT", 2)
    build.metric()
    explain("i0", "Die RÜCKGABEFRIST ist erfunden.")
    explain("i1", "返金の期限が違います")
    explain("i2", "金曜日に返します")
    note(bot, "i3", "Rückgabefrist? The answer is rude")
    assert found(bot, "rückgabe") == {"i0": ["explanations"], "i3": ["notes"]}
    assert found(bot, "返金") == {"i1": ["explanations"]}
    assert found(bot, "answer")["i3"] == ["texts", "notes"]
    assert found(bot, "rückgabe", unexplained=(explorer.item(bot, "i0").id,)) == {"i3": ["notes"]}
    assert curation.copy_to_golden(bot, Selection(words="rückgabe", words_in=EVERYWHERE), "golden").accepted == 2
    assert explorer.find(bot, Selection(words="rückgabe")).ids == []
    explain("i0", "Now it is right.", True)
    ingest.edit(bot, "i1", output="Another")
    ingest.edit(bot, "i3", output="Another")
    assert found(bot, "rückgabe") == found(bot, "返金") == {}


def test_the_worker_indexes_explanations_and_deleting_takes_their_words(bot, monkeypatch):
    monkeypatch.setattr(explanations, "BATCH", 2)
    build.metric()
    build.ratings([True] * 5, "bot", rater="judge", rater_kind="judge", explanation="A secret")
    assert indexing.unindexed(bot.id) == 5
    upkeep.tend_search(lambda: False)
    assert indexing.unindexed(bot.id) == 0
    erasing.erase_item(explorer.item(bot, "i0"))
    assert db.value("SELECT count(*) FROM explanation_words") == 4
    erasing.erase_dataset(bot)
    assert db.value("SELECT count(*) FROM explanation_words") == 0
