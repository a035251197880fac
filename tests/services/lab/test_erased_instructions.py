"""What the tuner and people quote from an erased user leaves all instructions, and no score is lost by it."""

import json
import re

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.problems import Description
from judgeforge_core.domain.quotes import literal_quotes
from judgeforge_core.services.catalog import datasets, explorer, lookup
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.data import erasing, user_data
from judgeforge_core.services.monitoring.problems import board, tracking
from judgeforge_core.services.setup import definitions, lab_file, mask_setting
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.lab.scripted import RULE, experiment, golden, lenient_until_told, row
from tests.services.lab.test_tuning import TUNE, is_proposing, proposal
from tests.services.runs import live
from tests.services.scoring.checks import everything

SAID = "my quokka chewed the saddle off"
QUOTING = f"{RULE} Mind cust-4711, who wrote '{SAID}' on order QX7731."
LEFT = f"{RULE} Mind [deleted], who wrote '[deleted]' on order [deleted]."


def holding():
    return [name for name, rows in everything().items() if re.search("quokka|qx7731|cust-4711", str(rows).lower())]


def test_a_tuned_judge_loses_the_quotes_and_keeps_its_scores_and_trend(cli, model):
    golden([row(n) for n in range(40)] + [row(40, input=f"Hello, {SAID}: QX7731", user_id="cust-4711")])
    model.answer = lambda asked: proposal(QUOTING) if is_proposing(asked) else lenient_until_told(asked)
    cli(*TUNE)
    experiment().promote(experiment().variants()[1])
    live.watch()
    live.send(3)
    live.work()
    live.edit(Judge, "model", max_in_flight=3)

    def standing():
        at = experiment()
        ratings = at.ratings(at.variants()[1:], at.side("dev"))
        scored = {ratings.rows[place].item_id for place in ratings.judges[0].score_ids} - {"i40"}
        versions = db.column("SELECT id FROM versions ORDER BY id")
        return scored, Versions().alike(at.metric, at.judge), versions, build.scores("live"), len(model.asked)

    before = standing()
    assert before[0] and {"versions", "prompts", "calls"} <= set(holding())

    user_data.erase(["user_id=cust-4711"])
    live.work()

    assert holding() == []
    assert [each.spec.instructions for each in experiment().variants()] == [{"correct": LEFT}] * 2
    assert standing() == before
    assert db.value("SELECT count(*) FROM prompts WHERE strpos(system, %(left)s) > 0", left=LEFT)
    erasing.erase_item(explorer.item(build.items([row(41, input="-")]), "i41"))
    assert standing() == before


def test_a_tracked_problems_quote_leaves_a_prompt_that_was_masked(model):
    live.watch()
    said = "my quokka at ann@example.test chewed the saddle off"
    build.send({"input": said, "output": "-", "user_id": "ann"}, {"input": "Hello", "output": "-"})
    bot = datasets.get("live")
    mask_setting.change(bot, "judge")
    tracking.track(bot, board.create(bot, Description(name="Ignored", definition=f"As in '{said}'."), "Ana"), "Ana")
    live.send(1)
    live.work()
    assert db.value("SELECT count(*) FROM prompts WHERE system ~ 'quokka at <EMAIL'")
    user_data.erase(["user_id=ann"])
    assert holding() == []


def test_a_lab_file_does_not_bring_a_quote_back_and_earlier_words_stay(database):
    earlier = build.metric("earlier", judge_instructions="Check the return policy of Acme.")
    build.send({"input": f"Is the return policy of Acme Concise? And {SAID}", "user_id": "cust-4711"})
    words = f"Check the return policy of Acme. Be concise, as for '{SAID}'."
    file = json.dumps({"metrics": [{"name": "later", "type": "boolean", "judge_instructions": words}]}).encode()
    lab_file.apply_file(file)
    user_data.erase(["user_id=cust-4711"])
    lab_file.apply_file(file)
    assert holding() == []
    assert lookup.stored(Metric, "earlier").spec == earlier.spec
    (later,) = definitions.versions(Metric, "later")
    assert later.spec.judge_instructions == words.replace(SAID, "[deleted]")


def test_an_address_goes_whole_and_a_plain_word_stays():
    source = "Wombatson here, do Test it and pass it to ann@example.test"
    found = literal_quotes(["Give PASS in a test like Wombatson's (ann@example.test)."], [source])
    assert found == ["ann@example.test", "Wombatson"]
