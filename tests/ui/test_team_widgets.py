from streamlit.testing.v1 import AppTest

from judgeforge_core.services.setup import earlier_names
from judgeforge_core.store.postgres import db
from tests import build

PAGE = """
from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.actors import Actor
from judgeforge_core.ui.setup import activity_log, earlier_names

with acting_as(Actor(name="ada", role="{role}", door="page")):
    earlier_names.show()
    activity_log.show()
"""


def test_an_admin_ties_and_unties_a_name_and_finds_both_in_the_log(database):
    build.metric()
    build.items(1)
    build.ratings([True], rater="anna k")
    db.run("INSERT INTO accounts (name, name_key, role) VALUES ('anna', 'anna', 'analyst')")
    assert not AppTest.from_string(PAGE.format(role="analyst"), default_timeout=60).run().main.children

    page = AppTest.from_string(PAGE.format(role="admin"), default_timeout=60).run()
    page.selectbox[0].select("anna k")
    page.selectbox[1].select("anna").run()
    page.button[0].click().run()
    assert earlier_names.listing()[0].account == "anna"
    page.run().button[0].click().run()
    assert earlier_names.listing()[0].account is None
    assert [what.split()[0] for what in page.table[1].value["What"]] == ["Untied", "Tied"]
