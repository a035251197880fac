"""The weekly review, through the `report` command."""

from datetime import timedelta
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from judgeforge_core.domain.periods import Period
from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data import erasing
from judgeforge_core.services.monitoring import markers, overview, weekly
from judgeforge_core.settings import today
from judgeforge_core.store import reports as report_store
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.monitoring.monitored import monitor, work
from tests.services.monitoring.streams import add_ratings, anchor_items, anchor_ratings, day, rated, traffic

MARKUP = '<script>alert(1)</script> <img src="http://127.0.0.1:9/a"> ![x](http://127.0.0.1:9/b) [y](z) | **bold**\n# H'
FALL_WEEK = str(day(14))


def falling(number, place):
    return place < (18 if number < 15 else 8)


@pytest.fixture
def bot(database):
    """Four imported weeks, with a fall on the third one's Tuesday."""
    build.metric()
    items = traffic([20] * 28)
    dataset = build.items(items, "bot")
    add_ratings(rated(items, falling))
    return dataset


def part(cli, week=FALL_WEEK):
    (found,) = cli("report", "--week", week)["bots"]
    return found


def test_an_empty_install_has_a_report(cli):
    assert cli("report")["bots"] == []
    for file_format in ("html", "markdown"):
        assert "No bot has sent traffic yet." in cli("report", "--format", file_format, text=True)


def test_the_week_of_a_fall_says_what_moved_and_what_to_do(bot, cli):
    found = part(cli, day(18))
    assert found["headline"] == "correct fell from 90.0% to 40.0% on 18 Mar: the cause is unknown."
    (line,) = found["metrics"]
    assert (line["this_week"][:5], line["last_week"][:5], line["moved"]) == ("47.1%", "90.0%", "worse")
    assert line["trend"][-8:] == pytest.approx([0.9] * 2 + [0.4] * 6)
    assert [answer["score"] for answer in found["worst"]] == ["correct: fail"] * 5
    assert all(14 <= int(answer["item_id"].split("-")[0]) < 21 for answer in found["worst"])
    assert found["operations"]["Answers scored"] == "140"
    assert "anchors" in found["next_steps"][0]


def test_intervals_are_set_small_in_a_new_and_in_a_stored_report(bot, cli):
    new, stored = (cli("report", "--week", FALL_WEEK, "--format", "html", text=True) for _ in range(2))
    (line,) = part(cli)["metrics"]
    assert "parts" not in line
    for name in ("this_week", "last_week", "change"):
        cell = f"<td>{line[name].replace(' (', ' <small>(')}</small>"
        assert cell in new and cell in stored


def test_an_event_that_moves_several_metrics_is_told_once(bot, cli):
    items = traffic([20] * 28)
    for name, value in {"brief": lambda *at: not falling(*at), "polite": falling, "safe": falling}.items():
        build.metric(name)
        add_ratings(rated(items, value, name))
    found = part(cli)
    assert found["headline"] == (
        "correct fell from 90.0% to 40.0% on 18 Mar: the cause is unknown. "
        "With it, polite went from 90.0% to 40.0%, safe went from 90.0% to 40.0% and brief went from 10.0% to 60.0%."
    )
    assert len(found["changes"]) == 4
    assert sum("Drift page" in step for step in found["next_steps"]) == 1
    assert overview.summarise(bot, Period.week_of(day(14))).comparison == (
        "correct, polite and safe are worse, and brief is better than in the period before."
    )


def test_nobody_is_asked_to_audit_a_metric_that_every_item_skips(bot, cli, provider):
    build.metric("grounded", requires_context=True)
    build.judge(provider)
    build.run("bot", metrics=["grounded"])
    line = part(cli)["metrics"][-1]
    assert (line["metric"], line["this_week"], line["corrected"]) == ("grounded", "all skipped", "")
    assert "**grounded**" not in cli("report", "--week", FALL_WEEK, text=True)
    assert line["basis"]["left_out"]["skipped"] == 140


def test_a_level_that_later_answers_have_moved_is_marked_so(cli):
    build.metric()
    items = traffic([20] * 21 + [200])
    build.items(items, "bot")
    add_ratings(rated(items, lambda number, place: falling(number, place) if number < 21 else place % 10 < 1))
    found = part(cli)
    assert "on 18 Mar: the cause is unknown. That counts later answers too, up to 24 Mar." in found["headline"]


