"""What a cascade promises, why it has no certificate, and how it is doing, in words."""

from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain.runs import Plan
from judgeforge_core.services.catalog.certificates import Standing
from judgeforge_core.stats.certificate_watch import CHECK_SHARE, check_share
from judgeforge_core.stats.intervals import Share, wilson

if TYPE_CHECKING:
    from judgeforge_core.services.analysis.cascade_states import Practice
    from judgeforge_core.services.analysis.cascade_study import Study

FAR_MORE = 0.15  # of all answers


def conclusion(study: "Study") -> str:
    if not study.rule:
        return f"No certificate, so {study.final.name} would be asked about every answer. {not_yet(study)}"
    return wording.sentences(f"Certified. {promise(study)}", _more_items(study))


def promise(study: "Study") -> str:
    assert study.rule
    asks = f"It asks {study.final.name} about {wording.percent(study.escalated.value)} of answers"
    differs = f"differs from it on at most {bound(study.rule.bound)}"
    if study.saving is None:
        return f"{asks}, and {differs}."
    money = "saves" if study.saving > 0 else "saves nothing: it costs more, by"
    return f"{asks}, {differs}, and {money} {wording.percent(abs(study.saving))}."


def not_yet(study: "Study") -> str:
    """Say why a study gives no certificate, or none worth having."""
    if study.shortfall:
        return _more_items(study)
    if study.rule:
        asked = wording.percent(study.escalated.value)
        return f"A certificate would not pay: {study.final.name} would still be asked about {asked} of answers."
    n, last = wording.count(study.basis.n, "answer"), study.final.name
    if study.is_one_sided:
        return f"{last} gave all {n} the same verdict, so there is nothing to learn from."
    return (
        f"On {n}, the cheaper judges cannot be shown to stay within {bound(study.max_disagreement)} of {last}. "
        "Try another cheap judge, or allow more."
    )


def _more_items(study: "Study") -> str:
    if not study.shortfall:
        return ""
    more, then = wording.count(study.shortfall.items, "more answer"), study.shortfall.escalated
    if then is None:
        return f"It needs at least {more} that all its judges have scored."
    return f"With about {more} scored by all its judges, it would ask about {wording.percent(then)}."


def agreement(study: "Study") -> str:
    """Compare the cascade and its last judge with the labels."""
    if not study.cards:
        return ""
    own, last = (card.headline for card in study.cards)
    if own.value is None or last.value is None:
        return ""
    return (
        f"Against {study.cards[0].against}, its kappa is {wording.figure(own.value, own.interval)}, and that of "
        f"{study.final.name} alone {wording.figure(last.value, last.interval)}, on {wording.count(own.n, 'item')}."
    )


def evidence(study: "Study") -> str:
    if not study.rule:
        return ""
    shift = None
    if study.shift is not None:
        moved = wording.shift(study.ratings.metric.spec, study.shift)
        shift = f"Its level differs from that of {study.final.name} alone by {moved}."
    tightened = None
    if study.rule.bound < study.max_disagreement:
        tightened = f"The bound is tighter than asked for, since {study.final.name} nearly always says the same."
    return wording.sentences(
        f"On {wording.count(study.basis.n, 'answer')} that neither trained nor certified it, it escalated "
        f"{_share(study.escalated)} and differed on {_share(study.disagreement)}.",
        shift,
        tightened,
    )


def _share(share: Share) -> str:
    return f"{wording.percent(share.value, 1)} ({wording.percents(share.interval, 1)})"


def bound(share: float) -> str:
    return wording.percent(share, 1).replace(".0%", "%")


def too_few_shared(n: int, last: str) -> str:
    return f"It has scored only {wording.count(n, 'item')} of those that {last} has."


def too_dear(last: str) -> str:
    return f"It costs too much beside {last} to be asked first."


def in_force(plan: Plan, standing: Standing, practice: "Practice") -> str:
    """Say what a certificate promises, and what has come of it here."""
    assert plan.last_judge and standing.in_force and standing.rule
    last, entry = plan.last_judge.name, standing.in_force
    promised = entry.note
    if practice.sharing:
        promised = (
            f"It differs from {last} on at most {bound(standing.rule.bound)}. Alone it would ask about "
            f"{wording.percent(entry.escalated)} of answers, but it shares a call with "
            f"{wording.listed(practice.sharing)}, and all escalate together."
        )
    closely = paused = None
    if (share := check_share(practice.use.suspicion)) > CHECK_SHARE:
        why = "it was learnt elsewhere" if standing.is_borrowed else "disagreements have gathered"
        closely = f"For now {wording.percent(share)} are checked, since {why}."
    if practice.paused:
        paused = f"While {wording.listed(practice.paused)} cannot work, {last} is asked about every answer."
    given = f"{standing.metric.name}: certified on {practice.learnt_on}, {wording.moment(entry.created_at)}."
    if not practice.use.decided:
        return wording.sentences(given, promised, closely, paused)
    doubts = None
    is_explained = practice.sharing or closely or paused
    if not is_explained and _escalates_far_more(practice.use.escalated, practice.use.decided, entry.escalated):
        doubts = "These answers are unlike those that it learnt from, so it doubts more. Certify it again on them."
    then = f"As certified: {promised[:1].lower()}{promised[1:]}"
    return wording.sentences(given, _so_far(last, practice), doubts, closely, paused, then)


def _escalates_far_more(escalated: int, decided: int, promised: float | None) -> bool:
    interval = wilson(escalated, decided)
    return bool(interval and promised is not None and interval[0] > promised + CHECK_SHARE + FAR_MORE)


def _so_far(last: str, practice: "Practice") -> str:
    use = practice.use
    money = None
    if practice.saving is not None:
        share = wording.percent(abs(practice.saving))
        money = f"That has saved {share}." if practice.saving > 0 else f"That has cost {share} more than {last} alone."
    return wording.sentences(
        f"Here it has asked {last} about {use.escalated:,} of {wording.count(use.decided, 'answer')}, and "
        f"differed on {use.differed:,} of {wording.count(use.checked, 'random check')}.",
        money,
    )


def without_certificate(plan: Plan, standing: Standing) -> str:
    assert plan.last_judge
    last, name = plan.last_judge.name, standing.metric.name
    why = "It has no certificate yet."
    if withdrawal := standing.withdrawal:
        why = f"Its certificate was withdrawn on {wording.moment(withdrawal.created_at)}. {withdrawal.note}"
    elif standing.lapsed:
        why = "Its certificate lapsed when the cascade, one of its judges or the metric was edited."
    refusal = standing.own[-1].note if standing.own and standing.own[-1].state == "refused" else None
    return wording.sentences(f"{name}: {last} is asked about every answer.", why, refusal)
