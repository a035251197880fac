"""For admins: find, download and erase one user's data, and download a backup."""

import threading
from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit import runtime

from judgeforge_core.domain import acting
from judgeforge_core.services import access
from judgeforge_core.services.data import backup_download, user_data, user_export
from judgeforge_core.ui.common import confirming, text

VIEW = "Erase and back up"
KEPT_SECONDS = 60
_ROUND = "users erased"


def views() -> list[str]:
    return [VIEW] if access.may("administer") else []


def show() -> None:
    text.heading("One user's data")
    with text.problems():
        _one_user()
    text.heading("Backup")
    st.caption("One file with everything in the database, customers' text too. `judgeforge restore` loads it.")
    with text.problems():
        backup_download.require_small()
        _download("Download a backup", backup_download.in_memory, backup_download.file_name(), "application/zip")


def _one_user() -> None:
    erased = st.session_state.get(_ROUND, 0)  # a new key empties the field
    with st.form("find a user", border=False):
        about = "The `user_id` in the items' metadata, exactly. All datasets are searched."
        user = st.text_input("User id", key=f"user id:{erased}", help=about, autocomplete="off").strip()
        st.form_submit_button("Find")
    if not user:
        return
    where = [f"user_id={user}"]
    found = user_data.find(where)
    if found.is_empty:
        st.info("Nothing is stored under this id. Letter case counts.")
        return
    text.say(f"Found {found.extent}.")
    with st.container(horizontal=True):
        _download("Download their data", partial(user_export.document, where), "user-data.json", "application/json")
        pressed = st.button("Erase this user", icon=":material/delete:")
    question = (
        f"This erases everything of '{user}': {found.extent}, with all scores, labels, notes, feedback and calls. "
        "It cannot be undone. Earlier backups and exports keep their data."
    )
    if confirming.confirmed("erase a user", question, "Erase for good", pressed=pressed):
        with st.spinner("Erasing"):
            gone = user_data.erase(where)
        st.session_state[_ROUND] = erased + 1
        _drop_prepared_files()
        text.done(f"Erased {gone.extent}.")


def _download(label: str, make: Callable[[], bytes], file_name: str, mime: str) -> None:
    """Make the file only on the click, which Streamlit handles on a thread that knows no session."""
    actor = acting.current()

    def on_click() -> bytes:
        with acting.acting_as(actor):
            content = make()
        timer = threading.Timer(KEPT_SECONDS, _drop_prepared_files)
        timer.daemon = True
        timer.start()
        return content

    st.download_button(label, on_click, file_name, mime, icon=":material/download:", on_click="ignore")


def _drop_prepared_files() -> None:
    """Streamlit serves a download under /media until its second sweep, and sweeps only when a page is drawn."""
    for _ in range(2):
        runtime.get_instance().media_file_mgr.remove_orphaned_files()
