"""A comparison, or the gate's outcome, as plain text for a log and as Markdown for a pull request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from judgeforge_core import wording
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.text import shorten
from judgeforge_core.services import access, links
from judgeforge_core.services.analysis import validation
from judgeforge_core.services.analysis.gate_checks import Check
from judgeforge_core.services.analysis.releases import changed_answers, head_to_head, judging
from judgeforge_core.services.analysis.releases.changed_answers import ByMetric, Finding, JudgedAnswer, ShownFinding
from judgeforge_core.services.analysis.releases.diff import ReleaseDiff
from judgeforge_core.services.analysis.releases.head_to_head import HeadToHead, JudgedPair
from judgeforge_core.services.analysis.releases.release import JudgedRelease, Release
from judgeforge_core.services.analysis.releases.version_change import VersionChange
from judgeforge_core.services.analysis.sentences import releases as sentences
from judgeforge_core.services.analysis.validation import Validation

QUOTED = 10  # answers with their texts
NAMED = 200  # by their ids; with the quotes, that stays under GitHub's 65,536 characters for a comment
MOST_EXAMPLES = 1000
LENGTH = 200


@dataclass(frozen=True, kw_only=True)
class ChangedAnswer:
    """One answer, with each text cut to a line."""

    item_id: str
    metrics: list[str]
    values: str  # such as "correct: pass → fail"
    input: str
    before: str | None  # the baseline's answer
    after: str | None
    reason: str  # the judge's, or the bot's error


@dataclass(frozen=True, kw_only=True)
class Listing:
    title: str
    count: int
    examples: list[ChangedAnswer]


@dataclass(frozen=True, kw_only=True)
class Report:
    headline: str
    checks: Sequence[Check] = ()
    diff: ReleaseDiff | None = None
    pairwise: Sequence[str] = ()  # what a pairwise judge found, for the Markdown
    listings: Sequence[Listing]
    url: str

    @property
    def failed_first(self) -> list[Check]:
        return sorted(self.checks, key=lambda check: check.passed)


def listing(title: str, findings: Sequence[Finding], b: JudgedRelease, a: JudgedRelease | None = None) -> Listing:
    shown = changed_answers.load(findings[:MOST_EXAMPLES], b, a)
    return Listing(title=title, count=len(findings), examples=list(map(_example, shown)))


def of_diff(diff: ReleaseDiff, broken: ByMetric, fixed: ByMetric) -> Report:
    listings = [
        listing(title, changed_answers.merged(found), diff.b, diff.a)
        for title, found in (("Broken", broken), ("Fixed", fixed))
    ]
    return Report(headline=sentences.headline(diff), diff=diff, listings=listings, url=diff.url)


@access.needs("read")
def export(a: Release, b: Release, diff: ReleaseDiff | None, contest: HeadToHead | None) -> str:
    """Give as Markdown all that is known of two versions: by their scores, by a pairwise judge, or both."""
    access.log("export", "Exported a comparison", f"{a.dataset.name}, {b.dataset.name}")
    if diff:
        report = of_diff(diff, changed_answers.by_metric(diff, "broken"), changed_answers.by_metric(diff, "fixed"))
    else:
        url = links.url("releases", dataset=b.dataset.name, **a.address("a"), **b.address("b"))
        report = Report(headline=f"{b} against {a}", listings=[], url=url)
    return as_markdown(_with_pairs(report, contest) if contest else report)


def as_text(report: Report) -> str:
    lines = [report.headline]
    lines += [f"{'pass' if check.passed else 'FAIL'}  {check.detail}" for check in report.failed_first]
    if report.diff and not report.checks:
        lines += [sentences.of_metric(report.diff, each) for each in report.diff.changes]
        if report.diff.total and report.diff.total.result.n:
            lines.append(sentences.of_total(report.diff, report.diff.total))
        lines += sentences.gaps(report.diff)
    for listed in (each for each in report.listings if each.count):
        lines += ["", f"{listed.title} ({listed.count:,}):"]
        for example in listed.examples[:QUOTED]:
            lines.append(f"  {example.item_id}  {example.values}")
            lines += [f"    {label + ':':<10}{text}" for label, text in _fields(example)]
        if ids := [example.item_id for example in listed.examples[QUOTED:NAMED]]:
            lines.append(f"  Also {', '.join(ids)}{_and_more(listed)}")
    return "\n".join([*lines, "", report.url])


def as_markdown(report: Report) -> str:
    """Users' text is set as code, where it can neither fetch an image nor mention anyone."""
    blocks = [f"### {plain(report.headline)}"]
    if report.diff:
        blocks += [_table(report.diff), *map(plain, _notes(report.diff))]
    if report.pairwise:
        blocks += ["#### By a pairwise judge", *map(plain, report.pairwise)]
    if report.checks:
        marked = (f"- {'pass' if check.passed else '**FAIL**'}: {plain(check.detail)}" for check in report.failed_first)
        blocks.append("\n".join(marked))
    for listed in (each for each in report.listings if each.count):
        lines = []
        for example in listed.examples[:QUOTED]:
            lines.append(f"- {_code(example.item_id)} {plain(example.values)}")
            lines += [f"  - {label}: {_code(text)}" for label, text in _fields(example)]
        if ids := [_code(shorten(example.item_id, 60)) for example in listed.examples[QUOTED:NAMED]]:
            lines.append(f"- Also {', '.join(ids)}{_and_more(listed)}")
        elif listed.count > len(listed.examples):
            lines.append(f"- And {listed.count - len(listed.examples):,} more.")
        blocks += [f"#### {listed.title} ({listed.count:,})", "\n".join(lines)]
    return "\n\n".join([*blocks, f"[Open in JudgeForge](<{report.url}>)"]) + "\n"


