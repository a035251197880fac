"""A golden set that labels its items by bucket, such as `good_fix`, scored by the rubric's rule for each."""

from dataclasses import dataclass

from judgeforge_core.domain.expiry import BUCKET_KEYS
from judgeforge_core.domain.rubrics import BucketRule, Total, Weighing
from judgeforge_core.domain.text import name_key
from judgeforge_core.services.analysis.results import ItemResult, Results
from judgeforge_core.stats.intervals import Share, mean_of
from judgeforge_core.stats.kappa import Kappa, kappa
from judgeforge_core.store import item_batches


@dataclass(frozen=True)
class Checked:
    result: ItemResult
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
            if each.correct is not None
            and bucket in (None, each.bucket)
            and (with_prefiltered or not each.result.prefiltered)
        ]
        return mean_of([bool(each.correct) for each in scored], groups=[each.unit for each in scored])

    def correct(self, bucket: str | None = None) -> int:
        return sum(each.correct is True for each in self.items if bucket in (None, each.bucket))

    def failed(self, bucket: str | None = None) -> int:
        return sum(each.correct is None for each in self.items if bucket in (None, each.bucket))

    @property
    def buckets(self) -> list[str]:
        return sorted({each.bucket for each in self.items})


def labels_of(found: Results) -> dict[int, str]:
    """Each item's bucket, from its metadata."""
    labels = {}
    for stored in item_batches.each_item(result.item_pk for result in found.items):
        metadata = {name_key(key): value for key, value in stored.item.metadata.items()}
        if label := next((metadata[key] for key in BUCKET_KEYS if metadata.get(key)), None):
            labels[stored.id] = folded(str(label))
    return labels


def card(found: Results, weighing: Weighing, labels: dict[int, str]) -> BucketCard | None:
    """Check each item's stored scores against its bucket's rule. None without buckets."""
    rules = {folded(rule.bucket): rule for rule in weighing.rubric.buckets}
    checked, guesses = [], []
    # For kappa the scores must name one bucket without knowing the label: the gravest whose rule they meet.
    ranked = sorted(rules, key=lambda name: (rules[name].at_most is None, rules[name].metric is not None))
    for result in found.items:
        if (bucket := labels.get(result.item_pk)) not in rules:
            continue
        total = result.total(weighing)
        met = {name: _meets(rules[name], result, total, weighing) for name in ranked}
        checked.append(Checked(result, bucket, total, met[bucket], found.units[result.item_pk]))
        known = met[bucket] is not None
        guesses.append(next((place for place, name in enumerate(ranked) if met[name]), len(ranked)) if known else -1)
    if not checked:
        return None
    labelled, units = [ranked.index(each.bucket) for each in checked], [each.unit for each in checked]
    return BucketCard(checked, kappa(labelled, guesses, len(ranked) + 1, groups=units))


def _meets(rule: BucketRule, result: ItemResult, total: Total | None, weighing: Weighing) -> bool | None:
    """None without a total, or without the score that the rule reads."""
    if total is None or rule.metric is None:
        return rule.holds(total.value) if total else None
    score = result.scores.get(rule.metric)
    number = None if score is None or score.value is None else weighing.metrics[rule.metric].number(score.value)
    return None if number is None else rule.holds(number)


def folded(label: str) -> str:
    return "_".join(name_key(label).replace("-", " ").split())
