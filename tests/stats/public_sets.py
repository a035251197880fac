"""The public sets as the arrays that the statistics take."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np

GRADES = {"fail": 0, "pass": 1, "A": 0, "B": 1, None: np.nan}


@dataclass(frozen=True)
class PublicSet:
    expected: dict
    metadata: list
    columns: dict
    judges: list

    def numbers(self, *raters, order=None):
        return np.column_stack([self.columns[rater, order] for rater in raters])

    def grades(self, rater, order=None):
        return np.nan_to_num(self.columns[rater, order], nan=-1).astype(int)

    def groups(self, key):
        return np.unique([entry[key] for entry in self.metadata], return_inverse=True)[1]


@cache
def load(folder, metric):
    items, ratings = (
        [json.loads(line) for line in (folder / f"{name}.jsonl").read_bytes().splitlines()]
        for name in ("items", "ratings")
    )
    rows = {item["id"]: row for row, item in enumerate(items)}
    columns = defaultdict(lambda: np.full(len(items), np.nan))
    for rating in ratings:
        if rating["metric"] == metric:
            value = GRADES.get(rating["value"], rating["value"])
            columns[rating["rater"], rating.get("order")][rows[rating["item_id"]]] = value
    judges = sorted({rating["rater"] for rating in ratings if rating["rater_kind"] == "judge"})
    expected = json.loads((folder / "expected.json").read_bytes())
    return PublicSet(expected, [item["metadata"] for item in items], dict(columns), judges)


def nq301(root):
    return load(root / "nq301-passfail", "correct")


def llmbar(root):
    return load(root / "llmbar-pairwise", "preference")


def hanna(root, metric):
    return load(root / "hanna-ordinal", metric)


HANNA_METRICS = ("relevance", "coherence", "complexity")
HANNA_PEOPLE = ("human1", "human2", "human3")


def hanna_jury(root, metric):
    """The judges' values and the median person's, as grade indexes; far-off values are failures."""
    data = hanna(root, metric)
    values = data.numbers(*data.judges) - 1
    values = np.where(np.abs(values - 2) > 2.5, np.nan, values.clip(0, 4))
    return values, np.median(data.numbers(*HANNA_PEOPLE), axis=1).astype(int) - 1


def llmbar_jury(root):
    """Each order as one case."""
    data = llmbar(root)
    values = np.vstack([data.numbers(*data.judges, order=order) for order in ("AB", "BA")])
    return values, np.tile(data.grades("gold"), 2)