def validations(diff: ReleaseDiff) -> list[Validation]:
    """Find how far the judge agrees with labels, on each compared metric."""
    scored = (diff.b.metrics[each.metric.name] for each in diff.changes)
    return [validation.find(each.rater, each.metric, diff.b.release.dataset, each.basis.n) for each in scored]


def _notes(diff: ReleaseDiff) -> list[str]:
    """All that the page says beside its table."""
    notes = [*sentences.doubts(diff), *sentences.gaps(diff)]
    if waiting := judging.unjudged(diff):
        notes.append(sentences.not_judged(waiting))
    checked = validations(diff)
    notes.append(wording.sentences(f"Judged by {diff.judge}.", *(each.sentence for each in checked if each.cards)))
    if unchecked := [each.metric for each in checked if not each.cards]:
        notes.append(sentences.not_validated(diff.judge, unchecked))
    return notes


def _with_pairs(report: Report, contest: HeadToHead) -> Report:
    listings = [
        Listing(
            title=title,
            count=len(item_ids),
            examples=[_pair_example(each, contest) for each in head_to_head.load(contest, item_ids[:QUOTED])],
        )
        for title, item_ids in (("Lost", contest.losses), ("Won", contest.wins))
    ]
    return replace(
        report,
        pairwise=[contest.conclusion, wording.basis(contest.basis), contest.how_far_validated],
        listings=[*report.listings, *listings],
        url=f"{report.url}&{urlencode({'pair_judge': contest.judge, 'pair_metric': contest.metric})}",
    )


def _pair_example(pair: JudgedPair, contest: HeadToHead) -> ChangedAnswer:
    before, after = (None if text is None else shorten(text, LENGTH) for text in (pair.before, pair.after))
    return ChangedAnswer(
        item_id=contest.item_ids[pair.stored.id],
        metrics=[contest.metric],
        values=contest.metric,
        input=shorten(pair.stored.item.question, LENGTH),
        before=before,
        after=after,
        reason=next((shorten(f"With {first} as A: {reason}", LENGTH) for first, reason in pair.reasons), ""),
    )


def _example(found: ShownFinding) -> ChangedAnswer:
    after, before = found.after, found.before
    item = after.stored.item
    reasons = [after.scores[metric.name].explanation for metric in found.metrics if metric.name in after.scores]
    values = (
        f"{metric.name}: " + " → ".join(value_of(side, metric) for side in (before, after) if side)
        for metric in found.metrics
    )
    return ChangedAnswer(
        item_id=after.stored.name,
        metrics=[metric.name for metric in found.metrics],
        values="; ".join(values),
        input=shorten(item.question, LENGTH),
        before=_output(before) if before else None,
        after=_output(after),
        reason=shorten(item.bot_error or next(filter(None, reasons), ""), LENGTH),
    )


def value_of(answer: JudgedAnswer, metric: Metric) -> str:
    score = answer.scores.get(metric.name)
    return metric.show(score.value) if score and score.value is not None else "no answer"


def _output(answer: JudgedAnswer) -> str | None:
    output = answer.stored.item.output
    return None if output is None else shorten(output, LENGTH)


def _fields(example: ChangedAnswer) -> list[tuple[str, str]]:
    fields = {"Question": example.input, "Before": example.before, "Now": example.after, "Why": example.reason}
    return [(label, text) for label, text in fields.items() if text]


def _and_more(listed: Listing) -> str:
    return f", and {listed.count - NAMED:,} more." if listed.count > NAMED else "."


def _table(diff: ReleaseDiff) -> str:
    header = ["Metric", plain(str(diff.a.release)), plain(str(diff.b.release)), "Change (95% interval)", "n", "Verdict"]
    rows = [header, ["---"] * len(header)]
    for each in diff.changes:
        levels = [wording.on_scale(each.metric, level) for level in each.levels or (None, None)]
        moved, n = wording.change(each.metric, each.moved), each.change.result.n
        rows.append([plain(each.metric.name), *levels, moved, f"{n:,}", _verdict(each.change)])
    if diff.total and (result := diff.total.result).n:
        rows.append(["Total", "", "", sentences.total_moved(diff.total), f"{result.n:,}", _verdict(diff.total)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _verdict(change: VersionChange) -> str:
    words = sentences.verdict(change)
    return f"**{words}**" if change.result.verdict == "worse" else words


def _code(text: str) -> str:
    line = " ".join(text.split())
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
