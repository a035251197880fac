"""What the editors of metrics, rubrics, judges and juries share: versions, archiving, and a test before saving."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeforge_core import wording
from judgeforge_core.domain.authors import by
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.merging import on_top
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.services import access
from judgeforge_core.services.lab import regression
from judgeforge_core.services.runs import monitors, queue
from judgeforge_core.services.setup import definitions
from judgeforge_core.ui.common import drafts, launching, text, urls
from judgeforge_core.ui.common.drafts import Draft
from judgeforge_core.ui.lab import scorecard

NEW = "+"
S = TypeVar("S", bound=Spec)
Editor = Draft[Versioned[S] | None]  # None stands for a new one


def kind_at_hand(*kinds: str) -> str | None:
    """Tell which of a page's editors to show: the one that the address names, else the one with unsaved changes."""
    named = [kind for kind in kinds if urls.get(kind)]
    return next(iter(named or [draft.kind for draft in drafts.unsaved(*kinds)]), None)


def choose(label: str, every: Sequence[Versioned[S]], kind: str, new: str, *, start_new: bool = False) -> Editor[S]:
    """Let the visitor choose what to edit. The draft stays on the version that was opened, whatever others save."""
    known = {each.name: each for each in sorted(every, key=lambda each: each.archived)}

    def shown(option: str) -> str:
        if option == NEW:
            return new
        return f"{option} (archived)" if known[option].archived else option

    if not urls.get(kind) and (unsaved := drafts.unsaved(kind)):
        urls.put(**{kind: unsaved[0].about[0]})
    options = [*known, NEW] if access.may("edit") or not known else list(known)
    name = urls.pick(label, options, kind, default=NEW if start_new else None, shown=shown)
    draft = drafts.open_form(kind, name, stored=known.get(name))
    if draft.opened and draft.stored and draft.opened.spec == draft.stored.spec:
        draft.opened = draft.stored  # archived, restored or renewed, which is no conflict
    return draft


def version_note(draft: Editor[S]) -> str:
    if not access.may("edit"):
        return ""
    return st.text_input("What changed (optional)", max_chars=200, **draft.widget("note")) or ""


def save_buttons(
    draft: Editor[S],
    build: Callable[[], Spec] | None,
    save: Callable[..., definitions.Saved[Any]],
    row: DeltaGenerator | None = None,
) -> None:
    """Draw Save with its neighbours, and any conflict. `build` is None while the form shows an error of its own.

    `save` is called with the definition and `based_on`.
    """
    if not access.may("edit"):
        return
    opened, stored, theirs = draft.opened, draft.stored, None
    with row or st.container(horizontal=True):
        pressed = st.button("Save", type="primary", key=f"save {draft.kind}")
        is_archiving = _archive_button(draft)
        drafts.discard_button(draft)
    if stored:
        _archive_or_ask(draft.kind, stored, pressed=is_archiving)
    outcome = st.container()
    if opened and stored and opened.version != stored.version:
        sentence = f"Version {stored.version} was saved after you opened version {opened.version}."
        theirs = drafts.conflict(draft, sentence, definitions.difference(opened.spec, stored.spec))
    with outcome, text.problems():
        if not (pressed or theirs):
            return
        if not build:
            st.error("Nothing was saved. Mend what is named above.")
        elif opened and theirs:
            _saved(draft, save(on_top(opened.spec, build(), theirs.spec), based_on=theirs.version))
        else:
            _saved(draft, save(build(), based_on=opened.version if opened else 0))


def _saved(draft: Editor[S], result: definitions.Saved[Any]) -> None:
    stored, joined = result.stored, result.joined
    draft.close()
    urls.put(**{draft.kind: stored.name, "name": None})
    if result.change == "unchanged":
        text.done(f"{stored.name} is unchanged.")
    consequence = wording.joined(stored.name, joined.rubric, joined.monitors) if joined else ""
    text.done(f"Saved version {stored.version} of {stored.name}. {consequence}".strip())


