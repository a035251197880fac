"""Each role opens every page and view, with every fold open, and presses every button that it is offered."""

import sys

import pytest
import streamlit as st
from streamlit.elements.lib.mutable_expander_container import ExpanderContainer
from streamlit.elements.lib.mutable_popover_container import PopoverContainer
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from judgeforge_core.domain import acting
from judgeforge_core.domain.actors import SYSTEM
from judgeforge_core.domain.errors import ForbiddenError
from judgeforge_core.domain.items import Item
from judgeforge_core.services.data import ingest
from judgeforge_core.services.demo import demo, stage
from judgeforge_core.services.monitoring import weekly
from judgeforge_core.settings import PACKAGE
from tests.roles.lab import HOUSEKEEPING, PLANTED, actor, changed_since, tables

ROOT = PACKAGE.parent
PAGES = sorted(path.stem for path in (ROOT / "pages").glob("*.py"))
ON_TRAFFIC = {"overview", "problems", "explorer", "drift", "weekly", "queue", "monitors", "data"}
SCRIPT = """
import streamlit as st
import streamlit_app
from judgeforge_core.domain import acting

with acting.acting_as(st.session_state["walker"]):
    streamlit_app.main()
"""


class Walker:
    def __init__(self, role, script):
        self.app = AppTest.from_file(str(script), default_timeout=60)
        self.app.session_state["walker"] = self.actor = actor(role)
        self.app.session_state["reviewer"] = role
        self.refusals = []
        self.seen = ""
        self.run()

    def run(self):
        def note(error, *words):
            self.refusals.append(words)
            Exception.__init__(error, *words)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(ForbiddenError, "__init__", note)  # also those that a page would swallow
            patch.setattr(acting._Process, "find_actor", staticmethod(lambda: self.actor))  # for callbacks
            self.app.run()
        where = dict(self.app.query_params)
        assert not self.app.exception, (where, self.app.exception[0].stack_trace, self.app.exception[0].message)
        assert not self.refusals, where
        drawn = (each.proto for each in self.app._tree if getattr(each, "proto", None))
        self.seen += "".join(each.SerializeToString().decode("latin-1") for each in drawn)

    def open(self, page, **parameters):
        self.app.switch_page(f"pages/{page}.py")
        self.app.query_params = {"dataset": "live" if page in ON_TRAFFIC else "golden"} | parameters
        self.run()

    def views(self, lab):
        """Open each view, and give its address."""
        further = [
            ("explorer", {"item": "t1"}),
            ("explorer", {"q": "yes"}),
            ("problems", {"problem": str(lab.problem)}),
            ("problems", {"view": "Read", "tag": "rude"}),
            ("releases", {"a_set": "golden", "b_set": "next"}),
            ("judges", {"judge": "model"}),
            ("runs", {"run": str(lab.runs[0]), "view": "Totals"}),
        ]
        for page in PAGES:
            self.open(page)
            others = [view for group in self.app.button_group if group.key == "url:view" for view in group.options]
            further += [(page, {"view": view}) for view in others if view != self.app.button_group("url:view").value]
            yield page, {}
        for page, parameters in further:
            self.open(page, **parameters)
            yield page, parameters

    def buttons(self):
        return {button.label: button for button in self.app.button if not button.disabled}

    def press_all(self, page, parameters, but=()):
        """Press each button once, on the view as it was opened. Gives their labels."""
        pressed = set()
        while waiting := [label for label in self.buttons() if label not in {*pressed, *but}]:
            pressed.add(waiting[0])
            address = dict(self.app.query_params)
            self.buttons()[waiting[0]].click()
            self.run()
            if self.app.query_params != address:
                self.open(page, **parameters)
        return pressed

    def figures(self):
        """Give the tables, but for the looks at the test side, which each visit adds to."""
        return [table.value.to_dict() for table in self.app.table if "Through" not in table.value]


@pytest.fixture
def walk_as(tmp_path, monkeypatch):
    (tmp_path / "pages").symlink_to(ROOT / "pages")
    (tmp_path / "app.py").write_text(SCRIPT)
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # which Streamlit replaces
    monkeypatch.setattr(type(st.context), "cookies", {})
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    monkeypatch.setattr(acting._Process, "find_actor", staticmethod(lambda: SYSTEM))
    for fold in (ExpanderContainer, PopoverContainer):
        monkeypatch.setattr(fold, "open", property(lambda _: True, lambda *_: None))
    return lambda role: Walker(role, tmp_path / "app.py")


