"""Judges that need no model: they compare the words of the output with those of the reference."""

import re
import unicodedata
from collections import Counter

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import CODE_PROVIDERS, Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.text import shorten
from judgeforge_core.domain.verdicts import Verdict

_ARTICLES = {"a", "an", "the"}
_INNER_MARKS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))|(?<=\b[^\W\d])\.(?=[^\W\d]\b)")  # 1,000 and U.S.A.
_UNSPACED = (("\u0e00", "\u0e7f"), ("\u3040", "\u30ff"), ("\u3400", "\u9fff"))


def can_judge(judge: Judge, metric: Metric) -> bool:
    """Whether the judge can give new scores on this metric at all."""
    if judge.provider in CODE_PROVIDERS:
        return metric.requires_reference and metric.type in ("boolean", "numeric")
    return judge.makes_calls


def judge_by_code(judge: Judge, item: Item, metric: Metric) -> Verdict:
    """The best match among the reference's alternatives, which ` | ` separates."""
    if judge.provider not in CODE_PROVIDERS or not can_judge(judge, metric):
        return Verdict.skipped("A code judge takes only boolean and numeric metrics that require a reference.")
    if reason := metric.skip_reason(item):
        return Verdict.skipped(reason)
    output = _tokens(item.output or "")
    references = [text for text in (item.reference or "").split(" | ") if text.strip()]
    if not references:
        return Verdict.skipped("The reference holds no answer.")
    shares = _shares(judge, output, [_tokens(text) for text in references])
    share = max(shares)
    closest = shorten(references[shares.index(share)], 80)
    if judge.provider == "token-overlap":
        passed = share >= judge.threshold - 1e-9
        reason = f"The token overlap (F1) with the reference '{closest}' is {share:.2f}."
    else:
        passed = share == 1
        verbs = ("does not equal", "equals") if judge.provider == "exact-match" else ("lacks", "contains")
        reason = f"The output {verbs[passed]} the reference '{closest}'."
    if metric.type == "boolean":
        return Verdict("ok", passed == metric.higher_is_better, reason)
    height = share if metric.higher_is_better else 1 - share
    return Verdict("ok", min(metric.min + height * (metric.max - metric.min), metric.max), reason)


def _shares(judge: Judge, output: list[str], references: list[list[str]]) -> list[float]:
    # A reference such as "A" is nothing but an article, so articles count when it is compared.
    forms = {True: _without_articles(output), False: output}
    texts = {form: f" {' '.join(words)} " for form, words in forms.items()}
    counts = {form: Counter(words) for form, words in forms.items()}
    shares = []
    for reference in references:
        form = not _ARTICLES.issuperset(reference)
        words = _without_articles(reference) if form else reference
        if judge.provider == "exact-match":
            shares.append(float(words == forms[form]))
        elif judge.provider == "contains":
            shares.append(float(f" {' '.join(words)} " in texts[form]))
        else:
            shares.append(2 * (Counter(words) & counts[form]).total() / (len(forms[form]) + len(words) or 1))
    return shares


def _without_articles(words: list[str]) -> list[str]:
    return [word for word in words if word not in _ARTICLES]


def _tokens(text: str) -> list[str]:
    """Words without case and punctuation. Scripts without spaces count by character."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("\u2212", "-")
    folded = _INNER_MARKS.sub("", folded)
    padded = f" {folded} "
    words = "".join(map(_kept, padded, folded, padded[2:])).split()
    return words or folded.split()  # or "?" would equal "!"


def _kept(before: str, character: str, after: str) -> str:
    if character.isalnum():
        unspaced = not character.isascii() and any(low <= character <= high for low, high in _UNSPACED)
        return f" {character} " if unspaced else character
    # 3.5 is not 35, and -5 is not 5.
    if after.isdigit() and before.isdigit() and character in ".,":
        return character
    if after.isdigit() and character == "-" and not before.isalnum():
        return character
    kind = unicodedata.category(character)
    if kind == "Cf":
        return ""
    return character if kind[0] == "M" else " "
