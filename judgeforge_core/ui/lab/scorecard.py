"""A judge's scorecard, with a confusion matrix whose cells open their items."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeforge_core import wording
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis import agreement, scorecards
from judgeforge_core.services.analysis.ratings_table import Column, RatingsTable, Reference
from judgeforge_core.services.analysis.scorecards import Scorecard
from judgeforge_core.services.catalog import explorer, splits
from judgeforge_core.ui.common import charts, items, text, urls

PAGE = 5
MOST_BUTTON_GRADES = 11
MOST_WIDE_CELLS = 6  # in a row, that can hold both a share and a count


def show_judges(ratings: RatingsTable, reference: Reference, columns: Sequence[Column], chooser: DeltaGenerator) -> str:
    """Show one judge's scorecard in full and all side by side. Give the name of that one."""
    cards = sorted(
        (scorecards.scorecard(ratings, column, reference) for column in columns),
        key=_rank,
    )
    with chooser:
        name = (
            urls.pick("Judge", [card.name for card in cards], "judge", resets=["cell", "page"])
            if len(cards) > 1
            else cards[0].name
        )
    card = next(each for each in cards if each.name == name)
    if card.held_out:
        st.info("This judge learnt from the dev labels, so its figures here are those of the test items.")
    show(ratings, card)
    if len(cards) > 1:
        text.heading("Side by side")
        known = [(c, c.headline) for c in cards if c.headline.value is not None and c.headline.interval]
        if known:
            rows = [
                {"name": _title(c), "value": k.value, "low": k.interval[0], "high": k.interval[1]}
                for c, k in known
                if k.interval
            ]
            charts.intervals(rows, "Kappa, with its 95% interval", "Each rater's kappa")
        text.table(
            [
                {
                    "Rater": _title(each),
                    **agreement_cells(each),
                    "Judge errors": each.failed,
                    "Left out": each.basis.left_out.total - each.failed,
                }
                for each in cards
            ]
        )
    if (people := agreement.among_people(ratings)) and people.warning:
        text.alert("warning", people.warning)
    if note := agreement.disputed_note(ratings):
        text.note(note)
    show_test_looks(ratings)
    return name


def _rank(card: Scorecard) -> tuple[bool, bool, float]:
    kappa = card.headline.value
    return (not card.column.is_judge, card.basis.outdated, 2 if kappa is None else -kappa)


def _title(card: Scorecard) -> str:
    remarks = {
        "a person": card.column.kind == "human",
        "earlier version": card.basis.outdated,
        "test items": card.held_out,
    }
    applying = ", ".join(remark for remark, applies in remarks.items() if applies)
    return f"{card.name} ({applying})" if applying else card.name


def agreement_cells(card: Scorecard) -> dict[str, object]:
    """Give the cells of a table's row that say how far a rater agrees, and on how many items."""
    row: dict[str, object] = {}
    if card.labels:
        row |= {
            "Kappa": wording.figure(card.headline.value, card.headline.interval),
            "Accuracy": f"{wording.percent(card.accuracy.value, 1)} ({wording.percents(card.accuracy.interval, 1)})",
        }
    elif card.closeness:
        row |= {
            "Mean difference": wording.figure(card.closeness.mean_absolute.value, card.closeness.mean_absolute.interval)
        }
    if card.position:
        row |= {"Position agreement": wording.percent(card.position.position_agreement.value, 1)}
    return row | {"n": card.n}


def show(ratings: RatingsTable, card: Scorecard) -> None:
    text.lead(card.conclusion)
    if card.n:
        _measured(ratings, card)
    if failed := scorecards.failed_rows(card):
        opened = st.expander(
            f"The {wording.count(len(failed), wording.unit(card.metric, 'item'))} with a judge error",
            key="failed items",
            on_change="rerun",
        )
        if opened.open:
            with opened:
                show_cases(ratings, failed, [card.column], card.reference, "failed_page")