def test_a_viewer_sees_every_page_with_the_same_figures_and_changes_nothing(lab, walk_as):
    viewer, before, pressed, figures = walk_as("viewer"), tables(), set(), {}
    for page, parameters in viewer.views(lab):
        assert all("No worker" in error.value for error in viewer.app.error), (page, parameters)
        if page in ("overview", "drift", "runs", "jury", "releases"):
            figures[page, *parameters.items()] = viewer.figures()
        assert not viewer.app.file_uploader
        pressed |= viewer.press_all(page, parameters)
    assert changed_since(before) <= HOUSEKEEPING
    assert PLANTED in viewer.seen
    assert "Back to the list" in pressed

    analyst = walk_as("analyst")
    assert any(figures.values())
    for (page, *parameters), seen in figures.items():
        analyst.open(page, **dict(parameters))
        assert analyst.figures() == seen, page


@pytest.mark.slow
def test_an_analyst_is_refused_nothing_that_is_offered_and_an_admin_is_offered_more(lab, walk_as):
    analyst, admin, pressed = walk_as("analyst"), walk_as("admin"), set()
    for page, parameters in analyst.views(lab):
        pressed |= {(page, label) for label in analyst.press_all(page, parameters)}
    assert {"Launch", "Save", "Dismiss", "Test"} <= {label for _, label in pressed}
    assert "Delete for good" not in analyst.seen

    more = set()
    for page, parameters in admin.views(lab):
        more |= admin.press_all(page, parameters, but=[label for where, label in pressed if where == page])
    assert "Delete for good" in more


def test_a_labeller_sees_only_what_is_theirs_to_label(lab, walk_as):
    labeller, before = walk_as("labeller"), tables()
    assert [title.value for title in labeller.app.title] == ["Review"]
    assert labeller.app.selectbox("url:dataset").options == ["golden"]
    for page, _ in labeller.views(lab):
        if page not in ("review", "overview"):
            assert "does not include" in labeller.app.info[0].value
    for parameters in ({"view": "Agreement between people"}, {"view": "Promote"}, {"dataset": "live", "item": "t1"}):
        labeller.open("review", **parameters)
    for lane in ("audit", "disputed", "curated"):
        labeller.open("review", lane=lane)
        pressed = labeller.press_all("review", {"lane": lane})

    assert pressed == {"Pass", "Fail", "Skip", "Undo"}
    assert not labeller.app.toggle
    assert "To label" in labeller.seen
    assert PLANTED not in labeller.seen
    assert changed_since(before) - HOUSEKEEPING == {"human_reviews", "review_claims", "review_steps", "reviewer_names"}


def test_a_person_without_a_role_sees_nothing(lab, walk_as):
    nobody = walk_as(None)
    for _ in nobody.views(lab):
        assert "no role yet" in nobody.app.info[0].value
    assert "golden" not in nobody.seen


def test_every_page_has_the_demos_story_to_tell(database, walk_as):
    demo.load()
    admin = walk_as("admin")
    for page, dataset, told in (
        ("overview", stage.TRAFFIC, "Got worse"),
        ("problems", stage.TRAFFIC, "1 problem is open"),
        ("drift", stage.TRAFFIC, "The judge did not change"),
        ("explorer", stage.TRAFFIC, "items match"),
        ("releases", stage.GOLDEN, "is worse than"),
        ("weekly", stage.TRAFFIC, "Needs a decision"),
        ("runs", stage.GOLDEN, "of 480 answers"),
        ("review", stage.TRAFFIC, "labelled"),
        ("jury", stage.GOLDEN, "Certified"),
        ("lab", stage.GOLDEN, "is better than"),
    ):
        admin.seen = ""
        admin.open(page, dataset=dataset)
        assert told in admin.seen, page
        assert not admin.app.error, page


def test_the_review_of_many_bots_is_computed_only_when_asked_for_and_then_opens_at_once(database, walk_as):
    ingest.ingest([ingest.Incoming(Item(input="Open?", output="Yes."), f"bot-{number}") for number in range(7)])
    week = weekly.last_full_week()
    bots, admin = weekly.bots_of(week), walk_as("admin")

    admin.open("weekly", week=str(week.first))
    assert "7 of 7 bots are not made yet" in admin.seen
    admin.open("weekly", week=str(week.first), bot="bot-3")
    assert "Review all bots" not in admin.buttons()
    assert weekly.count_unmade(bots, week) == 6

    admin.open("weekly", week=str(week.first))
    admin.buttons()["Review all bots"].click()
    admin.run()
    assert weekly.count_unmade(bots, week) == 0
    colleague = walk_as("viewer")
    colleague.open("weekly", week=str(week.first))
    assert "not made yet" not in colleague.seen
    assert all(bot.name in colleague.seen for bot in bots)