def show_affected_monitors(opened: Versioned[Spec] | None) -> None:
    if not access.may("edit"):
        return
    users = monitors.affected_by(opened.id) if opened else []
    lines = [
        f"{each.spec.title} ({'pinned, so it keeps its version' if each.pins else 'from its next item on'})"
        for each in users
    ]
    text.note(
        f"Saving affects these monitors: {'; '.join(lines)}. Nothing is judged again."
        if users
        else "No monitor uses this. Saving starts no calls."
    )


def _archive_button(draft: Editor[S]) -> bool:
    if not (stored := draft.stored):
        return False
    label = "Restore" if stored.archived else "Archive"
    return st.button(label, key=f"{label}:{stored.id}", help="Its scores stay.")


def _archive_or_ask(kind: str, stored: Versioned[Spec], *, pressed: bool) -> None:
    """Archive or restore it, but ask first if that would stop a monitor."""
    anyway, asked = f"archive anyway:{stored.id}", f"archiving stops:{stored.id}"
    if stored.archived:
        if pressed:
            definitions.set_archived(type(stored.spec), stored.name, False)
            urls.put(**{kind: stored.name})
            text.done(f"{stored.name} is in use again.")
        return
    if not (pressed or st.session_state.get(anyway)):
        return
    accepted = [] if pressed else st.session_state.get(asked, [])
    going_on = _runs_going_on(stored)
    if stopped := definitions.archive_unless_it_stops(stored, accepted=accepted):
        st.session_state[asked] = stopped
        monitored = f"{wording.count(len(stopped), 'monitor')} would judge nothing: {'; '.join(stopped)}"
        changed = "" if pressed else " That has changed, so press again."
        text.alert("warning", wording.sentences(f"Without {stored.name}, {monitored}.{changed}", going_on))
        st.button("Archive anyway", key=anyway)
    else:
        urls.put(**{kind: stored.name})
        text.done(wording.sentences(f"{stored.name} is archived.", going_on))


def _runs_going_on(stored: Versioned[Spec]) -> str:
    if not (found := queue.runs_going_on_with(stored.id)):
        return ""
    named = f"{'Runs' if found[1:] else 'Run'} {wording.listed(map(str, found))}"
    return f"{named}, under way, will still finish with it unless you cancel that on the Queue page."


def show_versions(opened: Versioned[Spec] | None) -> None:
    every = definitions.versions(type(opened.spec), opened.name) if opened else []
    if not every:
        return
    with st.expander(f"Versions ({len(every)})"):
        for before, after in list(zip([None, *every], every, strict=False))[::-1][:15]:
            schema = f", scale {after.schema_version}" if isinstance(after.spec, Metric) else ""
            made = plain(wording.moment(after.created_at) + by(after.author))
            label = f" · {plain(after.label)}" if after.label else ""
            st.markdown(f"**Version {after.version}**{schema} · {made}{label}")
            if before:
                text.code(definitions.difference(before.spec, after.spec), "diff")


def regression_offer(opened: Versioned[Spec] | None, draft: Metric | Judge) -> None:
    """Offer to test the edit against the version in use, where there is a golden set for it."""
    if not access.may("edit"):
        return
    benches = regression.benches(opened, draft) if opened else []
    if not benches:
        return
    with st.container(border=True), text.problems():
        st.markdown("**Test this edit before it goes live**")
        named = {f"{b.dataset.name}: {b.metric.name} by {b.judge.name}": b for b in benches}
        experiment = named[st.selectbox("On the dev items of", list(named))]
        key = (
            experiment.dataset.id,
            experiment.metric.version_id,
            experiment.judge.version_id,
            draft.model_dump_json(),
        )
        known, started = st.session_state.get("regression", (None, None))
        if known != key:
            if launching.accept(regression.expected_cost(experiment, draft), "Run old against new", "regression:start"):
                st.session_state["regression"] = (key, regression.start(experiment, draft))
                st.rerun()
        elif launching.follow([started.old, started.new]):
            ratings, compared = regression.outcome(started)
            text.lead(compared.conclusion)
            if compared.broken:
                st.caption("What the edit broke:")
                scorecard.show_cases(ratings, compared.broken, [compared.a, compared.b], ratings.reference())
