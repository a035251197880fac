"""The level of monitored traffic, whose parts and days may have been sampled at different rates."""

from collections.abc import Sequence

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.periods import ALWAYS
from judgeforge_core.services.analysis.gate_checks import Sampled
from judgeforge_core.services.analysis.gate_monitors import Watcher
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.store import sampled_days
from judgeforge_core.store.sampled_days import SampledDay

NEARLY_ALL = 0.95


def weigh(series: Series, basis: Basis, watchers: Sequence[Watcher], owed: int) -> Sampled:
    """Let each verdict count for the traffic that it stands for. One outside every filter stands for itself."""
    whole = series.tally(ALWAYS)
    n, total, unseen = float(whole.n), whole.total, 0
    for days in _parts(series, watchers) if basis.left_out.not_judged else []:
        own_n, own_total = _estimate(days)
        n += own_n - sum(day.n for day in days)
        total += own_total - sum(day.total for day in days)
        if not any(day.judged for day in days):
            unseen += sum(day.items for day in days)
    filters = [each.monitor.spec.tags for each in watchers]
    return Sampled(
        mean=total / n if n > 0 else None,
        outside=max(basis.left_out.not_judged - owed - unseen, 0),
        filters=[" and ".join(tags) for tags in filters] if all(filters) and basis.left_out.not_judged else [],
    )


def _parts(series: Series, watchers: Sequence[Watcher]) -> list[list[SampledDay]]:
    """Give each item to the monitor that samples most of its kind. A smaller sample lies within a larger one."""
    ranked = sorted(watchers, key=lambda each: -each.monitor.spec.sample)
    return [
        sampled_days.by_day(
            each.monitor,
            series.key,
            series.metric.spec.scope,
            whole_sessions=bool(each.plan.conversation_metrics),
            leaving_to=[earlier.monitor for earlier in ranked[:place]],
        )
        for place, each in enumerate(ranked)
    ]


def _estimate(days: Sequence[SampledDay]) -> tuple[float, float]:
    """Estimate how many values there would be had all been judged, and their sum.

    Only the present sample is a random draw from a day on which the rate changed, or of which a run judged a part.
    """
    n = total = 0.0
    covered = 0
    for day in days:
        if day.drawn and day.judged < NEARLY_ALL * day.items:
            judged, own_n, own_total = day.drawn, day.drawn_n, day.drawn_total
        else:
            judged, own_n, own_total = day.judged, day.n, day.total
        if judged:
            n += own_n * day.items / judged
            total += own_total * day.items / judged
            covered += day.items
    spread = sum(day.items for day in days) / max(covered, 1)
    return n * spread, total * spread
