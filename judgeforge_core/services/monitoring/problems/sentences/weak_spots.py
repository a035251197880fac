"""Weak spots in words."""

from judgeforge_core import wording
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.monitoring.problems.weak_spots import (
    ENOUGH,
    ENOUGH_FAILURES,
    RepeatedQuestion,
    Survey,
    WeakSpot,
)

METHOD = (
    "Questions are grouped by their words alone, and each group is tested against the rest, allowing for the number "
    "of groups. Within a group a user or conversation counts once, and a repeated question counts less. A spot's "
    "rate comes from answers that had no say in choosing it, so it can differ from a count of the items listed. "
    "A spot has soft edges: expect some strays in it, and some like questions outside. Small or mild ones are missed."
)
REPEATS = "These questions come often, apart from their numbers and ids, and fail more than the rest:"
_CHOICES = {
    "monitor": "It is the monitor's judge.",
    "only": "No other judge has scored this metric here.",
    "largest": "Of the judges, it has scored most.",
}


def summary(survey: Survey) -> str:
    metric, unit = survey.metric.name, wording.unit(survey.metric)
    if survey.spots:
        kinds = wording.count(len(survey.spots), "kind of question fails", "kinds of question fail")
        share = wording.percent(sum(len(spot.failing) for spot in survey.spots) / survey.failures)
        holds = "They hold" if survey.spots[1:] else "It holds"
        return f"{kinds} '{metric}' more than the rest. {holds} {share} of the failures."
    searched = wording.count(survey.searched, unit)
    if not survey.searched:
        if survey.days:
            return f"Too little data: this judge gave no value for '{metric}' in these days. Choose a longer period."
        return f"Too little data: no {unit} here has a value for '{metric}' from this judge. Start a run or a monitor."
    if survey.outcome == "too little data":
        if survey.searched < ENOUGH:
            step = "Choose a longer period." if survey.days else f"Score about {ENOUGH - survey.searched:,} more."
            return f"Too little data to tell: {searched} scored. {step}"
        if survey.has_few_failures:
            fail = "fails" if survey.failures == 1 else "fail"
            return (
                f"Too few failures to tell: only {survey.failures} of {searched} {fail} '{metric}', and it takes about "
                f"{ENOUGH_FAILURES} to see a pattern. Read them one by one."
            )
        return f"No kind of question stands out, but one could be missed: {_why_few(survey)} Read some that fail."
    if survey.failures in (0, survey.searched):
        return f"No weak spot: {'all' if survey.failures else 'none'} of the {searched} fail '{metric}'."
    rate = wording.percent(survey.failures / survey.searched)
    return f"No kind of question fails '{metric}' measurably more than the rest: {rate} of {searched} fail."


def headline(spot: WeakSpot) -> str:
    return f"{spot.name}: {wording.percent(spot.rate)} fail, against {wording.percent(spot.rest_rate)}"


def repeat(of: RepeatedQuestion) -> str:
    return f"{of.failures:,} of {of.n:,} fail: {of.question}"


def extent(survey: Survey, spot: WeakSpot) -> str:
    size = wording.count(len(spot.items), wording.unit(survey.metric))
    if survey.is_sample:
        size += f" in the sample, about {spot.estimated_items:,} in all"
    return f"{size}. The rate is likely {wording.percents(spot.interval)} (n={spot.n:,})."


def choices(survey: Survey) -> str:
    """Say which judge was taken, what counts as failing, and what the sample was."""
    sample = f"A random sample of {survey.searched:,} was searched." if survey.is_sample else ""
    return wording.sentences(_CHOICES.get(survey.judge_choice or ""), _failing(survey.metric), sample)


def _why_few(survey: Survey) -> str:
    searched = wording.count(survey.searched, wording.unit(survey.metric))
    if survey.questions < ENOUGH:
        return f"the {searched} cover only {wording.count(survey.questions, 'different question')}."
    if not survey.worth:
        return "the questions have too few words in common to be grouped."
    return f"the {searched} come from only about {wording.count(survey.worth, 'user')}."


def _failing(metric: Metric) -> str:
    if metric.good:
        return f"Anything but {' or '.join(metric.good)} fails."
    if metric.type == "numeric":
        return f"A score of {(metric.min + metric.max) / 2:g} or {'less' if metric.higher_is_better else 'more'} fails."
    return "" if metric.higher_is_better else "A yes fails."
