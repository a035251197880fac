"""A conversation as a chat, with steps that fold."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.messages import Json, Message, Step, as_text, text_of
from judgeforge_core.domain.text import shorten
from judgeforge_core.domain.transcripts import Entry, entries_of_steps
from judgeforge_core.ui.common import contents, text

# A longer chat shows its start and its end, and the rest in folds that are drawn when they are opened.
MOST_AT_ONCE = 70
START, END, IN_A_FOLD = 4, 30, 50
LONG_PROMPT = 300
BOX_HEIGHT = 520
_ICONS = {"user": "person", "assistant": "smart_toy", "system": "settings"}


def is_chat(item: Item) -> bool:
    """Tell whether there is more to an item than a text and its answer."""
    return not isinstance(item.input, str) or bool(item.steps or item.tools or item.bot_error)


def is_long(item: Item) -> bool:
    """Guess whether its chat is higher than a box."""
    said = [*item.history, *entries_of_steps(item.steps or ()), *item.reply]
    return sum(70 + _height_of_text(entry) for entry in said) > BOX_HEIGHT


def show(
    item: Item, key: str, *, with_reply: bool = True, answer_label: str | None = None, formatted: bool = False
) -> None:
    """Show the history, the steps and how the turn ended. `key` tells this chat from others on the page."""
    entries = [*item.history, *entries_of_steps(item.steps or ())]
    with st.container(gap="xsmall"):
        if item.tools:
            offered = f"{wording.count(len(item.tools), 'tool')} offered"
            contents.fold(offered, f"{key}:tools", partial(_tools, item.tools, key), icon=":material/handyman:")
        _entries(entries, key, formatted=formatted)
        if item.steps == [] and item.tools:
            st.caption("No tool was called for this answer.")
        if with_reply:
            _reply(item, f"{key}:reply", answer_label, formatted=formatted)


def passages(item: Item, key: str) -> None:
    """Show the context: a text as it is, and a list numbered in rank order."""
    if not isinstance(item.context, list):
        contents.block("Context", item.context_text, f"{key}:context")
        return
    ranked = item.passages
    with st.container(gap="xsmall"):
        text.note(f"Context: {wording.count(len(ranked), 'passage')}, in rank order")
        _passages(ranked, range(min(len(ranked), END)), key)
        for start in range(END, len(ranked), IN_A_FOLD):
            places = range(start, min(start + IN_A_FOLD, len(ranked)))
            label = f"Passages {start + 1:,} to {places.stop:,}"
            contents.fold(label, f"{key}:passages:{start}", partial(_passages, ranked, places, key))


def _passages(ranked: Sequence[str], places: range, key: str) -> None:
    for place in places:
        with st.container(border=True, gap=None):
            st.caption(f"Passage {place + 1}")
            contents.show([ranked[place]], f"{key}:passage:{place}", scrolls=True)


def _entries(entries: Sequence[Entry], key: str, *, formatted: bool) -> None:
    stretch = partial(_stretch, entries, key=key, formatted=formatted)
    if len(entries) <= MOST_AT_ONCE:
        stretch(range(len(entries)))
        return
    end = len(entries) - END
    stretch(range(START))
    for start in range(START, end, IN_A_FOLD):
        places = range(start, min(start + IN_A_FOLD, end))
        label = f"Messages and steps {start + 1:,} to {places.stop:,} of {len(entries):,}"
        if failed := sum(isinstance(each, Step) and each.has_failed for each in entries[start : places.stop]):
            label += f", with {wording.count(failed, 'failed step')}"
        draw = partial(stretch, places)
        contents.fold(label, f"{key}:from:{start}", draw, icon=":material/unfold_more:")
    stretch(range(end, len(entries)))


def _stretch(entries: Sequence[Entry], places: range, key: str, *, formatted: bool) -> None:
    with st.container(gap="xsmall"):
        for place in places:
            entry, own = entries[place], f"{key}:{place}"
            if isinstance(entry, Step):
                _step(entry, own)
            elif _is_folded(entry):
                with st.expander(f"System prompt, {len(entry.text):,} characters", icon=":material/settings:"):
                    contents.show(entry.parts, own, scrolls=True)
            else:
                _message(entry, own, formatted=formatted)


def _message(message: Message, key: str, label: str | None = None, *, formatted: bool) -> None:
    speaker = message.role.capitalize() + (f" ({message.name})" if message.name else "")
    side = "user" if message.role == "user" else "assistant"
    with st.chat_message(side, avatar=f":material/{_ICONS.get(message.role, 'chat')}:"), st.container(gap=None):
        text.note(label or shorten(speaker, 80))
        contents.show(message.parts, key, formatted=formatted and message.role == "assistant")


def _step(step: Step, key: str) -> None:
    arguments = text_of([contents.without_files(as_text(step.arguments))]) if step.arguments else ""
    label = f"**{plain(shorten(step.name, 60)) or 'tool'}** {plain(shorten(arguments, 50))}"
    if step.has_failed:
        label = f":orange-badge[:material/error: failed] {label}"
    with st.expander(label, icon=":material/build:"), st.container(gap="xsmall"):
        text.note(f"Arguments of {step.name}" + (f", call {step.id}" if step.id else ""))
        contents.show([contents.indented(step.arguments)], f"{key}:arguments", scrolls=True)
        if step.has_failed:
            st.caption("Error")
            _outcome("(no reason was recorded)" if step.error is True else step.error, f"{key}:error")
        if step.result is not None:
            st.caption("Result")
            _outcome(step.result, f"{key}:result")
        elif not step.has_failed:
            st.caption("No result was recorded.")


def _outcome(value: object, key: str) -> None:
    """A text stays as the tool wrote it: reading it as JSON and writing it again could change its numbers."""
    written = contents.without_files(value) if isinstance(value, str) else contents.indented(value)
    contents.show([written], key, scrolls=True)


def _reply(item: Item, key: str, label: str | None, *, formatted: bool) -> None:
    if item.output is not None:
        _message(Message("assistant", (item.output,)), key, label, formatted=formatted)
    elif item.bot_error:
        with st.container(border=True, gap="xsmall"):
            st.markdown(":orange-badge[:material/error: The bot failed, and gave no answer]")
            contents.show([item.bot_error], key, scrolls=True)
    else:
        st.caption("It ends here, with no output.")


def _tools(tools: Sequence[Json], key: str) -> None:
    for place, tool in enumerate(tools):
        declared = next((tool[each] for each in ("function", "toolSpec") if isinstance(tool.get(each), dict)), tool)
        name = declared.get("name") or declared.get("type") or f"Tools, part {place + 1}"
        with st.expander(plain(shorten(as_text(name), 80)), type="compact"):
            contents.data(tool, f"{key}:tool:{place}")


def _is_folded(message: Message) -> bool:
    return message.role == "system" and len(message.text) > LONG_PROMPT


def _height_of_text(entry: Entry) -> int:
    if isinstance(entry, Step) or _is_folded(entry):
        return 0
    images = entry.text.count("[an image]")
    return 24 * (len(entry.text) // 60 + entry.text.count("\n")) + 300 * images
