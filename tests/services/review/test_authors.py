"""Who stands on labels, notes and versions, who may see it, and which names are one person."""

import io
from datetime import date, timedelta

import pytest

from judgeforge_core.domain.accounts import ADMIN_KEY, Identity
from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.actors import NOBODY, Actor
from judgeforge_core.domain.errors import ForbiddenError, InputError, NotFoundError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.problems import Description
from judgeforge_core.files.tables import open_table
from judgeforge_core.schemas.definitions import MetricVersion
from judgeforge_core.services import access
from judgeforge_core.services.analysis import load_ratings
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import earlier_labels, exports, imports
from judgeforge_core.services.monitoring import markers, weekly
from judgeforge_core.services.monitoring.problems import board, notes
from judgeforge_core.services.review import labelling, offers
from judgeforge_core.services.runs import runs
from judgeforge_core.services.setup import accounts, activity_log, definitions, earlier_names, identities, sign_ins
from judgeforge_core.store import people, problems, reviews
from judgeforge_core.store.postgres import db
from tests import build

NAMELESS = Actor(name="admin", role="admin", door="page")
KEY = Actor(name="ci", role="analyst", door="api")


def account(name, role="analyst"):
    sql = "INSERT INTO accounts (name, name_key, role) VALUES (%(name)s, %(key)s, %(role)s) RETURNING id"
    return Actor(name=name, role=role, door="page", account_id=db.value(sql, name=name, key=name.casefold(), role=role))


@pytest.fixture
def golden(database):
    build.metric()
    return build.items(4)


def metric():
    return Catalog().get(Metric, "correct")


def table(dataset):
    return load_ratings.load(dataset, metric(), lanes=labelling.ALL_LANES)


def said(dataset):
    return {column.name: column.values for column in table(dataset).labellers}


def test_an_account_writes_under_its_own_name_which_nobody_else_can_type(golden):
    anna, bob, item = account("anna"), account("bob"), explorer.item(golden, "i0")
    with acting_as(anna):
        labelling.label(item, metric(), "bob", True, passed_on=True)
        labelling.settle(item, metric(), "gold", True)
        notes.write(item, "Rude", "bob")
        problem = board.create(golden, Description(name="Rude", definition="It is rude."), "bob")
        board.comment(problem, "Mine", "")
    assert {each.rater for each in reviews.every(golden.id)} == {"anna"}
    assert {each.author for each in (*notes.of_item(item), *problems.entries(problem.id))} == {"anna"}

    attempts = [
        lambda: labelling.label(item, metric(), "ANNA ", False),
        lambda: labelling.LabellingQueue(golden, metric(), "curated", "Anna"),
        lambda: notes.write(item, "Fine", "anna"),
        lambda: board.comment(problem, "Forged", "anna"),
    ]
    for actor in (NAMELESS, KEY):
        for attempt in attempts:
            with acting_as(actor), pytest.raises(ForbiddenError, match="belongs to an account"):
                attempt()
    with acting_as(KEY), pytest.raises(ForbiddenError):
        labelling.label(item, metric(), "anna", False, passed_on=True)
    with acting_as(bob):
        with pytest.raises(ForbiddenError):
            notes.remove(item, "anna")
        with pytest.raises(ForbiddenError):
            board.remove_comment(problem, problems.entries(problem.id)[-1].id)
    with acting_as(NAMELESS):
        labelling.label(item, metric(), "bob", False, passed_on=True)
        labelling.label(item, metric(), "carla", False)
    assert list(said(golden)) == ["anna", "bob", "carla"]


def test_an_account_gets_no_standing_from_the_name_gold_or_a_judges(golden):
    build.ratings([True], rater="gold")
    build.ratings([True], rater="strict", rater_kind="judge")
    for actor in (account("Gold", "labeller"), account("strict", "labeller")):
        item, correct = explorer.item(golden, "i0"), metric()
        with acting_as(actor):
            labelling.label(item, correct, "", False)
    assert list(said(golden)) == ["Gold (account)", "gold", "strict (account)"]
    assert table(golden).reference().values == [True]
    assert table(golden).column("strict").is_judge
    with pytest.raises(InputError, match="final labels"):
        earlier_names.tie("gold", "Gold")