def _measured(ratings: RatingsTable, card: Scorecard) -> None:
    with st.container(horizontal=True, gap="small"):
        for label, (value, detail) in _figures(card).items():
            with st.container(border=True, gap=None, width=156, height="stretch"):
                st.metric(label, value)
                text.note(detail)
    text.how_we_know(wording.basis(replace(card.basis, outdated=False)), text.KAPPA)
    if card.labels:
        left, right = st.columns([3, 2], gap="large") if len(card.labels) <= 3 else (st.container(), st.container())
        with left:
            cell = confusion(card)
        with right:
            st.markdown(
                "**By label**",
                help=f"Precision: of the {wording.unit(card.metric)}s given this label, how many deserved it. "
                "Recall: of those that deserved it, how many got it.",
            )
            qualities = zip(card.labels, card.per_label, strict=True)
            text.table(
                [
                    {"Label": label, "Precision": wording.rate(q.precision), "Recall": wording.rate(q.recall)}
                    for label, q in qualities
                    if q.precision.n or q.recall.n
                ]
            )
        if cell:
            rows = scorecards.cell_rows(ratings, card, *cell)
            text.heading(
                f"{wording.count(len(rows), wording.unit(card.metric, 'item'))} where {card.against} said "
                f"{card.labels[cell[0]]} and {card.name} said {card.labels[cell[1]]}"
            )
            show_cases(ratings, rows, [card.column], card.reference)


def confusion(card: Scorecard, name: str = "cell") -> tuple[int, int] | None:
    """Draw the confusion matrix, and give the cell that is open: the reference's grade, and the rater's."""
    size = len(card.labels)
    sides = plain(f"Rows: {card.against}. Columns: {card.name}.")
    st.markdown(f"**Confusion matrix.** {sides} Select a cell to see its {wording.unit(card.metric, 'item')}s.")
    has_room = size <= MOST_WIDE_CELLS or size > MOST_BUTTON_GRADES
    if note := card.matrix_note(with_count=has_room):
        text.note(note)
    amounts = card.weighted_confusion or card.confusion
    cells = {f"{row}-{column}": (row, column) for row in range(size) for column in range(size)}
    if size > MOST_BUTTON_GRADES:
        filled = {key: amounts[row][column] for key, (row, column) in cells.items() if amounts[row][column]}
        named = {
            key: f"{card.labels[row]} judged as {card.labels[column]}: {card.cell_text(row, column)}"
            for key, (row, column) in cells.items()
            if key in filled
        }
        return cells.get(
            urls.pick_optional(
                "Cell",
                sorted(filled, key=lambda key: -filled[key]),
                name,
                "Choose a cell",
                shown=lambda key: named[key],
            )
            or ""
        )
    styles = []
    with st.container(gap="xsmall"):
        for slot, label in zip(st.columns(size + 1, gap="xsmall")[1:], card.labels, strict=True):
            slot.markdown(plain(label), text_alignment="center")
        for row, counts_in_row in enumerate(card.confusion):
            head, *slots = st.columns(size + 1, gap="xsmall", vertical_alignment="center")
            head.markdown(plain(card.labels[row]), text_alignment="right")
            for column, (slot, n) in enumerate(zip(slots, counts_in_row, strict=True)):
                key = f"{row}-{column}"
                slot.button(
                    card.cell_text(row, column, with_count=has_room),
                    key=f"{name}_{key}",
                    width="stretch",
                    disabled=not n,
                    on_click=urls.put,
                    kwargs={name: key, "page": None},
                )
                # A button has no colour of its own. A cell is as deep as its share of the row.
                depth = round(20 + 150 * amounts[row][column] / sum(amounts[row])) if n else 0
                tint = f"{charts.BLUE if row == column else charts.ORANGE}{depth:02x}"
                outline = "outline: 3px solid currentColor;" if urls.get(name) == key else ""
                styles.append(
                    f".st-key-{name}_{key} button {{ background: {tint}; padding-inline: 0; "
                    f"min-height: {3.6 if size <= 3 else 2.4}rem; {outline} }}"
                )
    st.html(f"<style>{' '.join(styles)}</style>")
    return cells.get(urls.get(name) or "")


