"""The way from an empty install to a first scored file."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeforge_core.domain.markdown import plain
from judgeforge_core.services import access
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.monitoring import onboarding
from judgeforge_core.ui.common import controls, frame, text, urls


def show() -> None:
    """Show the three steps, until a file or a bot's traffic has a score."""
    if not access.may("edit"):
        if not frame.current():
            controls.say_who_may("bring the first answers")
        return
    progress = onboarding.progress()
    if progress.is_scored:
        return
    answers, models = progress.answers, Catalog().model_judges()
    text.heading("Score your first file")
    with _step("1. Bring some answers", is_done=bool(answers)):
        if answers:
            text.say(f"{answers.name} is ready.")
        else:
            text.say("A CSV, Excel or JSON file. Each row has a question, an answer and, ideally, the expected answer.")
            with st.container(horizontal=True, vertical_alignment="center"):
                if st.button("Upload a file", type="primary", icon=":material/upload:"):
                    urls.go("score", upload=1)
                if st.button("Use a sample file"):
                    urls.go("score", dataset=onboarding.import_sample().name)
    with _step("2. Choose a judge", is_done=bool(models)):
        if models:
            text.say(f"{models[0].name} is connected.")
        else:
            text.say(
                "A model judges best: paste a key, or name a local server. With no key, skip this step, and a code "
                "judge compares each answer with the expected one."
            )
            urls.link("judges", "Connect a model")
    with _step("3. Score the file", is_done=False):
        text.say("You see the cost first. Then you get the worst answers, and your sheet with scores and reasons.")
        if answers and st.button(plain(f"Score {answers.name}"), type="primary", icon=":material/play_arrow:"):
            urls.go("score", dataset=answers.name)
    with st.container(horizontal=True):
        urls.link("data", "Or send your bot's traffic", view="Send traffic")
        urls.link("data", "Import labelled answers, to test a judge")


def _step(title: str, *, is_done: bool) -> DeltaGenerator:
    box = st.container(border=True, gap="xsmall")
    box.markdown(f"**{title}** :green-badge[:material/check: Done]" if is_done else f"**{title}**")
    return box
