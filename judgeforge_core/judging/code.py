"""Judges that need no model: they compare the output's words with the reference's, or check a rule."""

from collections import Counter

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import CODE_PROVIDERS, RULE_FIELDS, WORD_PROVIDERS, Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.regexes import compiled
from judgeforge_core.domain.text import shorten
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.judging import patterns, tool_calls
from judgeforge_core.judging.findings import Finding
from judgeforge_core.judging.tokens import COMPARISONS, Token, tokens

_ARTICLES = {"a", "an", "the"}


def can_judge(judge: Judge, metric: Metric) -> bool:
    """Whether the judge can give new scores on this metric at all."""
    if judge.provider in CODE_PROVIDERS:
        return metric.type in ("boolean", "numeric") and (metric.requires_reference or judge.provider in RULE_FIELDS)
    return judge.makes_calls


def check_rule(judge: Judge) -> None:
    """Raise `InputError` if the judge's pattern or schema cannot be used."""
    if judge.provider == "pattern":
        compiled(judge.pattern)
    elif judge.json_schema is not None:
        from judgeforge_core.judging import json_schemas

        json_schemas.validator_of(judge.json_schema)


def judge_by_code(judge: Judge, item: Item, metric: Metric) -> Verdict:
    """Give the metric's good value for a pass, whichever way the metric points."""
    if judge.provider in RULE_FIELDS and not can_judge(judge, metric):
        return Verdict.skipped("A code judge takes only boolean and numeric metrics.")
    if judge.provider not in CODE_PROVIDERS or not can_judge(judge, metric):
        return Verdict.skipped("A code judge takes only boolean and numeric metrics that require a reference.")
    if reason := metric.skip_reason(item):
        return Verdict.skipped(reason)
    try:
        found = _find(judge, item, metric)
    except TimeoutError:
        return Verdict.failed(
            "timeout", f"The check took over {patterns.SECONDS:g} s. Look for a repeat within a repeat, such as (a+)+."
        )
    if isinstance(found, Verdict):
        return found
    if metric.type == "boolean":
        return Verdict("ok", found.passed == metric.higher_is_better, found.reason)
    height = found.share if metric.higher_is_better else 1 - found.share
    return Verdict("ok", min(metric.min + height * (metric.max - metric.min), metric.max), found.reason)


def _find(judge: Judge, item: Item, metric: Metric) -> Finding | Verdict:
    """A verdict here is a skip or a judge error."""
    if judge.provider in WORD_PROVIDERS:
        return _compare_words(judge, item)
    if judge.provider == "expected-tools":
        return tool_calls.check(judge, item, metric)
    if judge.provider == "pattern":
        return patterns.check(judge, item, metric)
    from judgeforge_core.judging import json_schemas  # slow to import

    return json_schemas.check(judge, item)


def _compare_words(judge: Judge, item: Item) -> Finding | Verdict:
    """Find the best match among the reference's alternatives, which ` | ` separates."""
    output = tokens(item.output or "")
    references = [text for text in (item.reference or "").split(" | ") if text.strip()]
    if not references:
        return Verdict.skipped("The reference holds no answer.")
    shares = [_match(judge, output, tokens(text)) for text in references]
    share = max(shares)
    closest = shorten(references[shares.index(share)], 80)
    if judge.provider == "token-overlap":
        passed = share >= judge.threshold - 1e-9
        reason = f"The token overlap (F1) with the reference '{closest}' is {share:.2f}."
    else:
        passed = share == 1
        verbs = ("does not equal", "equals") if judge.provider == "exact-match" else ("lacks", "contains")
        reason = f"The output {verbs[passed]} the reference '{closest}'."
    return Finding(passed=passed, share=share, reason=reason)


def _match(judge: Judge, output: list[Token], reference: list[Token]) -> float:
    """How well the two match, from 0 to 1."""
    # A reference such as "A" is nothing but an article, so articles count when it is compared.
    ignored = set() if all(token.text in _ARTICLES for token in reference) else _ARTICLES
    # $40 is not €40, yet either is 40.
    with_units = _numbers_with_unit(output) & _numbers_with_unit(reference)
    said, wanted = _words(output, ignored, with_units), _words(reference, ignored, with_units)
    if judge.provider == "exact-match":
        return float(said == wanted)
    if judge.provider == "contains":
        return float(f" {' '.join(wanted)} " in f" {' '.join(said)} ")
    shared = Counter(_bound_to_comparisons(said)) & Counter(_bound_to_comparisons(wanted))
    return 2 * shared.total() / (len(said) + len(wanted) or 1)


def _words(side: list[Token], ignored: set[str], with_units: set[str]) -> list[str]:
    kept = (token for token in side if token.text not in ignored)
    return [token.text + token.unit if token.text in with_units else token.text for token in kept]


def _numbers_with_unit(side: list[Token]) -> set[str]:
    return {token.text for token in side if token.unit}


def _bound_to_comparisons(words: list[str]) -> list[str]:
    """Mark the two sides of a comparison with its sign, or x < 3 would share most of its words with x > 3."""
    bound = list(words)
    for place, word in enumerate(words):
        if word in COMPARISONS:
            if place > 0:
                bound[place - 1] += word
            if place + 1 < len(words):
                bound[place + 1] = word + bound[place + 1]
    return bound
