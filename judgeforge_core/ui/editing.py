"""What the editors of metrics, rubrics, judges and juries share: versions, archiving, and a test before saving."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import definitions, monitors, phrases, regression
from judgeforge_core.ui import launching, scorecard, text, urls

NEW = "+"


def choose(
    label: str, every: Sequence[Versioned[Any]], name: str, new: str, *, start_new: bool = False
) -> Versioned[Any] | None:
    """None stands for a new one. What is edited stays the version that was opened, whatever others save meanwhile."""
    known = {each.name: each for each in sorted(every, key=lambda each: each.archived)}

    def shown(option: str) -> str:
        return new if option == NEW else option + " (archived)" * known[option].archived

    chosen = known.get(urls.pick(label, [*known, NEW], name, default=NEW if start_new else None, shown=shown))
    opened: Versioned[Any] | None = st.session_state.get(f"editing:{name}")
    # The widget's state is dropped when its page is left, and a later visit starts from the version in use.
    if not (chosen and opened and opened.id == chosen.id and f"{key_of(name, opened)}:note" in st.session_state):
        opened = st.session_state[f"editing:{name}"] = chosen
    elif opened.version_id != chosen.version_id:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.alert(
                "warning",
                f"Someone saved version {chosen.version} while you had version {opened.version} open.",
            )
            st.button("Open theirs", on_click=forget, args=(name,))
        text.code(definitions.difference(opened.spec, chosen.spec), "diff")
    return opened


def key_of(kind: str, opened: Versioned[Any] | None) -> str:
    """The prefix of an editor's widget keys."""
    return f"{kind}:{opened.version_id if opened else 'new'}"


def version_note(name: str, opened: Versioned[Any] | None) -> str:
    return st.text_input("What changed (optional)", key=f"{key_of(name, opened)}:note", max_chars=200) or ""


def forget(name: str) -> None:
    st.session_state.pop(f"editing:{name}", None)


def saved(name: str, result: definitions.Saved[Any]) -> None:
    forget(name)
    urls.put(**{name: result.stored.name, "name": None})
    stored = result.stored
    text.done(
        f"{stored.name} is unchanged."
        if result.change == "unchanged"
        else f"Saved version {stored.version} of {stored.name}."
    )


def affected(opened: Versioned[Any] | None) -> None:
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


def archive_button(name: str, opened: Versioned[Any] | None) -> None:
    if opened and st.button(
        "Restore" if opened.archived else "Archive", key=f"archive:{name}", help="Its scores stay."
    ):
        definitions.set_archived(type(opened.spec), opened.name, not opened.archived)
        forget(name)
        text.done(f"{opened.name} is {'in use again' if opened.archived else 'archived'}.")


def versions(opened: Versioned[Any] | None) -> None:
    every = definitions.versions(type(opened.spec), opened.name) if opened else []
    if not every:
        return
    with st.expander(f"Versions ({len(every)})"):
        for before, after in list(zip([None, *every], every, strict=False))[::-1][:15]:
            schema = f", schema {after.schema_version}" * isinstance(after.spec, Metric)
            st.markdown(
                f"**Version {after.version}**{schema} · {phrases.moment(after.created_at)} {plain(after.label)}"
            )
            if before:
                text.code(definitions.difference(before.spec, after.spec), "diff")


def regression_offer(opened: Versioned[Any] | None, draft: Metric | Judge) -> None:
    """Where there is a golden set for it: the version in use against the edit, before that goes live."""
    benches = regression.benches(opened, draft) if opened else []
    if not benches:
        return
    with st.container(border=True), text.problems():
        st.markdown("**Test this edit before it goes live**")
        named = {f"{b.dataset.name}: {b.metric.name} by {b.judge.name}": b for b in benches}
        bench = named[st.selectbox("On the dev items of", list(named))]
        key = (bench.dataset.id, bench.metric.version_id, bench.judge.version_id, draft.model_dump_json())
        known, started = st.session_state.get("regression", (None, None))
        if known != key:
            if launching.accept(regression.estimate(bench, draft), "Run old against new", "regression:start"):
                st.session_state["regression"] = (key, regression.start(bench, draft))
                st.rerun()
        elif launching.follow([started.old, started.new]):
            grid, compared = regression.outcome(started)
            text.lead(compared.conclusion)
            if compared.broken:
                st.caption("What the edit broke:")
                scorecard.cases(grid, compared.broken, [compared.a, compared.b], grid.reference())
