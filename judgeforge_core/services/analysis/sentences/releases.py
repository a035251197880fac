"""How two versions of a bot compare, in words. `a` and `b` are their names."""

from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.services.analysis.releases.version_change import VersionChange

if TYPE_CHECKING:
    from judgeforge_core.services.analysis.releases.diff import MetricChange, ReleaseDiff


def verdict(change: VersionChange) -> str:
    """Word a verdict for a table's cell."""
    if not change.result.n:
        return "not measured"
    return "no clear change" if change.result.verdict == "inconclusive" else change.result.verdict


def headline(diff: "ReleaseDiff") -> str:
    """Give the verdict in one sentence, with the metrics that decide it."""
    a, b = _names(diff)
    if diff.verdict == "inconclusive":
        if not diff.is_covered:
            return f"Too little of {a} can be compared with {b} to tell which is better."
        if fallen := [each for each in diff.changes if each.change.is_unconfirmed_collapse]:
            return f"{b} looks worse than {a}, on too few questions to be sure: {wording.listed(map(_levels, fallen))}."
        return f"There is no clear difference between {b} and {a}."
    deciding = [each for each in diff.changes if each.verdict == diff.verdict]
    why = (
        wording.listed(map(_levels, deciding))
        if deciding
        else "its metrics add up to that, though no single one is clear"
    )
    gains = [each.metric.name for each in diff.changes if each.verdict == "better" != diff.verdict]
    despite = f", though it gains on {wording.listed(gains)}" if gains else ""
    return f"{b} is {diff.verdict} than {a}: {why}{despite}."


def of_metric(diff: "ReleaseDiff", found: "MetricChange") -> str:
    """Give one metric's verdict with its evidence."""
    metric, change = found.metric, found.change
    a, b = _names(diff)
    if not change.result.n:
        return f"No shared input has a score on {metric.name} in both."
    inputs = wording.count(change.result.n, "shared input")
    evidence = f"{metric.name} moves by {wording.change(metric, found.moved)} on {inputs}"
    return wording.sentences(_conclusion(a, b, change, evidence), _doubt(diff, change))


def doubts(diff: "ReleaseDiff") -> list[str]:
    """Say, for beneath a table, why a metric whose interval is clear of zero has no clear change."""
    found = ((each.metric.name, _doubt(diff, each.change)) for each in diff.changes)
    return [f"{name} moved, but not clearly. {doubt}" for name, doubt in found if doubt]


def _doubt(diff: "ReleaseDiff", change: VersionChange) -> str | None:
    if not change.is_borderline:
        return None
    if change.result.p_value is not None and change.result.p_value >= change.level:
        return f"Among {len(diff.changes)} metrics, one can move that far by chance."
    return "The answers without a score could undo that."


def not_judged(answers: int) -> str:
    return f"Not judged yet, and left out of this verdict: {wording.count(answers, 'answer')}."


def not_validated(judge: str, metrics: list[str]) -> str:
    return (
        f"This version of {judge} is not yet validated on {wording.listed(metrics)}, so the verdict is only its "
        "opinion."
    )


def total_moved(total: VersionChange) -> str:
    """Word a change that has no metric's scale, in points."""
    low, high = (f"{end * 100:+z.1f}" for end in total.result.interval or (0, 0))
    return f"{(total.result.difference or 0) * 100:+z.1f} points ({low} to {high})"


