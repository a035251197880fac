"""The labels that files have brought to a dataset, which a corrected sheet has to meet under the same names."""

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.text import name_key
from judgeforge_core.services import access
from judgeforge_core.services.catalog.pseudonyms import Pseudonyms
from judgeforge_core.store import reviews


class EarlierLabels:
    def __init__(self, raters_by_metric: dict[str, list[str]]) -> None:
        self._raters, self._names = raters_by_metric, Pseudonyms()

    @property
    def only_metric(self) -> str | None:
        return next(iter(self._raters)) if len(self._raters) == 1 else None

    def raters(self, metric: str) -> list[str]:
        """Name them as the actor may see them."""
        return [self._names.name(rater) for rater in self._raters.get(metric, [])]

    def has(self, metric: str, rater: str) -> bool:
        return name_key(rater) in map(name_key, self._raters.get(metric, []))


@access.needs("edit")
def of(dataset: Dataset | None) -> EarlierLabels:
    raters: dict[str, list[str]] = {}
    for metric, rater in reviews.imported_by(dataset.id) if dataset else []:
        raters.setdefault(metric, []).append(rater)
    return EarlierLabels(raters)
