"""How a bot is doing, in words: for the overview and the weekly review."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain.levels import Difference, Level
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import day_name
from judgeforge_core.domain.reports import PRESENT_STATE, SCORED, BotReport, ChangeNote, worst_first
from judgeforge_core.services.analysis import stretches
from judgeforge_core.services.analysis.scorecards import Scorecard
from judgeforge_core.services.catalog import excerpts
from judgeforge_core.services.runs.queue import Backlog

if TYPE_CHECKING:
    from judgeforge_core.services.monitoring.drift_findings import Finding
    from judgeforge_core.services.monitoring.events import Event
    from judgeforge_core.services.monitoring.loud_users import LoudUser
    from judgeforge_core.services.monitoring.overview import MetricState, Overview
    from judgeforge_core.services.monitoring.problems.standings import Standing

_STEPS = {
    "product": "Look into the product: open the examples of {metric} on the Drift page.",
    "judge": "Test {judge} on the golden set again, and pin its model version; do not blame the product for {metric}.",
    "both": "Test {judge} on the golden set again, then look into the product's share of the change in {metric}.",
    "definition": "Do not compare {metric} across the edit. Confirm on the golden set that the edit was a gain.",
    "unknown": "Read the examples of {metric} on the Drift page. The next change gets a cause only if the monitor "
    "has judged enough anchors before it.",
}
START_AN_AUDIT = "No answer of this week has an audit label: label a random sample on the Review page."
CHECK_THE_TRAFFIC = "No answer was scored: check that the bot sends traffic and has a monitor."
READ_THE_BOTS_ERRORS = "Read the errors of the turns on which the bot failed: those have no answer to judge."
READ_THE_INCIDENT = "Read the answers of the incident on the Drift page, and find out what happened in those hours."
READ_THE_LOUD_USERS_ITEMS = "Read the items of the named user or conversation: it may be a script, or stuck."
HOW_PERIODS_COMPARE = (
    "Like weekdays are compared. The interval allows for how much days differ anyway, for items of one user or "
    "conversation, and for the number of metrics shown. Better or worse means that it excludes no change."
)
CALM_SO_FAR = "Nothing stands out in those that were scored."
ALL_SKIPPED = "all skipped"
WORK_ON_THE_PROBLEMS = "Work on the open problems, the largest first, on the Problems page."
HOW_TO_START = "Send your bot's answers, or import a log of them. The review then says each week how the bot is doing."
NO_CLEAR_CHANGE = "No score changed clearly."
NOTHING_TO_DO = "Nothing needs attention."


def overview_headline(state: "Overview") -> str:
    stalled = stretches.describe_stalls(state.stalls)
    if not state.scored:
        return wording.sentences(_only_archived(state) or f"No {state.unit} was scored in this period.", stalled)
    if moved := moves(state.metrics):
        finding = f"{moved} than in the period before."
    elif any(each.change for each in state.metrics):
        finding = "" if state.events else NO_CLEAR_CHANGE
    else:
        finding = f"{state.scored:,} scored, with no period before to compare with."
    return wording.sentences(stalled, finding, stretches.describe(state.switches))


def _only_archived(state: "Overview") -> str:
    if not state.archived:
        return ""
    are = "are" if state.archived[1:] else "is"
    return f"The only scores are on {wording.listed(state.archived)}, which {are} archived and so not shown."


def weakest(state: "Overview") -> str:
    """Give the worst level among those for which it is too early to tell, if there are any."""
    if not (early := state.too_early):
        return ""
    worst, metric = early[0], early[0].series.metric.spec
    level = f"{wording.on_scale(metric, worst.now.value)} ({wording.measure(metric)})"
    size = wording.count(worst.now.n, wording.unit(metric))
    return f"{f'The weakest, {worst.name},' if early[1:] else worst.name} is at {level} on {size}."


def too_early(state: "Overview", period: str) -> str:
    """Say why finding no change means little, if it does, and give the worst level in its place."""
    if not (early := state.too_early):
        return ""
    if any(each.change for each in early):
        why = f"Too few {state.unit}s were scored to compare with the {period} before."
    else:
        why = f"{wording.listed(each.name for each in early)} cannot be compared with the {period} before."
    return wording.sentences(why, weakest(state))


def largest_problem(still_open: Sequence["Standing"]) -> str:
    """The problems come the largest first."""
    name, size = still_open[0].problem.name, still_open[0].size
    if size and size.is_doubted:
        n = wording.count(len(still_open), "problem is", "problems are")
        return f"{n} open, and the model's round that measured them is in doubt."
    if not (size and size.is_firm):
        found = f"'{name}' is open, and its size is not known"
    elif not size.share:
        found = f"'{name}' is open, and was found in no answer ({size.period})"
    else:
        found = f"The largest open problem is '{name}', in {wording.percent(size.share)} of answers ({size.period})"
    shipped = " A fix for it is shipped." if still_open[0].problem.status == "fix shipped" else ""
    more = f" {wording.count(len(still_open) - 1, 'more is', 'more are')} open." if still_open[1:] else ""
    return f"{found}.{shipped}{more}"


def moves(metrics: Sequence["MetricState"]) -> str:
    """Say, for example, 'a and b are worse, and c is better'. Empty when no metric moved beyond chance."""
    ways = {way: [s.name for s in metrics if s.moved == way] for way in ("worse", "better")}
    return ", and ".join(
        f"{wording.listed(names)} {'are' if names[1:] else 'is'} {way}" for way, names in ways.items() if names
    )


def level_with_interval(metric: Metric, level: Level) -> str:
    if not level.interval:
        return ""
    likely = wording.range_on_scale(metric, level.interval)
    return f"Likely {likely} (95% interval, {wording.sample_size(metric, level.n)})."


def against_period_before(metric: Metric, change: Difference | None) -> str:
    return f"Against the period before: {wording.change(metric, change)}. {HOW_PERIODS_COMPARE}" if change else ""


def counted_by_unit(level: Level) -> str:
    if level.units is None:
        return ""
    units = wording.count(level.units, "user or conversation", "users or conversations")
    return f"The interval allows for these coming from {units}."


def loud_user(found: "LoudUser", *, named: bool = True) -> str:
    metric = found.series.metric.spec
    when = f"on {day_name(found.first)}"
    if found.last != found.first:
        when = f"from {day_name(found.first)} to {day_name(found.last)}"
    theirs, others = wording.on_scale(metric, found.level), wording.on_scale(metric, found.others)
    name = f", {excerpts.line(found.user, 60)}," if named else ""
    return (
        f"One {found.kind}{name} had {wording.percent(found.share)} of the scored "
        f"{wording.unit(metric)}s {when}, with {found.series.title} at {theirs} against {others} for the rest. "
        f"That counts as one {found.kind}, not as a change in the bot."
    )


def weekly_lead(bots: Sequence[BotReport]) -> str:
    troubled = [bot for bot in bots if any(bot.concerns)]
    if not bots:
        return "No bot has sent traffic yet."
    if not troubled:
        n = sum(bot.open_problems for bot in bots)
        still_open = f"{wording.count(n, 'problem is', 'problems are')} still open." if n else ""
        early = [bot.name for bot in bots if bot.too_early]
        calm = "" if len(early) == len(bots) else f"Nothing {'else ' if early else ''}got measurably worse."
        named = wording.count(len(early), "bot") if early[1:] else "".join(early)
        return wording.sentences(f"It is too early to tell for {named}." if early else "", calm, still_open)
    if len(bots) == 1:
        return f"{bots[0].name} needs attention."
    return f"{len(troubled)} of {len(bots)} bots {'need' if troubled[1:] else 'needs'} attention."


def weekly_summary(bots: Sequence[BotReport]) -> str:
    """Give the lead, and a line for each bot, the worst first."""
    return "\n".join([weekly_lead(bots), *(f"{bot.name}: {bot.summary}" for bot in worst_first(bots))])


def weekly_headline(
    state: "Overview",
    untracked: Sequence["MetricState"],
    events: Sequence["Event"],
    notes: Sequence[ChangeNote],
    *,
    has_worse_fix: bool,
) -> str:
    """Tell each event once, and only the metrics that track no problem. `notes` are what no metric's level shows."""
    if not state.scored:
        nothing = _only_archived(state) or "No answer was scored, so nothing can be said about quality."
        return wording.sentences(nothing, *(n.what for n in notes))
    if events or notes:
        bad, good = ([event.what for event in events if event.is_bad_news == way] for way in (True, False))
        bad += [note.what for note in notes]
        if not bad and (worse := moves([each for each in untracked if each.moved == "worse"])):
            bad = [f"{worse} than the week before."]
        return " ".join([*bad, *good])
    if not any(each.before.n and each.now.n for each in state.metrics):
        return f"{wording.count(state.scored, state.unit)} scored, with none in the week before to compare with."
    moved = moves(untracked)
    if has_worse_fix:
        return f"{moved} than the week before." if moved else ""
    if moved:
        return f"No new lasting change was detected, though {moved} than the week before."
    other = "other " if len(untracked) < len(state.metrics) else ""
    return f"No {other}change shows in {wording.count(state.scored, f'scored {state.unit}')}."