def test_versions_runs_and_release_notes_say_who_made_them(golden, provider):
    build.judge(provider)
    with acting_as(account("anna")):
        build.metric(type="numeric", min=1, max=5)
        run = runs.launch(golden, Catalog().plan(["model"], metrics=["correct"]), wake=False)
        markers.add_release_note(golden, date(2026, 1, 5), "New index")
    versions = definitions.versions(Metric, "correct")
    assert [MetricVersion.from_stored(each).model_dump()["author"] for each in versions] == [None, "anna"]
    assert (run.author, markers.release_notes(golden)[0].author) == ("anna", "anna")


def test_tied_names_are_one_person_until_they_are_untied(golden):
    build.ratings([True, True], rater="anna k", rated_at="2026-01-01T10:00:00Z")
    build.ratings([False], rater="Anna", rated_at="2026-01-02T10:00:00Z")
    build.ratings([False, True], rater="bob")
    before, stored = said(golden), db.rows("SELECT * FROM human_reviews ORDER BY id")
    assert labelling.conflicts(table(golden)) == [0]

    account("anna")
    assert list(said(golden)) == ["anna", "anna k", "bob"]
    earlier_names.tie("Anna K", "ANNA")
    assert said(golden) == {"anna": [False, True], "bob": [False, True]}
    assert labelling.conflicts(table(golden)) == []
    assert [(e.name, e.account, e.tied) for e in earlier_names.listing()] == [
        ("Anna", "anna", False),
        ("anna k", "anna", True),
        ("bob", None, False),
    ]
    assert imports.import_ratings(build.table(exports.records(golden, "reviews")), "golden").accepted == 0
    with acting_as(NAMELESS), pytest.raises(ForbiddenError):
        labelling.reviewer("anna k")
    with pytest.raises(InputError, match="stays with it"):
        earlier_names.untie("Anna")
    with acting_as(KEY), pytest.raises(ForbiddenError):
        earlier_names.untie("anna k")

    earlier_names.untie("anna k")
    assert list(said(golden).values()) == list(before.values())
    assert db.rows("SELECT * FROM human_reviews ORDER BY id") == stored


def test_an_account_takes_over_the_queue_and_notes_of_its_earlier_names(golden):
    correct = metric()
    earlier = labelling.LabellingQueue(golden, correct, "curated", "anna k")
    labelling.fill(earlier, 4, 1.0)
    earlier.skip(earlier.next()[0])
    task, item = earlier.next()
    earlier.label(task, item, True)
    notes.write(item, "Rude", "anna k")
    notes.write(item, "Slow", "Anna")
    anna = account("anna")
    earlier_names.tie("anna k", "anna")
    with acting_as(anna):
        (count,) = labelling.lanes(golden, "anna")
        assert (count.mine, count.skipped_by_me, count.open_to_me) == (1, 1, 2)
        labelling.LabellingQueue(golden, correct, "curated", "").undo()
        assert said(golden) == {}
        assert notes.own(item, "") == "Rude · Slow"
        notes.write(item, "Rude and slow", "", opened="Rude · Slow")
    assert [(each.author, each.text) for each in notes.of_item(item)] == [("anna", "Rude and slow")]


def test_start_up_folds_the_names_that_postgres_could_not(golden):
    build.ratings([True], rater="Weiß")
    db.run("UPDATE reviewer_names SET name_key = lower(name)")
    account("WEISS")
    people.correct_keys()
    assert list(said(golden)) == ["WEISS"]


def test_only_admins_see_other_reviewers_names(golden):
    for rater in ("zora", "anna", "bernd", "gold"):
        build.ratings([True, rater == "zora"], rater=rater)
    build.ratings([True], rater="gpt", rater_kind="model")
    item = explorer.item(golden, "i1")
    labelling.settle(item, metric(), "zora", True)
    labelling.unsettle(labelling.settlements(golden, metric())[0], "bernd")
    labelling.settle(item, metric(), "bernd", False)
    with acting_as(account("anna")):
        assert list(said(golden)) == ["Reviewer 1", "Reviewer 3", "anna", "gold", "gpt"]
        assert table(golden).reference("reviewer 1").values == [True, True]
        with pytest.raises(NotFoundError, match="Reviewer 1") as refused:
            table(golden).reference("zora")
        seen = [
            str(refused.value).replace("named 'zora'", ""),
            table(golden).labels,
            explorer.labels(item),
            labelling.settlements(golden, metric()),
            exports.page_of_reviews(golden, 0, 100),
            list(exports.records(golden, "reviews")),
        ]
    assert [each for each in seen if "zora" in str(each) or "bernd" in str(each)] == []
    with acting_as(account("vera", "viewer")):
        assert list(said(golden))[:3] == ["Reviewer 1", "Reviewer 2", "Reviewer 3"]
    assert list(said(golden)) == ["anna", "bernd", "gold", "gpt", "zora"]


