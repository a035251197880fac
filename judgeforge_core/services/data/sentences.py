"""Say what an import did, and what a deletion would take."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from judgeforge_core.wording import count, listed

if TYPE_CHECKING:
    from judgeforge_core.services.data.imports import Imported

NO_RECORDED_VALUE = "The recorded judge gave no value."
_LACKS = {
    "no_model_call": "without a model call",
    "only_tool_calls": "with only tool calls",
    "no_text": "without the question or the answer",
    "unreadable": "that cannot be read",
}


def import_remarks(done: "Imported") -> str:
    said = []
    if done.revised:
        said.append(f"Revised, since the dataset had them with other content: {done.revised:,}.")
    if done.labelled_replaced:
        said.append(f"Labelled answers that were replaced: {done.labelled_replaced:,}.")
        said.append("Their labels count again if they return.")
    if done.without_output:
        said.append(
            f"Rows without an output, which judges skip and the gate counts as the worst: {done.without_output:,}."
        )
    if done.open_conversations:
        said.append(f"A conversation metric can still judge those that are conversations: {done.open_conversations:,}.")
    if done.left_out:
        said.append(f"Rows without an input, which were left out: {done.left_out:,}.")
    if done.traces_left_out:
        said.append(traces_left_out(done.traces_left_out))
    if done.reread:
        said.append(f"Known items that are now read more fully, and keep their labels: {done.reread:,}.")
        said.append("Score them again.")
    if done.failed:
        said.append(f"{done.failed:,} judge ratings have no usable value and count as failures.")
    if done.labels_kept:
        said.append(f"Earlier labels that still count, though their cell is empty now: {done.labels_kept:,}.")
    if notice := protection(done.dataset, done.keep_days, is_stored_masked=done.stored_masked):
        said.append(notice)
    if done.past_keep_days:
        said.append(f"Those that are older now, and lose it once scored or after a day: {done.past_keep_days:,}.")
    if done.outdated:
        said.append(f"Ratings left out, since they are of an earlier answer, conversation or scale: {done.outdated:,}.")
    if done.outdated_unless_new:
        said.append(
            f"Of those, {done.outdated_unless_new:,} only repeat what was said before the conversation changed. If "
            "they are new, give them a rated_at, or import them in a sheet with all the turns."
        )
    if done.of_earlier_turns:
        said.append(
            "Labels that name an earlier turn and have no rated_at, and so count for the whole conversation as it is "
            f"now: {done.of_earlier_turns:,}."
        )
    return " ".join(said)


def protection(dataset: str, keep_days: int | None, *, is_stored_masked: bool = False) -> str:
    said = []
    if is_stored_masked:
        said.append(f"'{dataset}' stores personal data only as placeholders.")
    if keep_days:
        said.append(f"Items in '{dataset}' lose their text when they are {count(keep_days, 'day')} old.")
    return " ".join(said)


def left_behind(lost: list[str], dataset: str, name: str) -> str:
    return f"In '{name}', this file is without the {' and '.join(lost)} of '{dataset}'."


def too_old_for_name(dataset: str, keep_days: int, rows: int) -> str:
    return (
        f"{protection(dataset, keep_days)} That setting has stayed from the deleted dataset of this name. "
        f"The file has {count(rows, 'older row')}, so nothing was imported. Choose another name."
    )


def traces_left_out(lacks: Mapping[str, int]) -> str:
    parts = [f"{lacks[lack]:,} {words}" for lack, words in _LACKS.items() if lacks.get(lack)]
    return f"Traces that made no item: {', '.join(parts)}." if parts else ""


def preview_remark(unseen: str | None, *, has_output: bool, as_a_whole: bool) -> str:
    if unseen:
        return f"Judges skip this item, since it holds {unseen}."
    if as_a_whole:
        return "This conversation has no output, so only a conversation metric can judge it."
    return "" if has_output else "This item has no output, so judges skip it."


def copies(n: int, datasets: Iterable[str]) -> str:
    if not n:
        return ""
    names = [f"'{name}'" for name in datasets]
    return f"{count(n, 'copy', 'copies')} in {listed(names)}"


def item_extent(item: str, its_copies: str) -> str:
    what = f"the item '{item}'"
    return f"{what}, and {its_copies}" if its_copies else what


def dataset_extent(dataset: str, size: int, its_copies: str, *, with_copies: bool) -> str:
    what = f"'{dataset}' with {count(size, 'item')}"
    if not its_copies:
        return what
    return f"{what}, and {its_copies}" if with_copies else f"{what} (not {its_copies})"


MONITORS_GO = "Its monitors go with it."
PROTECTION_STAYS = "Its masking and expiry will hold for what is next sent or imported under this name."


def anchors_lost(bots: list[str]) -> str:
    return f"It holds the anchors of {listed(bots)}, where a change will then have no cause." if bots else ""


def user_extent(places: dict[str, int], traces: int, examples: int) -> str:
    """Such as "4 items (3 in 'live', 1 in 'golden') and the spans of 2 traces"."""
    parts = [count(sum(places.values()), "item")]
    if places:
        parts[0] += f" ({', '.join(f'{n:,} in {name!r}' for name, n in places.items())})"
    if traces:
        parts.append(f"the spans of {count(traces, 'trace')}")
    if examples:
        parts.append(count(examples, "few-shot anchor"))
    return " and ".join(parts)


def user_count(items: int, dataset: str | None) -> str:
    return f"{count(items, 'item')} in {dataset or 'all datasets'}"
