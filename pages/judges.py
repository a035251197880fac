import streamlit as st

from judgeforge_core.domain.judges import Judge
from judgeforge_core.judging.providers.presets import PRESETS
from judgeforge_core.services import access
from judgeforge_core.services.monitoring import overview
from judgeforge_core.services.setup import connections, definitions
from judgeforge_core.ui.common import controls, frame, text, urls
from judgeforge_core.ui.setup import editing, judge_editor, jury_editor

frame.open_page("Judges", "A judge is a model, a webhook or a piece of code that gives scores. A jury combines judges.")

if not access.may("edit"):
    controls.say_who_may("change judges and juries")
usual = "Juries" if editing.kind_at_hand("jury", "judge") == "jury" else None
if urls.view(["Judges", "Juries"], default=usual) == "Juries":
    jury_editor.show()
    st.stop()

states = connections.states()
every = definitions.listing(Judge)
for judge in every:
    state = states.get(judge.id)
    if state and (reason := state.paused_reason or state.missing_key):
        with st.container(horizontal=True, vertical_alignment="center"):
            text.alert("warning", f"{judge.name} is paused, and its items wait. {reason}")
            if controls.button("Try again", key=f"resume:{judge.id}"):
                connections.resume(judge)
                text.done(f"{judge.name} will try again.")

judge_editor.show()

if any(judge.spec.makes_calls for judge in every):
    text.heading("What next")
    urls.link("runs", "Test it against human labels")
    urls.link("score", "Score a file")
    if not overview.bots():
        urls.link("data", "Send it your bot's traffic", view="Send traffic")

text.heading("All judges")
text.table(
    [
        {
            "Name": judge.name,
            "Provider": PRESETS[judge.spec.provider].title,
            "Model": judge.spec.model,
            "Version": judge.version,
            "Note": states[judge.id].note if judge.id in states else None,
        }
        for judge in sorted(every, key=lambda each: (not each.spec.makes_calls, each.spec.provider == "recorded"))
    ]
)