def gaps(diff: "ReleaseDiff") -> list[str]:
    """Say what the verdict does not cover, and what it counts against a version."""
    a, b = _names(diff)
    found = []
    for scope, pairing in diff.pairings.items():
        if unpaired := pairing.size - pairing.paired:
            what = "answers" if scope == "turn" else "conversations"
            found.append(f"{unpaired:,} of the {pairing.size:,} {what} of {a} have no counterpart in {b}.")
    turns = diff.pairings["turn"].pairs if "turn" in diff.pairings else []
    for version, answers in ((a, [p.before for p in turns]), (b, [p.after for p in turns])):
        if missing := sum(answer.output is None for side in answers for answer in side):
            found.append(f"{version} gave no answer to {wording.count(missing, 'question')}, which counts against it.")
    lost: dict[tuple[int, int], list[str]] = {}
    for each in diff.changes:
        if each.sides.lost:
            lost.setdefault((each.sides.measured, each.sides.lost), []).append(each.metric.name)
    for (measured, count), names in lost.items():
        found.append(
            f"Of the {measured:,} answers scored on {wording.listed(names)} in {a}, {b} has no score on {count:,}."
        )
    for version, side in ((a, diff.a), (b, diff.b)):
        if other := max(side.metrics[each.metric.name].basis.left_out.other_version for each in diff.changes):
            found.append(
                f"{version} has {wording.count(other, 'answer')} scored by another version of the judge or metric."
            )
    if diff.only_in_a:
        found.append(f"{b} was not judged on {wording.listed(diff.only_in_a)}.")
    return found


def of_total(diff: "ReleaseDiff", total: VersionChange) -> str:
    weights = {each.metric.name: diff.b.weights.get(each.metric.name, 0) for each in diff.changes}
    how = "of equal weights"
    if len(set(weights.values())) > 1:
        how = f"weighing {wording.listed(f'{name} {weight:g}' for name, weight in weights.items())}"
    evidence = f"the total, {how}, moves by {total_moved(total)} on {wording.count(total.result.n, 'shared input')}"
    return _conclusion(*_names(diff), total, evidence)


def _names(diff: "ReleaseDiff") -> tuple[str, str]:
    """Beside an earlier run of itself, a dataset's bare name would read as the same version."""
    a, b = diff.a.release, diff.b.release
    first, second = (
        f"{x} (now)" if x.dataset == y.dataset and y.run and not x.run else str(x) for x, y in ((a, b), (b, a))
    )
    return first, second


def _levels(found: "MetricChange") -> str:
    before, after = found.levels or (0, 0)
    move = "rose" if after > before else "fell"
    shown = (wording.on_scale(found.metric, level).replace(".0%", "%") for level in (before, after))
    only = " on these answers" if found.change.only_on_these else ""
    return f"{found.metric.name} {move} from {' to '.join(shown)}{only}"


def head_to_head(a: str, b: str, change: VersionChange, *, failed: int, stale: int) -> str:
    result = change.result
    ties = result.n - result.wins - result.losses
    evidence = f"it wins {result.wins:,}, loses {result.losses:,} and ties {ties:,}, a lead of {total_moved(change)}"
    return wording.sentences(
        _conclusion(a, b, change, evidence, f"; the judge failed on {wording.count(failed, 'pair')}" if failed else ""),
        f"Left out: {wording.count(stale, 'pair')} with newer answers." if stale else None,
    )


def from_units(change: VersionChange) -> str:
    return f" from {_units(change, change.units)}" if change.kinds else ""


def too_few_units(change: VersionChange) -> str:
    where = "from only" if change.fallen == change.units else f"in only {change.fallen:,} of"
    return f"but {where} {_units(change, change.units)}, too few to tell for the bot at large"


def _units(change: VersionChange, count: int, adjective: str = "") -> str:
    one, many = " or ".join(change.kinds), " or ".join(f"{kind}s" for kind in change.kinds)
    return wording.count(count, adjective + one, adjective + many)


def _conclusion(a: str, b: str, change: VersionChange, evidence: str, aside: str = "") -> str:
    result = change.result
    if change.only_on_these:
        return f"Worse on these answers: for {b} against {a}, {evidence}, {too_few_units(change)}{aside}."
    evidence += from_units(change) + aside
    if result.verdict != "inconclusive":
        return f"{b} is {result.verdict} than {a}: {evidence}."
    more = ""
    if change.more_units and result.difference:
        needed = _units(change, change.more_units, "more ") if change.kinds else f"{result.more_needed:,} more inputs"
        more = f" It would take about {needed} to tell."
    return f"Inconclusive: for {b} against {a}, {evidence}.{more}"
