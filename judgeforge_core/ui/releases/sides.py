"""Pick or upload the two versions. The address holds the choice."""

from typing import Literal

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import NotFoundError
from judgeforge_core.files.tables import EXTENSIONS
from judgeforge_core.services import access
from judgeforge_core.services.analysis.releases import choices
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.runs import runs
from judgeforge_core.ui.common import frame, importing, text, urls

SIDES = {"a": "Before", "b": "After"}
_OF_THE_PAIR = ("page", "judging", "on")  # parameters that mean nothing for other versions


def choose(at_hand: Dataset | None) -> tuple[Release, Release] | None:
    """Draw both sides. None until two versions are chosen and no upload waits for its import."""
    offered = choices.offered()
    chosen = {side: _from_address(side, at_hand) for side in SIDES}
    is_open = not any(urls.get(f"a_{what}") for what in ("set", "run", "where"))
    if is_open and (usual := choices.latest_two(offered, chosen["b"].dataset if chosen["b"] else None)):
        chosen = {"a": usual[0], "b": chosen["b"] or usual[1]}
    files = {}
    has_pair = all(chosen.values()) and chosen["a"] != chosen["b"]
    for slot, (side, title) in zip(st.columns(2, border=True), SIDES.items(), strict=True):
        with slot:
            _pick(side, chosen[side], offered)
            if not access.may("edit"):
                continue
            key = f"version:{side}:{st.session_state.get(f'versions uploaded:{side}', 0)}"
            label = f"Or upload the answers {title.lower()}" if offered else f"{title}: upload its answers"
            with st.expander(label, type="compact") if has_pair else st.container():
                visibility: Literal["collapsed", "visible"] = "collapsed" if has_pair else "visible"
                files[side] = st.file_uploader(label, list(EXTENSIONS), key=key, label_visibility=visibility)
    for side, file in files.items():
        if file:
            text.heading(f"{SIDES[side]}: {file.name}")
            if name := importing.as_new_dataset(file):
                st.session_state[f"versions uploaded:{side}"] = st.session_state.get(f"versions uploaded:{side}", 0) + 1
                put(side, Release(datasets.get(name)))
                urls.put(**dict.fromkeys(_OF_THE_PAIR))
                frame.switch_to(name)
                st.rerun()
            return None
    a, b = chosen.values()
    if not (a and b):
        st.info(
            "Choose or upload two versions' answers to the same questions. A file needs a row for each answer, with "
            "columns such as question and answer."
        )
        urls.link("releases", "No answers yet? Have a model or your bot answer a golden set", view="Try a prompt")
        return None
    if a == b:
        st.info("Before and After are the same. Choose two different versions.")
        return None
    return a, b


def put(side: str, release: Release) -> None:
    urls.put(**dict.fromkeys(f"{side}_{what}" for what in ("set", "where", "run")) | release.address(side))


def _from_address(side: str, at_hand: Dataset | None) -> Release | None:
    name, tag, run = (urls.get(f"{side}_{what}") for what in ("set", "where", "run"))
    try:
        if run:
            if not (run.isascii() and run.isdigit() and len(run) < 20):
                raise NotFoundError(f"There is no run '{run[:40]}'.")
            return Release.of_run(runs.get(int(run)))
        dataset = datasets.get(name) if name else at_hand if tag else None
    except NotFoundError as error:
        text.alert("warning", str(error))
        return None
    return Release(dataset, (tag,) if tag else ()) if dataset else None


def _pick(side: str, chosen: Release | None, offered: list[Dataset]) -> None:
    """A choice is written into the address, so that a default does not move when a newer version arrives."""
    if chosen:
        put(side, chosen)
    names = list(dict.fromkeys(each.name for each in [*offered, *([chosen.dataset] if chosen else [])]))
    if not names:
        return
    with st.container(horizontal=True):
        resets = [f"{side}_where", f"{side}_run", *_OF_THE_PAIR]
        bound = urls.bound(f"{side}_set", chosen and chosen.dataset.name, resets)
        st.selectbox(SIDES[side], names, index=None, placeholder="Choose a dataset", **bound)
        if chosen:
            _pick_part(side, chosen)


def _pick_part(side: str, chosen: Release) -> None:
    dataset = chosen.dataset
    tags = [tag for tags in datasets.segments(dataset).values() for tag in tags]
    earlier = [Release(dataset, run=run) for run in choices.earlier_runs(dataset)]
    parts = {
        _name(each): each for each in [Release(dataset), *earlier, *(Release(dataset, (t,)) for t in tags), chosen]
    }
    if len(parts) == 1:
        return
    key = f"part:{side}"

    def changed() -> None:
        put(side, parts[st.session_state[key]])
        urls.put(**dict.fromkeys(_OF_THE_PAIR))

    st.session_state[key] = _name(chosen)
    st.selectbox(f"Which answers {SIDES[side].lower()}", list(parts), key=key, on_change=changed)


def _name(release: Release) -> str:
    if release.run:
        return f"Run {release.run.id}, {wording.moment(release.run.created_at)}"
    return release.tags[0] if release.tags else "All, as they are now"
