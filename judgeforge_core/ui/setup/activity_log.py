"""The activity log, for admins."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.services import access
from judgeforge_core.services.setup import activity_log
from judgeforge_core.ui.common import text, urls

PAGE = 50
_AFTER = "after"


def show() -> None:
    if not access.may("administer"):
        return
    text.heading("Activity")
    text.note("Who edited, exported, deleted and signed in. It holds none of your customers' text.")
    with st.container(horizontal=True):
        person = urls.pick_optional("Person", activity_log.persons(), "person", "Everyone", resets=[_AFTER])
        chosen = urls.pick_optional("Kind", list(activity_log.KINDS), "kind", "Every kind", resets=[_AFTER])
        since = st.date_input("From", format="YYYY-MM-DD", **urls.bound("since", urls.day("since"), [_AFTER]))
        until = st.date_input("To", format="YYYY-MM-DD", **urls.bound("until", urls.day("until"), [_AFTER]))
    kind = next((each for each in activity_log.KINDS if each == chosen), None)
    after = int(min(max(urls.number(_AFTER) or 0, 0), 2**53))
    with text.problems():
        found = activity_log.entries(person=person, kind=kind, since=since, until=until, after=after, limit=PAGE + 1)
        if not found:
            text.say("No entry fits these filters." if person or kind or since or until else "Nothing is logged yet.")
        text.table([_row(entry) for entry in found[:PAGE]])
        with st.container(horizontal=True):
            if after:
                st.button("Newest entries", on_click=urls.put, kwargs={_AFTER: None})
            if found[PAGE:]:
                st.button("Older entries", on_click=urls.put, kwargs={_AFTER: found[PAGE - 1].id})


def _row(entry: activity_log.Entry) -> dict[str, str]:
    return {
        "When": wording.moment(entry.at),
        "Who": entry.person,
        "Through": entry.door,
        "Kind": entry.kind,
        "What": entry.action,
        "Of": entry.subject,
    }
