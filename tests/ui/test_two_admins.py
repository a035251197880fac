"""A form that another admin has overtaken says so, and saves nothing unseen."""

from streamlit.testing.v1 import AppTest

from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.setup import accounts, expiry_setting, mask_setting
from judgeforge_core.store.postgres import db
from tests import build

PAGE = """
from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.actors import Actor
from judgeforge_core.services.catalog import datasets
from judgeforge_core.ui.setup import account_list, expiry_form, mask_form

with acting_as(Actor(name="ada", role="admin", door="page")):
    {}
"""


def opened(form):
    build.items(1, "bot")
    return AppTest.from_string(PAGE.format(form), default_timeout=60).run()


def press(page, words):
    next(button for button in page.button if button.label == words).click().run()
    assert not page.exception
    return " ".join(warning.value for warning in page.warning)


def test_an_untouched_expiry_follows_the_other_admin_and_a_touched_one_asks(database):
    page = opened("expiry_form.show(datasets.get('bot'))")
    expiry_setting.change(datasets.get("bot"), 90)
    press(page, "Save expiry")
    assert (page.number_input[0].value, datasets.get("bot").keep_days) == (90, 90)

    page.number_input[0].set_value(None).run()
    expiry_setting.change(datasets.get("bot"), 60)
    assert "60 days" in press(page, "Save expiry")
    assert datasets.get("bot").keep_days == 60
    press(page, "Save expiry")
    assert datasets.get("bot").keep_days is None


def test_another_admins_pattern_is_not_dropped_unseen(database):
    page = opened("mask_form.show(datasets.get('bot'))")
    page.text_area[0].set_value("MINE").run()
    mask_setting.change(datasets.get("bot"), "judge", ["THEIRS"])
    assert "THEIRS" in press(page, "Save masking")
    assert datasets.get("bot").mask_patterns == ("THEIRS",)
    page.text_area[0].set_value("MINE\nTHEIRS")
    press(page, "Save masking")
    assert (datasets.get("bot").mask, datasets.get("bot").mask_patterns) == ("judge", ("MINE", "THEIRS"))


def test_a_click_meant_for_an_account_that_has_changed_saves_nothing(database):
    for name, role in (("ada", "admin"), ("bob", "labeller")):
        db.run(
            "INSERT INTO accounts (name, name_key, role) VALUES (%(name)s, %(name)s, %(role)s)", name=name, role=role
        )
    page = opened("account_list.show()")
    page.selectbox(key="account to change").select("bob").run()
    page.selectbox[-1].select("viewer").run()
    accounts.set_role("bob", "analyst")
    assert "Someone made bob analyst" in press(page, "Save role")
    accounts.remove("bob")
    assert "Someone removed bob" in press(page, "Save role")
    assert db.value("SELECT count(*) FROM activity WHERE actor = 'ada'") == 0


def test_a_yes_to_removing_text_does_not_count_after_another_admins_save(database):
    page = opened("expiry_form.show(datasets.get('bot'))")
    page.number_input[0].set_value(10)
    press(page, "Save expiry")
    expiry_setting.change(datasets.get("bot"), 365)
    assert "changed meanwhile" in press(page, "Remove old text")
    assert datasets.get("bot").keep_days == 365
