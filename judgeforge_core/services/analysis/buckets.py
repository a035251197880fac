"""A golden set that labels its items by bucket, such as `good_fix`, scored by the rubric's rule for each."""

from dataclasses import dataclass

from judgeforge_core.domain.expiry import BUCKET_KEYS
from judgeforge_core.domain.rubrics import BucketRule, Total, Weighing
from judgeforge_core.domain.text import name_key
from judgeforge_core.services.analysis.outcomes import Outcome
from judgeforge_core.services.analysis.results import Summary
from judgeforge_core.stats.intervals import Share, mean_of
from judgeforge_core.stats.kappa import Kappa, kappa
from judgeforge_core.store import item_batches


@dataclass(frozen=True, kw_only=True)
class Checked:
    item_pk: int
    prefiltered: bool
    bucket: str
    total: Total | None
    correct: bool | None  # None where the judge failed, which is neither right nor wrong
    unit: int  # the number of its user or conversation


@dataclass(frozen=True)
class BucketCard:
    items: list[Checked]
    kappa: Kappa

    def accuracy(self, bucket: str | None = None, *, with_prefiltered: bool = True) -> Share:
        scored = [
            each
            for each in self.items
            if each.correct is not None and bucket in (None, each.bucket) and (with_prefiltered or not each.prefiltered)
        ]
        return mean_of([bool(each.correct) for each in scored], groups=[each.unit for each in scored])

    def correct(self, bucket: str | None = None) -> int:
        return sum(each.correct is True for each in self.items if bucket in (None, each.bucket))

    def failed(self, bucket: str | None = None) -> int:
        return sum(each.correct is None for each in self.items if bucket in (None, each.bucket))

    @property
    def buckets(self) -> list[str]:
        return sorted({each.bucket for each in self.items})


def labels_of(found: Summary) -> dict[int, int]:
    """Give a hash of each item's bucket, from its metadata. Unlike the word, that may be kept past an erasure."""
    labels = {}
    for stored in item_batches.each_item(found.outcomes.by_item):
        metadata = {name_key(key): value for key, value in stored.item.metadata.items()}
        if label := next((metadata[key] for key in BUCKET_KEYS if metadata.get(key)), None):
            labels[stored.id] = hash(folded(str(label)))
    return labels


def card(found: Summary, weighing: Weighing, labels: dict[int, int]) -> BucketCard | None:
    """Check each item's stored scores against its bucket's rule. None without buckets."""
    rules = {folded(rule.bucket): rule for rule in weighing.rubric.buckets}
    names = {hash(name): name for name in rules}
    checked, guesses = [], []
    # For kappa the scores must name one bucket without knowing the label: the gravest whose rule they meet.
    ranked = sorted(rules, key=lambda name: (rules[name].at_most is None, rules[name].metric is not None))
    totals, units = found.outcomes.weighed(weighing), found.outcomes.units
    for item_pk, outcome in found.outcomes.by_item.items():
        if item_pk not in labels or labels[item_pk] not in names:
            continue
        bucket, total = names[labels[item_pk]], totals.get(item_pk)
        met = {name: _meets(rules[name], outcome, total, weighing) for name in ranked}
        checked.append(
            Checked(
                item_pk=item_pk,
                prefiltered=outcome.prefiltered,
                bucket=bucket,
                total=total,
                correct=met[bucket],
                unit=units[item_pk],
            )
        )
        known = met[bucket] is not None
        guesses.append(next((place for place, name in enumerate(ranked) if met[name]), len(ranked)) if known else -1)
    if not checked:
        return None
    labelled, groups = [ranked.index(each.bucket) for each in checked], [each.unit for each in checked]
    return BucketCard(checked, kappa(labelled, guesses, len(ranked) + 1, groups=groups))


def _meets(rule: BucketRule, outcome: Outcome, total: Total | None, weighing: Weighing) -> bool | None:
    """None without a total, or without the score that the rule reads."""
    if total is None or rule.metric is None:
        return rule.holds(total.value) if total else None
    verdict = outcome.verdicts.get(rule.metric)
    number = None if verdict is None or verdict.value is None else weighing.metrics[rule.metric].number(verdict.value)
    return None if number is None else rule.holds(number)


def folded(label: str) -> str:
    return "_".join(name_key(label).replace("-", " ").split())
