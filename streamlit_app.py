"""The app: `judgeforge serve`, or `streamlit run streamlit_app.py`.

The entry point is a function. With a script, Streamlit would run a deep link's page without this frame.
"""

import streamlit as st

from judgeforge_core.services import links
from judgeforge_core.ui.common import frame
from judgeforge_core.web import wiring

SECTIONS = {
    "Your bot": [
        ("overview", "Overview", "monitoring"),
        ("problems", "Problems", "report"),
        ("drift", "Drift", "trending_down"),
        ("explorer", "Explorer", "search"),
        ("releases", "Releases", "compare_arrows"),
        ("weekly", "Weekly review", "calendar_month"),
    ],
    "Your judges": [
        ("runs", "Golden runs", "verified"),
        ("review", "Review", "rate_review"),
        ("jury", "Jury comparison", "groups"),
        ("lab", "Prompt lab", "science"),
    ],
    frame.FOLDED: [
        ("score", "Score a file", "grading"),
        ("queue", "Queue", "pending_actions"),
        ("data", "Data", "database"),
        ("metrics", "Metrics", "straighten"),
        ("judges", "Judges", "gavel"),
        ("monitors", "Monitors", "sensors"),
        ("team", "Team", "manage_accounts"),
        ("faq", "FAQ", "help"),
    ],
}


def main() -> None:
    # The icons go on the links only: Streamlit would fetch a page's own icon from Google, as the tab's.
    sections = {
        section: [
            (st.Page(f"pages/{name}.py", title=title, default=name == links.FIRST_PAGE), f":material/{icon}:")
            for name, title, icon in entries
        ]
        for section, entries in SECTIONS.items()
    }
    page = st.navigation([page for entries in sections.values() for page, _ in entries], position="hidden")
    st.set_page_config(page_title=f"{page.title} · JudgeForge", page_icon=frame.ICON, layout="wide")
    frame.show(page, sections)


wiring.configure_streamlit()
app = st.App(
    main,
    lifespan=wiring.lifespan,
    routes=wiring.routes(),
    middleware=wiring.middleware(),
    on_script_error=frame.on_error,
)