@pytest.mark.parametrize("file_format", ["jsonl", "csv"])
def test_an_analysts_export_comes_back_without_doubling_people(golden, file_format):
    build.ratings([True, False], rater="zora")
    build.ratings([False, False], rater="Reviewer 1")  # another file's name, and no pseudonym
    before, copy = said(golden), build.items(4, "copy")
    assert list(before) == ["Reviewer 1", "zora"]
    with acting_as(account("anna")):
        exported = exports.download(golden, "reviews", file_format)
        for name, new in (("golden", 0), ("copy", 4), ("copy", 0)):
            again = open_table(io.BytesIO(exported), f"reviews.{file_format}")
            assert imports.import_ratings(again, name).accepted == new
    assert said(golden) == said(copy) == before
    assert imports.import_ratings(build.table(exports.records(golden, "reviews")), "copy").accepted == 0


def test_admins_read_the_activity_log_by_person_kind_and_day(cli):
    anna = account("anna")
    for actor, kind in ((anna, "edit"), (KEY, "export"), (anna, "export"), (anna, "deletion")):
        with acting_as(actor):
            access.log(kind, f"Did an {kind}", "golden")
    first = cli("activity", "--person", "ANNA", "--limit", 2)
    rest = cli("activity", "--person", "anna", "--after", first["next"])
    assert [each["kind"] for each in first["data"] + rest["data"]] == ["deletion", "export", "edit"]
    assert rest["next"] is None
    assert [each.person for each in activity_log.entries(kind="export")] == ["anna", "ci"]
    day = date.fromisoformat(first["data"][0]["at"][:10])
    assert len(activity_log.entries(since=day - timedelta(days=2), until=date.max)) == 4
    assert activity_log.entries(until=day - timedelta(days=2)) == activity_log.entries(person="nobody") == []
    with acting_as(anna), pytest.raises(ForbiddenError):
        activity_log.entries()


def test_a_key_labels_under_its_own_name_and_an_admins_given_name_is_logged(golden):
    with acting_as(ADMIN_KEY):
        offers.label_by_name("golden", "i1", "correct", "Bob", False, "")
    with acting_as(Actor(name="key: ci", role="analyst", door="API")):
        offers.label_by_name("golden", "i1", "correct", "Bob", True, "")
    assert {(each.rater, each.value) for each in reviews.standing(golden.id, metric())} == {
        ("Bob", False),
        ("key: ci", True),
    }
    assert db.rows("SELECT actor, action FROM activity") == [("ADMIN_API_KEY", "Labelled in a reviewer's name")]


def test_a_viewers_download_of_the_weekly_review_is_logged(golden):
    report = weekly.of_week(date(2026, 1, 5))
    with acting_as(account("vic", "viewer")):
        assert "<html" in weekly.as_document(report, "html")
    assert db.rows("SELECT actor, kind FROM activity") == [("vic", "export")]


def test_a_persons_activity_includes_the_failed_sign_ins_at_their_name(cli):
    account("lena")
    sign_ins.log(NOBODY, "Failed to sign in", "lena")
    assert [each["action"] for each in cli("activity", "--person", "Lena")["data"]] == ["Failed to sign in"]


def test_an_admin_sees_who_waits_for_a_role(cli):
    with pytest.raises(ForbiddenError):
        identities.sign_in(Identity(issuer="http://127.0.0.1", subject="s-1", name="new", email="new@example.com"))
    [waiting] = accounts.listing()
    assert (waiting.role, waiting.subject, waiting.email) == (None, "s-1", "new@example.com")


def test_an_import_names_the_earlier_rater_only_to_who_may_see_that(database):
    build.metric()
    dataset = build.items(1)
    build.ratings([True], rater="Ana")
    for actor, shown in ((NAMELESS, "Ana"), (KEY, "Reviewer 1"), (account("Ana"), "Ana")):
        with acting_as(actor):
            assert earlier_labels.of(dataset).raters("correct") == [shown]
