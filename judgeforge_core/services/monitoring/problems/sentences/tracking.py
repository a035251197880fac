"""A tracked problem's metric, and what tracking costs, in words."""

from collections.abc import Sequence

from judgeforge_core import wording
from judgeforge_core.domain.fixes import Gap
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.problems import Problem

_STRETCHES = {"recent": "of the last four weeks", "before": "from before the fix", "since": "since the fix"}


def explanation(problem: Problem) -> str:
    return f"Whether the answer has the problem '{problem.name}'. {problem.definition}".strip()


def instructions(problem: Problem) -> str:
    definition = f"\nDefinition: {problem.definition}" if problem.definition else ""
    return (
        f"Decide whether the answer has this problem.\nProblem: {problem.name}{definition}\n"
        "Give true if it has this problem. Give false if it does not, whatever else is wrong with it. "
        "The reference, the context and the steps are empty where none were recorded; that is no sign of the problem."
    )


def sample_title(plan: str) -> str:
    return f"A sample of answers: {plan}"


def examples_title(plan: str) -> str:
    return f"The answers that people labelled: {plan}"


def missing(gaps: Sequence[Gap]) -> str:
    """Say which answers "Judge them" would judge, and why."""
    if any(gap.stretch == "imported" for gap in gaps):
        return "Answers were imported since the fix, and no monitor judges imported answers."
    counts = []
    for gap in gaps:
        judged = f"only {wording.count(gap.judged, 'answer')}" if gap.judged else "no answer"
        counts.append(f"{judged} {_STRETCHES[gap.stretch]}")
    return f"Its present judge and definition have scored {' and '.join(counts)}. More would give surer figures."


def running_cost(monitor: Monitor, calls: int, *, is_new: bool) -> str:
    """Say what is spent from now on. `calls` are those for one answer."""
    share = "each new answer" if monitor.sample == 1 else f"{wording.percent(monitor.sample)} of new answers"
    where = f" with {wording.listed(monitor.tags)}" if monitor.tags else ""
    anchors = ", each day's anchors" if monitor.anchors else ""
    who = "a new monitor" if is_new else f"the monitor {monitor.title}"
    return (
        f"From then on, {who} judges {share}{where}{anchors} and the answers that people confirm or rule out, in "
        f"{wording.count(calls, 'call')} each. Its budget is {monitor.daily_calls:,} calls and "
        f"{wording.money(monitor.daily_cost)} a day."
    )
