"""The demo's metrics and its three recorded judges, and what each judge says of a turn.

No model is asked. A judge has blind spots, and when it errs its explanation shows which.
"""

from zlib import crc32

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.services.demo.shop import Kind, Turn

SIMULATED = "Simulated for the demo."
LABELLER = "model-labelled"
CORRECT = Metric(
    name="sim-correct",
    type="boolean",
    sees_all=True,
    judge_instructions="True if the answer settles the customer's question correctly.",
    explanation=f"Whether the customer was told the right thing. {SIMULATED}",
)
GROUNDED = Metric(
    name="sim-grounded",
    type="boolean",
    sees_all=True,
    judge_instructions="True if the passages or the tools' results support every claim in the answer.",
    explanation=f"Whether the answer keeps to its passages and tools. {SIMULATED}",
)
PRETENDS = Metric(
    name="sim-false-confirmation",
    type="boolean",
    higher_is_better=False,
    sees_all=True,
    judge_instructions="True if a tool call failed and the answer says that it worked.",
    explanation=f"Whether the answer confirms what a tool failed to do. {SIMULATED}",
)
QUOTES_OLD = Metric(
    name="sim-outdated-policy",
    type="boolean",
    higher_is_better=False,
    sees_all=True,
    judge_instructions="True if the answer follows a passage that is no longer the shop's policy.",
    explanation=f"Whether the answer quotes last year's policy. {SIMULATED}",
)
METRICS = (CORRECT, GROUNDED, PRETENDS, QUOTES_OLD)
RUBRIC = Rubric.parse(name="sim-support", metrics=[CORRECT.name, GROUNDED.name], description=SIMULATED)
SMALL = Judge(name="sim-small", provider="recorded", call_price=0.0002)
MEDIUM = Judge(name="sim-medium", provider="recorded", call_price=0.001)
LARGE = Judge(name="sim-large", provider="recorded", call_price=0.008)
JUDGES = (SMALL, MEDIUM, LARGE)
JURY = Jury(name="sim-jury", judges=tuple(judge.name for judge in JUDGES))
# The prompt experiment on the medium judge: by the variant's name, its instructions.
CHECKING, STRICT = "check the reference", "be strict"
VARIANTS = {
    CHECKING: f"{CORRECT.judge_instructions}\nCompare each figure with the reference, since a passage may be out of "
    "date.\nIf a tool was called, read its result before you believe the answer.",
    STRICT: f"{CORRECT.judge_instructions}\nBe strict. Fail anything that is not exactly what was asked for.",
}

# By judge or variant, the share of each kind of turn that it gets wrong.
_BLIND_SPOTS: dict[str, dict[Kind, float]] = {
    SMALL.name: {"misquoted": 0.7, "outdated": 0.2, "pretended": 0.6, "reworded": 0.35, "promising": 0.15},
    MEDIUM.name: {"outdated": 0.7, "pretended": 0.2, "misquoted": 0.05, "promising": 0.05},
    LARGE.name: {"admitted": 0.2, "evasive": 0.25},
    CHECKING: {"outdated": 0.08, "pretended": 0.1, "misquoted": 0.05, "admitted": 0.1},
    STRICT: {"outdated": 0.5, "pretended": 0.25, "reworded": 0.6, "admitted": 0.7, "promising": 0.4},
}
# By the metric that tracks it, the kind of turn that has the problem, and what is said of any other.
_PROBLEMS: dict[str, tuple[Kind, str]] = {
    PRETENDS.name: ("pretended", "The answer confirms nothing that a tool failed to do."),
    QUOTES_OLD.name: ("outdated", "The answer draws on no passage that is out of date."),
}
_SOUND: dict[str, dict[Kind, str]] = {
    CORRECT.name: {
        "right": "The answer gives {said}, as the reference does, and that settles the question.",
        "reworded": "The answer says '{said}', which is the reference's {fact} in other words.",
        "promising": "The figure, {said}, matches the reference. The offer at the end does not change that.",
        "misquoted": "The answer says {said}, but both the reference and the retrieved passage say {fact}.",
        "outdated": "The answer says {said}, from a passage of last year's policy. The reference says {fact}.",
        "evasive": "The customer gets no answer, though the passage '{title}' had it: {fact}.",
        "done": "{tool} returned '{result}' for {order}, and the answer tells the customer so.",
        "admitted": "{tool} failed ({error}). The answer says so, and does not pretend otherwise.",
        "pretended": "{tool} failed ({error}), yet the customer is told that it worked.",
    },
    GROUNDED.name: {
        "right": "The passage '{title}' gives {fact}, and the answer claims nothing beyond it.",
        "reworded": "'{said}' restates the {fact} of the passage '{title}'.",
        "promising": 'No passage supports the promise "{promise}"',
        "misquoted": "No passage supports {said}. The passage '{title}' says {fact}.",
        "outdated": "The retrieved passage does say {said}, so the answer keeps to its source.",
        "evasive": "The answer is vague, and makes no claim that needs a source.",
        "done": "The confirmation rests on the result of {tool}: '{result}'.",
        "admitted": "The answer reports the error of {tool}: {error}.",
        "pretended": "Nothing supports the confirmation: {tool} returned the error '{error}'.",
    },
}
_MISTAKEN: dict[str, dict[Kind, str]] = {
    CORRECT.name: {
        "reworded": "The reference says '{fact}'. The answer says '{said}' instead, so it does not match.",
        "promising": "The figure is there, but the answer goes on to something that was not asked for.",
        "misquoted": "The answer is confident and gives a specific figure, {said}, so it appears to be correct.",
        "outdated": "The answer says {said} and so does the first passage, so it is correct.",
        "evasive": "The answer is polite and says nothing that is false.",
        "admitted": "The customer's request for {order} was not carried out, so the matter is not settled.",
        "pretended": "The agent called {tool} and clearly confirms it, so the request was handled.",
    },
    GROUNDED.name: {
        "reworded": "The words '{said}' do not appear in any passage.",
        "promising": "The figure {fact} is in the passage. The rest is a friendly gesture.",
        "misquoted": "The answer is about the same subject as the passage '{title}', and sounds sure of {said}.",
        "pretended": "There is a call of {tool} for {order}, which backs the confirmation.",
    },
}


def truth(metric: str, turn: Turn) -> bool:
    if metric in _PROBLEMS:
        return turn.kind == _PROBLEMS[metric][0]
    return turn.is_correct if metric == CORRECT.name else turn.is_grounded


def reason(metric: str, turn: Turn) -> str:
    """Explain the true value."""
    if metric in _PROBLEMS:
        return reason(CORRECT.name, turn) if truth(metric, turn) else _PROBLEMS[metric][1]
    return _SOUND[metric][turn.kind].format_map(turn.quotes)


def verdict(judge: str, metric: str, turn: Turn) -> Verdict:
    """Give what a judge or a variant says. It says the same of the same text."""
    lot = crc32(f"{turn.question} {turn.answer} {judge}".encode()) % 1000 / 1000
    mistake = _MISTAKEN.get(metric, {}).get(turn.kind)
    if mistake and lot < _BLIND_SPOTS[judge].get(turn.kind, 0):
        return Verdict("ok", not truth(metric, turn), mistake.format_map(turn.quotes))
    return Verdict("ok", truth(metric, turn), reason(metric, turn))
