"""How far a rater agrees with the labels, and how two raters compare, in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.stats.alpha import RELIABLE, Alpha

if TYPE_CHECKING:
    from judgeforge_core.services.analysis.comparison import Compared
    from judgeforge_core.services.analysis.scorecards import Scorecard

_TRUST = ((0.8, "very strong"), (0.6, "strong"), (0.4, "moderate"), (0.2, "weak"))
_SMALL_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")

_WEIGHTED = "Audit labels are weighted by their chance of being drawn."


def scorecard(card: "Scorecard") -> str:
    if not card.n:
        nothing = f"No answer has both a value from {card.name} and one from {card.against}."
        failed = f"It failed on {wording.count(card.failed, 'labelled item')}." if card.failed else None
        return wording.sentences(nothing, failed or wording.left_out(card.basis))
    weighted = _WEIGHTED if card.weighted else None
    return wording.sentences(wording.outdated(card.basis), _agreement(card), _strength(card), weighted)


def _agreement(card: "Scorecard") -> str:
    answers = wording.count(card.n, "pair" if card.position else wording.unit(card.metric))
    if card.held_out:
        answers += " that it did not learn from"
    if not card.labels and card.closeness:
        gap = wording.figure(card.closeness.mean_absolute.value, card.closeness.mean_absolute.interval)
        return f"Differs from {card.against} by {gap} on average over {answers}."
    sentence = f"Agrees with {card.against} on {wording.percent(card.accuracy.value)} of {answers}"
    if card.closeness:
        return f"{sentence}, and is within one grade on {wording.percent(card.closeness.within.value)}."
    if card.metric.type != "boolean":
        return f"{sentence}."
    bad, good = card.per_label if card.metric.higher_is_better else card.per_label[::-1]
    errors = [
        f"{verb} {_one_in(1 - recall, noun, wording.unit(card.metric))}"
        for verb, noun, recall in (
            ("fails", "good", good.recall.value),
            ("passes", "bad", bad.recall.value),
        )
        if recall is not None and recall < 1
    ]
    return f"{sentence}; it wrongly {' and '.join(errors)}." if errors else f"{sentence}."


def _strength(card: "Scorecard") -> str:
    value, interval = card.headline.value, card.headline.interval
    if value is None:
        return f"Kappa is undefined. {card.headline.undefined}" if card.labels else ""
    if interval and interval[1] < 0:
        return "That is worse than guessing. Do the labels and the metric mean opposite things?"
    if card.more_labels or not interval:
        more = -(-max(card.more_labels, 10) // 10) * 10
        return f"That is inconclusive so far: judge and label about {more:,} more."
    word = next((word for floor, word in _TRUST if value >= floor), None)
    if interval[0] <= 0 or not word:
        return "That is little or no better than guessing."
    return f"Beyond chance, that agreement is {word}."


def _one_in(share: float, adjective: str, unit: str) -> str:
    every = round(1 / share)
    if share > 0.4 or abs(1 / every - share) > 0.03:
        return f"{wording.percent(share)} of {adjective} {unit}s"
    return f"one {adjective} {unit} in {_SMALL_NUMBERS[every - 2] if every <= 10 else every}"


def weighted_cells(*, with_count: bool) -> str:
    count = ", with the number labelled in brackets" if with_count else ""
    return f"Each cell is its estimated share of all items{count}."


def comparison(compared: "Compared") -> str:
    if compared.quoted is not compared:
        return f"On the items that neither learnt from: {comparison(compared.quoted)}"
    warnings = [f"The scores of {side.name} are from an earlier version." for side in compared.outdated]
    if compared.held_out and compared.basis.n:
        warnings.append("These are items that it learnt from: measure on the test items before you quote it.")
    return wording.sentences(_difference(compared), _WEIGHTED if compared.weighted else None, *warnings)


def _difference(compared: "Compared") -> str:
    result = compared.accuracy
    if result.difference is None or not result.interval:
        return f"{compared.a.name} and {compared.b.name} have no labelled item in common."
    low, high = (f"{end * 100:+.1f}" for end in result.interval)
    evidence = (
        f"accuracy {result.difference * 100:+.1f} points ({low} to {high}) on {wording.count(result.n, 'item')}, "
        f"with {len(compared.fixed):,} fixed and {len(compared.broken):,} broken"
    )
    if compared.a.failed or compared.b.failed:
        evidence += f" (left out as failed: {len(compared.b.failed):,} against {len(compared.a.failed):,})"
    if result.verdict != "inconclusive":
        return f"'{compared.b.name}' is {result.verdict} than '{compared.a.name}': {evidence}."
    more = f" It would take about {result.more_needed:,} more labels to tell." if result.more_needed else ""
    return f"Inconclusive: '{compared.b.name}' against '{compared.a.name}' gives {evidence}.{more}"


def ceiling(alpha: Alpha, *, weighted: bool) -> str:
    """Say how far people agree with each other."""
    items = wording.count(alpha.n, "item")
    if alpha.value is None:
        return f"Your reviewers share {items}, all with the same label, which cannot tell how far they agree."
    figure = wording.figure(alpha.value, alpha.interval)
    return wording.sentences(
        f"Your reviewers agree with each other at an alpha of {figure} on {items}. That is the ceiling for any judge.",
        _WEIGHTED if weighted else None,
    )


def unreliable_labels(alpha: Alpha) -> str:
    is_sure = alpha.interval is not None and alpha.interval[1] < RELIABLE
    advice = "Sharpen the metric's wording" if is_sure else "Have two people label more of the same items"
    return (
        f"The labels themselves {'are' if is_sure else 'may be'} unreliable: the reviewers' alpha is "
        f"{wording.figure(alpha.value, alpha.interval)} on {wording.count(alpha.n, 'item')}, "
        f"below {RELIABLE}. {advice} before you blame a judge."
    )


def disputed_labels(count: int) -> str:
    if not count:
        return ""
    items = wording.count(count, "item")
    return f"The labels of {items} are from the disputed lane, and left out: those were picked for being hard."


def validation(metric: str, cards: Sequence["Scorecard"]) -> str:
    if not cards:
        return ""
    places = "; ".join(f"on {card.basis.dataset} against {card.against}, {_figure(card)}" for card in cards)
    return f"This version of {cards[0].name} was measured on {metric}: {places}."


def _figure(card: "Scorecard") -> str:
    if not card.labels and card.alpha:
        return f"alpha {wording.figure(card.alpha.value, card.alpha.interval)}, n={card.n:,}"
    return f"kappa {wording.figure(card.headline.value, card.headline.interval)}, n={card.n:,}"