def operations(state: "Overview") -> dict[str, str]:
    """Label the week's counts. The labels are keys of the report's JSON too."""
    return {
        SCORED: f"{state.scored:,}",
        "Failed verdicts": f"{state.failed:,}",
        "Model calls": f"{state.spend.calls:,}",
        "Spend": wording.cost(state.spend),
    }


def present_state(backlog: Backlog, owed: int) -> dict[str, str]:
    return dict(zip(PRESENT_STATE, (str(backlog), f"{owed:,}"), strict=True))


def give_owed_labels(owed: int) -> str:
    return f"Give the {wording.count(owed, 'audit label')} still owed, on the Review page."


def see_why_items_wait(backlog: Backlog) -> str:
    return f"See on the Queue page why items wait ({backlog})."


def follow_up(findings: list["Finding"]) -> str:
    """Say what to do about changes that share a cause and a judge."""
    metrics = wording.listed(finding.series.title for finding in findings)
    return _STEPS[findings[0].cause].format(metric=metrics, judge=findings[0].series.rater.name)


def retest(judge: str) -> str:
    return f"Test {judge} on the golden set again: its anchors moved."


def improve(card: Scorecard) -> str:
    return f"{card.name} agrees poorly with people on {card.metric.name}: improve it in the Prompt lab."


def look_at_failures(failed: int) -> str:
    return f"Look at the {wording.count(failed, 'judge error')} on the Queue page."


def weekly_agreement(card: Scorecard | None, *, is_unclear: bool) -> str:
    if card is None:
        return "No audit labels for this week."
    kappa = wording.figure(card.headline.value, card.headline.interval)
    same = f", same label on {wording.percent(card.accuracy.value)}" if card.labels else ""
    too_few = " Too few to conclude." if is_unclear else ""
    return f"Kappa {kappa}{same}, n={card.n:,}.{too_few}"


def unequal_samples(tags: Sequence[str]) -> str:
    return (
        f"A larger share of {' and '.join(tags)} is judged than of other traffic, and each score counts once here. "
        "Choose a segment to see its own level."
    )
