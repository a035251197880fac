"""One field for what to judge on: some metrics, or one rubric."""

from collections.abc import Sequence
from typing import Any

import streamlit as st


def options(rubrics: Sequence[str], metrics: Sequence[str]) -> list[str]:
    return [*(f"Rubric: {name}" for name in rubrics), *(f"Metric: {name}" for name in metrics)]


def choose(rubrics: Sequence[str], metrics: Sequence[str], key: str, **widget: Any) -> tuple[str | None, list[str]]:
    """Give the chosen rubric, or the chosen metrics. The session's state holds the choice, as `options` words it.

    The latest pick wins: a rubric takes the place of all else, and a metric that of a rubric.
    """
    of_rubrics = dict(zip(options(rubrics, ()), rubrics, strict=True))
    of_metrics = dict(zip(options((), metrics), metrics, strict=True))
    held = st.session_state.get(key, [])
    kept = held[-1:] if held and held[-1] in of_rubrics else [each for each in held if each in of_metrics]
    if kept != held:
        st.session_state[key] = kept
    chosen = st.multiselect(
        "Judge on",
        [*of_rubrics, *of_metrics],
        key=key,
        placeholder="Some metrics, or a rubric",
        select_all=False,
        **widget,
    )
    rubric = next((of_rubrics[each] for each in chosen if each in of_rubrics), None)
    return rubric, [of_metrics[each] for each in chosen if each in of_metrics]
