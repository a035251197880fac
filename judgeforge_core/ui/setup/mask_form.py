"""Say how a dataset is masked, preview it, and let an admin change it."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset, Mask
from judgeforge_core.domain.text import shorten
from judgeforge_core.services import access
from judgeforge_core.services.setup import mask_setting
from judgeforge_core.ui.common import drafts, text

_CHOICES: dict[Mask, str] = {"off": "Off", "judge": "Before it goes to a model", "store": "Before it is stored"}
_STATES: dict[Mask, str] = {
    "off": "Masking is off: models and webhooks get these items as they are.",
    "judge": "Models and webhooks get these items masked. JudgeForge stores them as they came.",
    "store": "New items are masked before they are stored. Earlier ones are masked whenever they go to a model.",
}
_CAPTIONS = [
    "Judges see everything.",
    "People and code judges still see the real text.",
    "Nobody sees the real values, and they cannot be got back. Earlier items keep their text, but a "
    "personal user or session id is replaced in them too.",
]


def show(dataset: Dataset) -> None:
    text.heading(f"Masking of {dataset.name}")
    if dataset.mask == "off" and dataset.kind == "live" and not dataset.simulated:
        text.alert("warning", f"{_STATES['off']} An admin can switch it on here. The charts then mark that day.")
    else:
        text.say(_STATES[dataset.mask])
    text.say(
        "Masking replaces emails, phone numbers, IBANs, card numbers and secrets by placeholders such as <EMAIL_1>. "
        "Names and addresses in free text are not found. An image cannot be masked, so a judge skips its item."
    )
    patterns = _form(dataset) if access.may("administer") else list(dataset.mask_patterns)
    previewing = st.expander("Preview masking", on_change="rerun")
    if previewing.open:
        with previewing, text.problems():
            _preview(dataset, patterns)


def _form(dataset: Dataset) -> list[str]:
    """Gives the patterns as they are typed."""
    draft = drafts.open_form("masking", dataset.name, stored=(dataset.mask, dataset.mask_patterns))
    drafts.follow_until_touched(draft)
    mask = st.radio(
        "Mask personal data",
        list(_CHOICES),
        format_func=_CHOICES.__getitem__,
        captions=_CAPTIONS,
        **draft.following("mask", dataset.mask),
    )
    typed = st.text_area(
        "Also mask these patterns, one regular expression to a line",
        height=70,
        placeholder=r"CUST-\d{6}",
        **draft.following("patterns", "\n".join(dataset.mask_patterns)),
    )
    patterns = [line for line in typed.splitlines() if line.strip()]
    theirs = f"{_CHOICES[dataset.mask]}, with the patterns: {', '.join(dataset.mask_patterns) or 'none'}"
    if st.button("Save masking") and not drafts.is_overtaken(draft, f"Someone has just set the masking to: {theirs}."):
        with text.problems():
            mask_setting.change(dataset, None if mask == dataset.mask else mask, patterns)
            draft.close()
            text.done("The masking is saved.")
    return patterns


def _preview(dataset: Dataset, patterns: list[str]) -> None:
    if typed := st.text_area("Try a text", height=70, max_chars=20_000, help="It is not stored."):
        text.code(mask_setting.preview_text(typed, patterns))
    found = mask_setting.preview(dataset, patterns)
    if found.looked_at:
        text.say(f"Masking changes {found.changed:,} of the newest {wording.count(found.looked_at, 'item')}.")
    for sample in found.samples:
        with st.container(border=True):
            text.note(f"Item {sample.name}")
            for field, (before, after) in sample.fields.items():
                left, right = st.columns(2)
                with left:
                    text.block(f"{field.capitalize()}, as stored", shorten(before, 2000))
                with right:
                    text.block("Masked", shorten(after, 2000))
