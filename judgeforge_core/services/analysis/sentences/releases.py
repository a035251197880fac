"""How two versions of a bot compare, in words. `a` and `b` are their names."""

from judgeforge_core import wording
from judgeforge_core.domain.levels import Difference
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis.paired_scores import PairedScores
from judgeforge_core.services.analysis.version_change import VersionChange


def by_scores(
    a: str,
    b: str,
    metric: Metric,
    change: VersionChange,
    moved: Difference,
    sides: PairedScores,
    *,
    answers: int,
    unpaired: int,
) -> str:
    """`answers` counts all of A's, and `unpaired` those of them that B has no answer for."""
    inputs = wording.count(change.result.n, "shared input")
    evidence = f"{metric.name} moves by {wording.change(metric, moved)} on {inputs}"
    return wording.sentences(
        _conclusion(a, b, change, evidence),
        f"Of the {sides.measured:,} answers scored in {a}, {b} has no score on {sides.lost:,}." if sides.lost else None,
        f"{unpaired:,} of the {answers:,} answers of {a} have no counterpart." if unpaired else None,
    )


def head_to_head(a: str, b: str, change: VersionChange, *, failed: int, stale: int) -> str:
    result = change.result
    ties = result.n - result.wins - result.losses
    evidence = (
        f"it wins {result.wins:,}, loses {result.losses:,} and ties {ties:,}, a net share of "
        f"{wording.figure(result.difference, result.interval)}"
    )
    return wording.sentences(
        _conclusion(a, b, change, evidence, f"; {wording.count(failed, 'pair')} failed"),
        f"Left out: {wording.count(stale, 'pair')} with newer answers. Pair the answers again." if stale else None,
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
    if change.more_units:
        needed = _units(change, change.more_units, "more ") if change.kinds else f"{result.more_needed:,} more inputs"
        more = f" It would take about {needed} to tell."
    return f"Inconclusive: for {b} against {a}, {evidence}.{more}"
