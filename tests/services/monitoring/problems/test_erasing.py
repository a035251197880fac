"""Deleting an item takes its text out of problems, and leaves people's own words."""

import re

from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.problems import Description
from judgeforge_core.domain.quotes import quotes
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.data import erasing
from judgeforge_core.services.monitoring.problems import board, notes
from judgeforge_core.store import problems
from tests import build
from tests.services.scoring.checks import everything

CANNED = "You can return it within 90 days."


def test_a_deleted_items_text_leaves_its_problems(database):
    own = {"id": "own", "input": "My quokka chewed the saddle off. Order QX7731, quokka@example.test", "output": CANNED}
    bot = build.items([own, {"id": "other", "input": "Can I return a bell?", "output": CANNED}], "bot")
    stored = explorer.item(bot, "own")
    described = Description(name="Order QX7731", definition=f"Says '{CANNED}' to 'my quokka chewed the saddle off'.")
    problem = board.create(bot, described, "analyst")
    problems.sort(stored, [problem.id], {problem.id: "The quokka's owner is misled."}, "model")
    board.edit(problem, described.changed(name="Invented period for QX7731"), "analyst")
    board.comment(problem, "I wrote to quokka@example.test about the saddle.", "analyst")

    erasing.erase_item(stored)

    assert not [row for rows in everything().values() for row in rows if "quokka" in row or "qx7731" in row.lower()]
    problem = board.get(bot, problem.id)
    assert problem.definition == f"Says '{CANNED}' to '[deleted]'."
    assert problem.name.startswith("Invented period for [deleted]")
    assert board.history(problem)[-1].text.endswith("about the saddle.")
    assert board.memberships(problem) == []


def test_a_name_goes_in_any_letter_case_and_script_and_from_notes_on_other_answers(database):
    own = {"id": "own", "input": "I am Quokka Wombatson. 我是王小明", "output": "-"}
    bot = build.items([own, {"id": "other", "input": "王先生明天小心", "output": "-"}], "bot")
    problem = board.create(bot, Description(name="Quokka Wombatson's refund"), "analyst")
    board.comment(problem, "quokka wombatson again; 王小明 called", "analyst")
    notes.write(explorer.item(bot, "other"), "As with Wombatson #late", "analyst")

    erasing.erase_item(explorer.item(bot, "own"))

    assert not [name for name, rows in everything().items() if re.search("wombatson|王小明", str(rows).lower())]
    assert [(note.text, note.tags) for note in notes.recent(bot, 5)] == [("As with [deleted] #late", ["late"])]


def test_a_quote_is_found_in_a_script_without_spaces():
    assert quotes(["例:「注文した自転車がまだ届きません」への回答"], ["先週注文した自転車がまだ届きません。"]) == [
        "注文した自転車がまだ届きません"
    ]


@given(st.text(), st.lists(st.text(), max_size=3))
def test_every_quote_is_a_part_of_the_text(text, sources):
    assert all(quote and quote in text for quote in quotes([text], [*sources, text]))
    assert quotes([text], []) == []
