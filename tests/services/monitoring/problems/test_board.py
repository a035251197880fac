"""Making, merging and splitting problems, and how large they are."""

import pytest

from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.problems import Description
from judgeforge_core.domain.selection import ALL
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.data import ingest
from judgeforge_core.services.monitoring.problems import board, standings
from judgeforge_core.settings import today
from judgeforge_core.store import problems, samples
from judgeforge_core.store.selection import choose
from tests import build


@pytest.fixture
def bot(database):
    return build.items(100, "bot")


def make(bot, name):
    return board.create(bot, Description(name=name, definition=f"It is {name}."), "analyst")


def answers(bot, *numbers):
    return [explorer.item(bot, f"i{n}") for n in numbers]


def sort(bot, found):
    """As a model would sort all the answers. `found` gives each problem's item numbers."""
    sample = samples.draw(bot.id, "sort", Period.ending(today(), 1), [samples.Part(choose(bot.id, ALL), 100)])
    asked = [problem.id for problem in found]
    samples.cover(sample, asked)
    for number in sorted({n for numbers in found.values() for n in numbers}):
        has = {problem.id: "Seen." for problem, numbers in found.items() if number in numbers}
        problems.sort(*answers(bot, number), asked, has, "model", sample)
    samples.set_state(sample, [row.item_pk for row in samples.drawn([sample])], "done")


def shares(bot):
    return {each.problem.name: each.size and round(each.size.share, 2) for each in standings.of_dataset(bot)}


def test_a_problem_that_nothing_measured_has_no_size(bot):
    board.decide(make(bot, "rude"), answers(bot, 1, 2), True, "analyst")
    (found,) = standings.of_dataset(bot)
    assert (found.size, len(found.members)) == (None, 2)


def test_a_merge_counts_a_shared_answer_once_and_can_be_taken_back(bot):
    rude, curt = make(bot, "rude"), make(bot, "curt")
    sort(bot, {rude: range(10), curt: range(5, 25)})
    assert list(shares(bot).items()) == [("curt", 0.2), ("rude", 0.1)]
    board.comment(curt, "Since the new prompt.", "analyst")
    board.merge(curt, rude, "analyst")
    assert shares(bot) == {"rude": 0.25}
    assert board.get(bot, "CURT").id == rude.id
    assert "Since the new prompt." in [entry.text for entry in board.history(rude)]
    with pytest.raises(ConflictError, match="merged"):
        board.merge(rude, curt, "another")
    board.unmerge(curt, "analyst")
    assert shares(bot) == {"curt": 0.2, "rude": 0.1}


def test_an_open_problem_cannot_vanish_into_a_dismissed_one(bot):
    rude, curt = make(bot, "rude"), make(bot, "curt")
    board.dismiss(curt, "analyst")
    with pytest.raises(InputError, match="dismissed"):
        board.merge(rude, curt, "analyst")


def test_a_split_divides_the_share_and_merging_back_restores_it(bot):
    rude = make(bot, "rude")
    sort(bot, {rude: range(10)})
    with pytest.raises(InputError):
        board.split(rude, Description(name="curt"), answers(bot, 50), "analyst")
    curt = board.split(rude, Description(name="curt"), answers(bot, 0, 1, 2), "analyst")
    assert shares(bot) == {"rude": 0.07, "curt": 0.03}
    board.merge(curt, rude, "analyst")
    assert shares(bot) == {"rude": 0.1}


def test_a_persons_word_outlasts_the_next_sorting_and_belongs_to_the_answer(bot):
    rude = make(bot, "rude")
    sort(bot, {rude: range(10)})
    board.decide(rude, answers(bot, 0), False, "analyst")
    board.decide(rude, answers(bot, 50, 51), True, "analyst")
    sort(bot, {rude: range(10)})
    assert shares(bot) == {"rude": 0.11}
    ingest.edit(bot, "i50", output="Another answer")
    assert shares(bot) == {"rude": 0.1}
    ingest.edit(bot, "i50", output="Answer 50")
    board.decide(rude, answers(bot, 0), None, "analyst")
    assert shares(bot) == {"rude": 0.12}


def test_two_editors_keep_each_others_fields_and_are_told_of_a_clash(bot):
    opened = make(bot, "rude")
    board.edit(opened, opened.description.changed(owner="support team"), "first")
    saved = board.edit(opened, opened.description.changed(name="curt"), "second")
    assert (saved.name, saved.owner) == ("curt", "support team")
    with pytest.raises(ConflictError, match="support team"):
        board.edit(opened, opened.description.changed(owner="search team"), "third")
    with pytest.raises(ConflictError, match="already"):
        make(bot, " Curt ")
