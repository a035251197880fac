import streamlit as st

from judgeforge_core import wording
from judgeforge_core.services import access
from judgeforge_core.services.setup import lab_file
from judgeforge_core.ui.common import controls, frame, text, urls
from judgeforge_core.ui.setup import editing, metric_editor, rubric_editor

frame.open_page(
    "Metrics",
    "A metric is one question that is asked of every answer or conversation. A rubric weighs metrics into a total.",
)
view = urls.view(
    ["Metrics", "Rubrics", "lab.yaml"],
    default="Rubrics" if editing.kind_at_hand("rubric", "metric") == "rubric" else None,
)

if not access.may("edit"):
    controls.say_who_may("change metrics and rubrics, and download or apply a lab.yaml")
if view == "Metrics":
    metric_editor.show()

elif view == "Rubrics":
    rubric_editor.show()

elif access.may("edit"):
    st.markdown("Keep the whole set-up in version control, and apply it here or with `judgeforge apply lab.yaml`.")
    controls.download("Download the present set-up", lab_file.as_yaml, "lab.yaml")
    file = st.file_uploader("A lab.yaml to apply", ["yaml", "yml"], max_upload_size=5)
    overwrite = bool(file) and st.checkbox("Overwrite later edits", help="Also undoes prompts that were promoted.")
    if file and st.button("Apply", type="primary"):
        with text.problems():
            applied = lab_file.apply_file(file.getvalue(), overwrite=overwrite)
            st.success("Applied.")
            for each in applied:
                if each.note:
                    text.alert("info", f"The {each.kind} '{each.name}': {each.note}")
                if each.joined:
                    text.alert("info", wording.joined(each.name, each.joined.rubric, each.joined.monitors))
            text.table([{"Kind": each.kind, "Name": each.name, "Change": each.change} for each in applied])