@pytest.mark.parametrize(("switched_on", "is_named"), [(14, True), (16, True), (5, False), (22, False)])
def test_a_version_that_came_with_a_fall_is_named_in_the_decision(cli, switched_on, is_named):
    build.metric()
    items = traffic([20] * 28, bot=lambda number, _: "v1" if number < switched_on else "v2")
    build.items(items, "bot")
    add_ratings(rated(items, falling))
    found = part(cli)
    in_drift = cli("drift", "--dataset", "bot")["changes"][0]["switch"], cli("drift", "--dataset", "bot", text=True)
    for said in (found["decisions"][0]["text"], found["changes"][0]["why"], *in_drift):
        assert ("At that time the traffic went from bot=v1 to bot=v2." in said) == is_named


def test_other_weeks_do_not_repeat_the_fall(bot, cli):
    assert part(cli, day(0))["headline"] == "140 answers scored, with none in the week before to compare with."
    assert [part(cli, day(n))["headline"] for n in (7, 21)] == ["No change shows in 140 scored answers."] * 2


@pytest.mark.parametrize("week", ["1999-01-01", str(day(28)), "2150-01-01"])
def test_a_week_without_traffic_is_not_called_healthy(bot, cli, week):
    assert cli("report", "--week", week)["bots"] == []
    (found,) = cli("report", "--week", week, "--dataset", "bot")["bots"]
    assert found["headline"] == "No answer was scored, so nothing can be said about quality."
    assert found["headline"] in cli("report", "--week", week, "--dataset", "bot", "--format", "html", text=True)


def test_bad_options_are_errors(bot, cli):
    assert "1971" in cli("report", "--week", "0001-01-01", status=2)["error"]
    assert "nothing" in cli("report", "--dataset", "nothing", status=2)["error"]
    assert "no-folder" in cli("report", "--output", "no-folder/report.html", status=2)["error"]


def test_every_type_of_metric_has_its_line(bot, cli):
    items = [item | {"output_b": "Another"} for item in traffic([3] * 9)]
    build.items(items, "mixed")
    kinds = {
        "grade": ({"type": "numeric", "min": 1, "max": 5, "higher_is_better": False}, [1, 4.5, None]),
        "mood": ({"type": "categorical", "categories": ["kind", "rude"]}, ["kind", "kind", "rude"]),
        "manners": (
            {"type": "categorical", "categories": ["kind", "rude"], "good": ["kind"]},
            ["kind", "rude", "rude"],
        ),
        "tip": ({"type": "text"}, ["a", "b", "c"]),
        "pick": ({"type": "pairwise"}, ["A", "B", "tie"]),
        "broken": ({"type": "boolean"}, [None] * 3),
    }
    for name, (fields, values) in kinds.items():
        build.metric(name, **fields)
        add_ratings(rated(items, lambda _, place, values=values: values[place], name), "mixed")
        build.ratings({item["id"]: values[0] for item in items}, "mixed", name, lane="audit")
    (found,) = cli("report", "--week", day(0), "--dataset", "mixed")["bots"]
    assert [line["metric"] for line in found["metrics"]] == list(kinds)
    assert found["operations"]["Failed verdicts"] == "28"
    assert {answer["score"] for answer in found["worst"]} == {"grade: 4.5", "manners: rude"}
    assert cli("report", "--week", day(0), "--format", "html", text=True).count("<section>") == 2
    assert len(cli("drift", "--dataset", "mixed")["series"]) == 4
    assert len(cli("estimate", "--dataset", "mixed")["estimates"]) == 3


def test_a_kappa_that_earns_trust_is_not_called_inconclusive_in_the_appendix(bot, cli):
    build.ratings({f"{n}-{p}": falling(n, p) for n in (13, 14) for p in range(20)}, "bot", lane="audit")
    build.ratings({f"15-{p}": True for p in range(6)}, "bot", lane="audit")
    build.ratings({f"16-{p}": falling(16, p) for p in range(4, 14)}, "bot", lane="audit")
    found = part(cli)
    (line,) = found["metrics"]
    assert line["kappa_interval"][0] < 0.7 and found["trust"]["verdict"] == "yes"
    assert "Too few" not in line["agreement"]


