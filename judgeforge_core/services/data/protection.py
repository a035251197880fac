"""What masking and expiry will do to a file that is imported under a name."""

from dataclasses import dataclass

from judgeforge_core.domain.datasets import Mask
from judgeforge_core.domain.masking.rule import OFF, Masking
from judgeforge_core.services.data import sentences
from judgeforge_core.store import datasets


@dataclass(frozen=True, kw_only=True)
class Protection:
    mask: Mask = "off"
    patterns: tuple[str, ...] = ()
    keep_days: int | None = None

    @property
    def for_judges(self) -> Masking:
        return OFF if self.mask == "off" else Masking(True, self.patterns)

    def notice(self, dataset: str) -> str:
        """Tell what cannot be undone. It may be empty."""
        return sentences.protection(dataset, self.keep_days, is_stored_masked=self.mask == "store")


def of_name(name: str) -> Protection:
    """Give that of the dataset, or else what it will take over from a deleted one."""
    if found := datasets.find(name):
        keep_days = None if found.kind == "golden" else found.keep_days
        return Protection(mask=found.mask, patterns=found.mask_patterns, keep_days=keep_days)
    if kept := datasets.kept_protection(name):
        return Protection(mask=kept.mask, patterns=tuple(kept.mask_patterns), keep_days=kept.keep_days)
    return Protection()