def show_cases(
    ratings: RatingsTable, rows: Sequence[int], columns: Sequence[Column], reference: Reference, pager: str = "page"
) -> None:
    """List items with the label, and each judge's verdict side by side."""
    metric: Metric = ratings.metric.spec
    shown = rows[urls.page_of(len(rows), PAGE, pager)]
    stored = explorer.stored_items([ratings.rows[row].item_pk for row in shown])
    scores = explorer.stored_scores([i for row in shown for c in columns for i in c.score_ids.get(row, ())])
    for row in shown:
        with st.container(border=True, gap="xsmall"):
            items.brief(stored[ratings.rows[row].item_pk], pager, whole=metric.scope == "conversation")
            if reference.values[row] is not None:
                notes = " ".join(f"{c.name}: {c.notes[row]}" for c in ratings.labellers if c.notes.get(row))
                text.note(f"Label from {reference.name}: {metric.show(reference.values[row])}. {notes}")
            said = [(column, score_id) for column in columns for score_id in column.score_ids.get(row, ())]
            for start in range(0, len(said), 3):
                for slot, (column, score_id) in zip(
                    st.columns(min(len(said), 3)), said[start : start + 3], strict=False
                ):
                    with slot, st.container(gap="xsmall"):
                        if column.name != scores[score_id].rater:
                            text.note(column.name)
                        items.verdict(metric, scores[score_id], f"{pager}:{column.name}")


def show_test_looks(ratings: RatingsTable) -> None:
    if any(row.split == "test" for row in ratings.rows) or ratings.dataset.kind == "golden":
        taken = splits.looks(ratings.dataset, ratings.metric)
        with st.expander(
            f"Test items looked at {wording.count(len(taken), 'time')}: "
            "each look that shapes a choice makes their figure too good",
            type="compact",
        ):
            st.caption("They stand for new answers only while nothing is chosen by them. Tune on the dev items.")
            text.table(
                [
                    {"When": wording.moment(look.looked_at), "Through": look.door, "What": look.what}
                    for look in taken[:20]
                ]
            )


def _figures(card: Scorecard) -> dict[str, tuple[str, str]]:
    found = {}
    for label, kappa in {
        "Weighted kappa": card.quadratic_kappa,
        "Kappa": card.kappa if card.labels else None,
    }.items():
        if kappa:
            found[label] = (
                wording.figure(kappa.value),
                f"{wording.figures(kappa.interval)}, n={kappa.n:,}",
            )
    shares = {"Accuracy": card.accuracy if card.labels else None}
    if card.closeness:
        shares["Within one grade" if card.labels else "Within a tenth"] = card.closeness.within
    if card.position:
        shares |= {
            "Position agreement": card.position.position_agreement,
            "Picks the first shown": card.position.first_shown_rate,
        }
    for label, share in shares.items():
        if share:
            found[label] = (
                wording.percent(share.value, 1),
                f"{wording.percents(share.interval, 1)}, n={share.n:,}",
            )
    if card.closeness:
        gap = card.closeness.mean_absolute
        found["Mean difference"] = (
            wording.figure(gap.value),
            f"{wording.figures(gap.interval)}, n={gap.n:,}",
        )
    if card.alpha:
        found["Alpha"] = (
            wording.figure(card.alpha.value),
            f"{wording.figures(card.alpha.interval)}, n={card.alpha.n:,}",
        )
    if card.column.is_judge:
        found["Judge errors"] = (f"{card.failed:,}", "left out")
        spend = scorecards.spend(card.column)
        if spend.calls:
            calls = f"{wording.count(spend.calls, 'call')} behind these scores"
            if 0 < spend.unpriced < spend.calls:
                calls += f", {spend.unpriced:,} unpriced"
            found["Cost"] = (wording.money(spend.cost) if spend.unpriced < spend.calls else "unknown", calls)
            found["Latency"] = (f"{(spend.median_latency_ms or 0) / 1000:.2f} s", "median of a call")
    return found
