"""The versions of a bot on one golden set, over time."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services import links
from judgeforge_core.services.analysis.releases import history
from judgeforge_core.services.analysis.releases.history import History, Version
from judgeforge_core.ui.common import charts, text, urls

_COMPARE = "Changes"


def show(dataset: Dataset | None) -> None:
    if not dataset or not history.is_a_set(dataset):
        st.info("A history follows one fixed set of questions. Choose a golden set in the sidebar, or upload one.")
        urls.link("releases", "Upload a version's answers")
        return
    found = History(dataset)
    scorers, versions = found.scorers(), []
    if scorers:
        with st.container(horizontal=True):
            name = urls.pick("Metric", list(scorers), "metric")
            judge = urls.pick("Judge", scorers[name], "judge")
        versions = found.versions(name, judge)
    if not versions:
        text.alert("info", f"No run has judged answers to most of the questions of {dataset.name} yet.")
        urls.link("releases", "Upload two versions, and judge both")
        return
    metric = next(each.spec for each in versions[-1].run.plan.metrics if each.name == name)
    latest = versions[-1]
    text.lead(
        f"{wording.count(len(versions), 'version')} answered the questions of {dataset.name}. The newest, "
        f"{latest.release}, is at {wording.level_with_units(metric, latest.result.level)} on {name}."
    )
    charts.bot_versions(metric, _points(metric, versions))
    rows = [_row(metric, version, latest) for version in versions]
    for row, before, after in zip(rows[1:], versions, versions[1:], strict=False):
        address = links.url("releases", dataset=dataset.name, a_run=before.run.id, b_run=after.run.id, judge=judge)
        row[_COMPARE] = address[address.index("releases?") :]  # relative, so that it holds under any host's name
    link = st.column_config.LinkColumn(display_text="Open")
    st.dataframe(rows[::-1], column_config={_COMPARE: link}, placeholder="", alt="The versions, the latest first")
    text.how_we_know(
        "A question that the bot failed to answer counts as the worst value. Judge errors are left out, and so are "
        "questions that a version was not asked or judged on."
    )


def _judged(version: Version, latest: Version) -> str:
    return "Judged as the newest was" if version.signature == latest.signature else "Another judge version"


def _points(metric: Metric, versions: list[Version]) -> list[dict[str, object]]:
    points, part = [], 0
    for place, version in enumerate(versions):
        if place and version.signature != versions[place - 1].signature:
            part += 1
        level = version.result.level
        low, high = level.interval or (level.value, level.value)
        about = {"version": str(version.release), "judged": _judged(version, versions[-1]), "part": part}
        points.append(about | {"value": level.value, "low": low, "high": high, "level": wording.level(metric, level)})
    return points


def _row(metric: Metric, version: Version, latest: Version) -> dict[str, object]:
    result = version.result
    return {
        "Version": str(version.release) + ("" if version.signature == latest.signature else " · other judge"),
        "First judged": wording.moment(version.since),
        "Level": wording.on_scale(metric, result.level.value),
        "95% interval": wording.range_on_scale(metric, result.level.interval),
        "n": result.level.n,
        "No answer": result.missing,
        "Judge errors": result.judge_errors,
        "Left out": result.left_out,
        _COMPARE: None,
    }
