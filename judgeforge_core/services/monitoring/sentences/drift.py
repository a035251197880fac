"""A lasting change, its cause and its place, or why none shows, in words."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain.levels import Difference
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period, day_name
from judgeforge_core.services.analysis import stretches
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.runs.queue import Backlog
from judgeforge_core.stats.cause import LEAST_ANCHORS
from judgeforge_core.stats.change_scan import FIRST_DAYS, LASTING_DAYS
from judgeforge_core.stats.changes import Change
from judgeforge_core.stats.segments import Explanation

if TYPE_CHECKING:
    from judgeforge_core.services.monitoring.drift import History
    from judgeforge_core.services.monitoring.drift_findings import Cause, Finding

_CAUSES: dict["Cause", str] = {
    "product": "the product changed",
    "judge": "the judge changed",
    "both": "the product and the judge both changed",
    "definition": "a definition was edited",
    "unknown": "the cause is unknown",
}
_ADVICE: dict["Cause", str] = {
    "product": "Read the answers below to see what went wrong.",
    "judge": "The judge now scores the same answers differently, so test it again before you blame the bot.",
    "both": "Test the judge again, then read the answers below.",
    "definition": "Do not compare the scores across this edit.",
    "unknown": "It may be the bot or the judge. Read the answers below.",
}
_EDITS = {"masking": "masking was switched", "cascade": "the cascade decided differently"}
NO_METADATA = "The items have no metadata to break the change down by."


def what_changed(finding: "Finding") -> str:
    metric, change = finding.series.metric.spec, finding.change
    subject = f"The share of '{change.category}' in {metric.name}" if change.category else finding.series.title
    if finding.within:
        subject = f"In {finding.within.segment} alone, {subject}"
    before, after = _levels(finding)
    verb = "fell" if change.shift < 0 else "rose"
    when = f"in a slow slide since {day_name(finding.start)}" if change.gradual else f"on {day_name(finding.start)}"
    if finding.within and finding.within.end:
        when += f", and recovered after {day_name(finding.within.end)}"
    moved = f"{subject} {verb} from {before} to {after} {when}"
    cause = _CAUSES[finding.cause]
    if finding.cause == "definition" and len({edit.kind for edit in finding.edits}) == 1:
        cause = _EDITS.get(finding.edits[0].kind, cause)
    later = (
        f" That counts later answers too, up to {day_name(finding.periods[1].last)}." if finding.outlasts_week else ""
    )
    if not (fix := _its_fix(finding)):
        return f"{moved}: {cause}.{later}"
    doubt = "" if finding.cause in ("product", "unknown") else f" But {cause} at that time."
    return f"{moved}{fix}.{doubt}{later}"


def _levels(finding: "Finding") -> tuple[str, str]:
    before, after = finding.change.before.value, finding.change.after.value
    metric = finding.series.metric.spec
    if finding.series.problem and metric.type == "boolean" and wording.percent(before) != wording.percent(after):
        return wording.percent(before), wording.percent(after)  # as on the Problems page
    return wording.on_scale(metric, before), wording.on_scale(metric, after)


def _its_fix(finding: "Finding") -> str:
    fall = finding if finding.is_fall_at_fix else finding.with_fix
    if not (fall and fall.own_fix):
        return ""
    fix = "its fix" if fall is finding else f"the fix for {fall.series.title}"
    if fall.own_fix == finding.start:
        return f", when {fix} was shipped"
    order = "after" if fall.own_fix < finding.start else "shortly before"
    return f", {order} {fix} was shipped on {day_name(fall.own_fix)}"


def in_brief(finding: "Finding") -> str:
    metric, change = finding.series.metric.spec, finding.change
    subject = f"the share of '{change.category}' in {metric.name}" if change.category else finding.series.title
    before, after = _levels(finding)
    place = f" in {finding.within.segment}" if finding.within else ""
    return f"{subject} went from {before} to {after}{place}{_its_fix(finding)}"


def afterwards(gain: "Finding") -> str:
    return f"Afterwards, {gain.series.title} stayed at {_levels(gain)[1]}."


def when_detected(event_on: date, sign_on: date) -> str:
    """Say when an event first showed, and when the test whose finding is on view did, if that was later."""
    later = f" More data confirmed it on {day_name(sign_on)}." if sign_on > event_on else ""
    return f"It was detected on {day_name(event_on)}.{later}"


def cause_in_brief(finding: "Finding", switch: str) -> str:
    """Name the release that it came with, and say what to make of its cause."""
    releases = [f"It followed the release '{each.text}' of {day_name(each.day)}." for each in finding.releases]
    edits = [f"{each.text} on {day_name(each.day)}." for each in finding.edits if finding.cause == "definition"]
    advice = "" if finding.is_worse is False and finding.cause in ("product", "unknown") else _ADVICE[finding.cause]
    judge = "The judge did not change." if finding.cause == "product" else ""
    return wording.sentences(*releases, switch, *edits, judge, advice)


def evidence(finding: "Finding") -> str:
    """Say what the anchors did, and what else happened near the change."""
    metric, found = finding.series.metric.spec, finding.attribution
    near = "".join(
        f" On {day_name(m.day)}: {m.text}." for m in finding.near if not m.is_edit or finding.cause != "definition"
    )
    moved = ""
    if found.shift is not None and found.interval and found.anchors >= LEAST_ANCHORS:
        shift = wording.change(metric, Difference(found.shift, found.interval))
        moved = f"The {found.anchors} anchors, which never change, moved by {shift}"
    traffic = wording.shift(metric, finding.change.shift)
    if finding.cause == "definition":
        edits = " ".join(f"{edit.text} on {day_name(edit.day)}." for edit in finding.edits)
        return f"{edits} {moved}.{near}" if moved and finding.anchors_saw_edit else edits + near
    if not moved:
        few = f"Only {found.anchors} of the {LEAST_ANCHORS} anchors needed" if found.anchors else "No anchors"
        return f"{few} were judged on both sides of it, so the product and the judge cannot be told apart.{near}"
    reading = {
        "product": f"which rules out the traffic's {traffic}",
        "judge": f"beyond their repeat noise and in line with the traffic's {traffic}",
        "both": f"beyond their repeat noise, yet not enough to explain the traffic's {traffic}",
        "unknown": f"which neither shows nor rules out the traffic's {traffic}; more anchors or days would tell",
    }
    return f"{moved}, {reading[found.cause]}.{near}"


def headline(history: "History", period: Period) -> str:
    stalled = stretches.describe_stalls(history.stalls)
    events, rises = history.events_in(period), history.rises_in(period)
    waiting = stuck_items(history.stuck) if history.stuck else ""
    stalled = wording.sentences(waiting, stalled)
    if events or rises:
        return wording.sentences(stalled, events[0].what if events else "", rises[0].what if rises else "")
    if history.events or history.rises:
        return wording.sentences(stalled, "Nothing new showed in this period. Other days have findings.")
    leading = [history.watch(stretch.series) for stretch in history.stretches if stretch.leads]
    young = [watch.series.title for watch in leading if not watch.can_tell]
    if not any(watch.can_tell for watch in history.reported):
        calm = f"It is too early to tell: a lasting change takes {FIRST_DAYS + LASTING_DAYS} days with scores."
    elif waiting:
        calm = "No lasting change showed in the scored ones."
    elif stalled:
        calm = "No lasting change showed before that."
    elif young:
        calm = f"No change has shown so far. It is too early to tell for the latest {wording.listed(young)} scores."
    else:
        calm = "No lasting change shows in any metric. Each chart says how large a fall it could show."
    return wording.sentences(stalled, calm, stretches.describe(history.switches[-1:]))


def stuck_items(backlog: Backlog) -> str:
    return f"Items wait for their judge ({backlog}), so the latest traffic is not measured."


def no_change(scored_days: int, *, can_tell: bool) -> str:
    if can_tell:
        return "No lasting change."
    days = wording.count(scored_days, "day")
    return f"Too early to tell: it has scores on {days}, and a change takes {FIRST_DAYS + LASTING_DAYS} to show."


def hidden_judge_change(series: Series, move: Change) -> str:
    before, after = (wording.on_scale(series.metric.spec, side.value) for side in (move.before, move.after))
    return (
        f"The anchors of {series.title} moved from {before} to {after} on "
        f"{day_name(date.fromordinal(move.start))} while the traffic shows no change: "
        f"{series.rater.name} changed, and may be hiding a change in the product."
    )


def stopped_scoring(judge: str, last: date) -> str:
    return f"{judge} has scored nothing after {day_name(last)}, so no later change can show."


def sensitivity(metric: Metric, fall: float | None, quiet_after: date | None) -> str:
    """`fall` is the smallest that could show. `quiet_after` is the last day of traffic that has since stopped."""
    turn = "fall" if metric.goodness(metric.max) else "rise"
    if fall is None:
        return f"There is too little recent traffic or history to show a {turn} of any size: no alarm is not good news."
    size = wording.shift(metric, fall).lstrip("+")
    volume = f"the volume up to {day_name(quiet_after)}" if quiet_after else "the recent volume"
    return f"At {volume}, a lasting {turn} of {size} would show within a week; a smaller one may not."


def where(metric: Metric, found: Sequence[Explanation], keys: Iterable[str]) -> str:
    """Say which segments account for a change. `found` has the best explanation first."""
    if not found:
        return f"No segment stands out: the change is spread alike over {', '.join(keys)}."
    best, parts = found[0], found[0].breakdown
    quality, mix = (wording.shift(metric, part.value) for part in (parts.quality, parts.mix))
    split = f"{quality} within segments, {mix} from the mix"
    if not best.culprits:
        return f"The mix of traffic by {best.key} moved, rather than quality within segments ({split})."
    culprits = [each for each in parts.segments if each.name in best.culprits]
    share = min(max(sum(each.contribution.value for each in culprits) / parts.change, 0), 1)
    moves = ", ".join(f"{best.key}={each.name} {_went(metric, each.before, each.after)}" for each in culprits)
    return f"{moves}, which accounts for {share:.0%} of it (in all, {split})."


def traffic_switched(before: str, after: str) -> str:
    return f"At that time the traffic went from {before} to {after}."


def _went(metric: Metric, before: float | None, after: float | None) -> str:
    if before is None:
        return f"is new, at {wording.on_scale(metric, after)}"
    if after is None:
        return f"was at {wording.on_scale(metric, before)} and is gone"
    return f"went from {wording.on_scale(metric, before)} to {wording.on_scale(metric, after)}"


def worst_in(place: "Finding | None", event_start: date) -> str:
    """`place` is the fall of the segment in which an event lies."""
    if not (place and place.within):
        return ""
    metric, change = place.series.metric.spec, place.change
    before, after = (wording.on_scale(metric, side.value) for side in (change.before, change.after))
    when = "" if place.start == event_start else f" on {day_name(place.start)}"
    return f"It is worst in {place.within.segment}, which went from {before} to {after}{when}."


def with_it(other_metrics: Sequence[str]) -> str:
    """`other_metrics` says how each of them moved in the same event."""
    return f"With it, {wording.listed(other_metrics)}." if other_metrics else ""


def told_under(series: Series, in_brief: str) -> str:
    return f"Part of the event under {series.metric.name} by {series.rater.name}: {in_brief}."


def segment_against_rest(finding: "Finding") -> str:
    """Say how much of the traffic a segment's fall concerns, and how the rest did."""
    if not (within := finding.within):
        return ""
    metric = finding.series.metric.spec
    rest = "" if within.rest is None else f" All other traffic was at {wording.on_scale(metric, within.rest)}."
    state = f"It was over after {day_name(within.end)}." if within.end else "It has not recovered."
    return f"{within.segment} is {within.traffic_share:.0%} of the traffic.{rest} {state}"


def segment_method(finding: "Finding") -> str:
    metric = finding.series.metric.spec
    before, after = (
        f"{wording.on_scale(metric, side.value)} ({wording.range_on_scale(metric, side.interval)}, "
        f"{wording.sample_size(metric, side.n)})"
        for side in (finding.change.before, finding.change.after)
    )
    return (
        f"Before: {before}. After: {after}. Each day, every segment is compared with its own last four weeks, allowing "
        f"for what the other traffic did and for how many segments there are."
    )
