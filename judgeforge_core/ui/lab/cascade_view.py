"""The view of Jury comparison that studies a cascade, and saves it."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.cascades import MAX_DISAGREEMENT
from judgeforge_core.services import access
from judgeforge_core.services.analysis import cascade_study, certifying, jury_members
from judgeforge_core.services.analysis.cascade_study import Study
from judgeforge_core.services.analysis.ratings_table import Column, RatingsTable, Reference
from judgeforge_core.services.analysis.sentences import cascades as sentences
from judgeforge_core.ui.common import drafts, text, urls
from judgeforge_core.ui.lab import jury_saving

TITLE = "Save with a cascade"
_BOUNDS = {sentences.bound(share): share for share in (0.02, 0.03, MAX_DISAGREEMENT, 0.075, 0.1)}


def show(ratings: RatingsTable, members: list[Column], reference: Reference) -> None:
    st.caption(
        "A cascade asks cheap judges first, and the expensive one only where they leave doubt. It needs no labels."
    )
    dearest_first = cascade_study.likely_last_first(members, reference)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        final = urls.pick("The final word has", [column.name for column in dearest_first], "final")
        bound = urls.pick("It may differ on at most", list(_BOUNDS), "bound", default=sentences.bound(MAX_DISAGREEMENT))
    study = cascade_study.study(
        ratings.dataset,
        ratings.metric,
        final,
        [column.name for column in members] if st.query_params.get_all("members") else (),
        max_disagreement=_BOUNDS[bound],
        against=reference.column.name if reference.column else None,
        selection=ratings.selection,
    )
    text.lead(study.conclusion)
    text.say(
        wording.sentences(f"Asked first: {wording.listed(c.name for c in study.cheap)}.", sentences.agreement(study))
    )
    if study.rule and study.saving is None:
        text.note("The saving in money shows once every judge's calls have a known price.")
    with text.how_we_know():
        for line in filter(None, [sentences.evidence(study), *jury_members.notes(study.missing)]):
            text.say(line)
        text.basis(study.basis)
    if access.may("edit"):
        _offer_to_save(study)


def _offer_to_save(study: Study) -> None:
    metric = study.ratings.metric.name
    draft = drafts.open_form("cascade", metric, stored=None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Save as the jury", f"{metric[:80]}-cascade", 100, width=260, **draft.widget("name"))
        pressed = st.button("Save", type="primary")
    what = f"a cascade up to {study.final.name}"
    jury_saving.save(
        draft, name, what, lambda overwrite: certifying.save(study, name, overwrite=overwrite), pressed=pressed
    )
