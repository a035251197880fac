"""What the scores say of two versions, and how far their judge can be trusted."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis.releases import reports
from judgeforge_core.services.analysis.releases.diff import MetricChange, ReleaseDiff
from judgeforge_core.services.analysis.releases.version_change import VersionChange
from judgeforge_core.services.analysis.sentences import releases as sentences
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.review import spot_checks
from judgeforge_core.ui.common import charts, controls, text, urls

_SHOWN = {"better": (st.success, "thumb_up"), "worse": (st.warning, "thumb_down"), "inconclusive": (st.info, "balance")}
_TOTAL = "Total"


def headline(found: ReleaseDiff) -> None:
    box, icon = _SHOWN[found.verdict]
    box(f"**{plain(sentences.headline(found))}**", icon=f":material/{icon}:")
    for gap in sentences.gaps(found):
        text.say(gap)
    for title, side in (("Before", found.a), ("After", found.b)):
        if errors := sum(side.metrics[each.metric.name].basis.left_out.judge_error for each in found.changes):
            text.note(f"{title}: {wording.count(errors, 'judge error')} left out.")


def evidence(found: ReleaseDiff) -> None:
    rows = [_row(each) for each in found.changes]
    drawn = [(each.metric.name, each.change, wording.change(each.metric, each.moved)) for each in found.changes]
    if found.total and found.total.result.interval:
        result = found.total.result
        moved = sentences.total_moved(found.total)
        rows.append(
            {"Metric": _TOTAL, "Change (95% interval)": moved, "n": result.n, "Verdict": sentences.verdict(found.total)}
        )
        drawn.append((_TOTAL, found.total, moved))
    table, chart = st.columns([2, 1])
    with table:
        text.table(rows)
        for doubt in sentences.doubts(found):
            text.note(doubt)
    if dots := [_dot(*each) for each in drawn if each[1].result.interval]:
        with chart:
            charts.changes(dots)
    with text.how_we_know():
        for each in found.changes:
            text.say(sentences.of_metric(found, each))
            for title, side in (("Before", found.a), ("After", found.b)):
                text.note(f"{title}: {wording.basis(side.metrics[each.metric.name].basis)}")
        if found.total and found.total.result.n:
            text.say(sentences.of_total(found, found.total))
    _validation(found)


def _row(change: MetricChange) -> dict[str, object]:
    before, after = (wording.on_scale(change.metric, level) for level in change.levels or (None, None))
    return {
        "Metric": change.metric.name,
        "Before": before,
        "After": after,
        "Change (95% interval)": wording.change(change.metric, change.moved),
        "n": change.change.result.n,
        "Verdict": sentences.verdict(change.change),
    }


def _dot(name: str, change: VersionChange, moved: str) -> dict[str, object]:
    result = change.result
    low, high = result.interval or (0, 0)
    return {
        "name": name,
        "value": result.difference,
        "low": low,
        "high": high,
        "verdict": result.verdict,
        "change": moved,
    }


def _validation(found: ReleaseDiff) -> None:
    dataset, catalog, unchecked = found.b.release.dataset, Catalog(), []
    for checked in reports.validations(found):
        if not checked.cards:
            unchecked.append(checked.metric)
            continue
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(checked.sentence), help=text.KAPPA, width="content")
            about = {"dataset": checked.cards[0].basis.dataset, "metric": checked.metric, "judge": found.judge}
            urls.link("runs", "See how far it agrees with the labels", run="current", **about)
    if not unchecked:
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        opinion = sentences.not_validated(found.judge, unchecked)
        text.say(f"{opinion} Label some answers to see how far it agrees with you.")
        if in_use := [name for name in unchecked if catalog.find(Metric, name)]:
            metric = in_use[0] if len(in_use) == 1 else st.selectbox("Check it on", in_use, width=200)
            if controls.button(f"Label {spot_checks.AUDIT_SIZE} at random", icon=":material/rate_review:"):
                spot_checks.ensure_audit(dataset, metric, found.b.metrics[metric].rater.id)
                urls.go("review", dataset=dataset.name, metric=metric, lane="audit")