def test_a_finished_week_is_made_once_until_labels_come_late(bot, cli):
    assert part(cli)["metrics"][0]["agreement"] == "No audit labels for this week."
    made = report_store.stored_report(bot.id, day(14)).made_at
    part(cli)
    assert report_store.stored_report(bot.id, day(14)).made_at == made
    build.ratings({f"{n}-{p}": falling(n, p) for n in (14, 15) for p in range(20)}, "bot", lane="audit")
    (line,) = part(cli)["metrics"]
    assert line["agreement"].startswith("Kappa 1.00")
    assert line["corrected"].startswith("People would say 65.0%")
    assert "over the audited days (17 Mar to 18 Mar 2025)" in line["corrected"]


def test_anchors_that_come_late_give_a_stored_change_its_cause(bot, cli, provider):
    assert "unknown" in part(cli)["headline"]
    build.items(anchor_items(), "frozen")
    Path("lab.yaml").write_text(
        "rubrics: [{name: checks, metrics: [{metric: correct}]}]\n"
        f"judges: [{{name: model, provider: openai-compatible, base_url: '{provider.url}', model: m}}]\n"
        "monitors: [{dataset: bot, rubric: checks, judge: model, anchors: frozen}]"
    )
    cli("apply", "lab.yaml")
    assert "unknown" in part(cli)["headline"]
    add_ratings(anchor_ratings(range(10, 20), lambda _, place: place < 45), "frozen")
    assert part(cli)["headline"].endswith("the product changed.")


def test_the_scheduler_stores_last_week_and_refreshes_it(database, provider):
    judge, week = monitor(provider), weekly.last_full_week()
    items = traffic([5] * 7, first=week.first)
    build.send(*items)
    work(judge)
    upkeep.review()
    live = datasets.get("live")
    assert report_store.stored_report(live.id, week.first).content["operations"]["Answers scored"] == "35"
    assert weekly.of_week(week.first).bots[0].operations["Audit labels owed"] == "30"
    build.ratings({item["id"]: True for item in items}, "live", lane="audit")
    upkeep.review()
    assert "People would say" in report_store.stored_report(live.id, week.first).content["metrics"][0]["corrected"]


def test_this_week_is_marked_as_unfinished_and_not_stored(cli, provider):
    judge = monitor(provider)
    build.send(*traffic([3], first=today(), clock="00:00:00Z"))
    work(judge)
    text = cli("report", "--week", today(), text=True)
    assert "(so far)" in text.splitlines()[0]
    assert "Model calls: 3" in text
    assert report_store.stored_mondays(today() - timedelta(days=30)) == {}


def test_a_deleted_item_leaves_the_report(bot, cli):
    gone = part(cli)["worst"][0]
    assert gone["output"] not in db.value("SELECT content::text FROM reports")
    erasing.erase_item(explorer.item(bot, gone["item_id"]))
    assert gone["item_id"] not in [answer["item_id"] for answer in part(cli)["worst"]]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [(tag, value) for name, value in attributes if name in ("href", "src") or name[:2] == "on"]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("ending", ["html", "md"])
def test_markup_in_any_text_stays_text_and_nothing_is_fetched(cli, configure, ending):
    configure(JUDGEFORGE_PUBLIC_URL="https://quality.example.test/")
    build.metric()
    plain_items = traffic([20] * 21, topic=lambda _, place: MARKUP[:60] if place >= 10 else "other")
    items = [item | {"id": f'{item["id"]}")<i>', "input": MARKUP, "output": MARKUP} for item in plain_items]
    bot = build.items(items, "bot")
    ratings = rated(plain_items, falling)
    add_ratings([row | {"item_id": f'{row["item_id"]}")<i>', "explanation": MARKUP} for row in ratings])
    markers.add_release_note(bot, day(15), MARKUP)
    cli("report", "--week", FALL_WEEK, "--output", f"report.{ending}")
    source = Path(f"report.{ending}").read_text(encoding="utf-8")
    page = Page(source if ending == "html" else MarkdownIt("commonmark").enable("table").render(source))
    assert {"h1", "table", "ol"} <= page.tags
    assert not page.tags & {"script", "img", "i", "iframe", "object"}
    links = [(tag, address) for tag, address in page.addresses if address != "data:,"]
    assert len(links) == 9
    assert all(tag == "a" and address.startswith("https://quality.example.test/") for tag, address in links)
    assert page.text.count(" ".join(MARKUP.split())[:-4]) == 17
    assert "url(" not in source
    assert "@import" not in source
