"""What masking and expiry will do to a file that is imported under a name."""

from dataclasses import dataclass

from judgeforge_core.domain.datasets import Dataset, Mask, is_stricter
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


def left_behind(dataset: Dataset, name: str) -> str:
    """Tell if a file that goes to this name escapes something that was chosen for the dataset. It may be empty."""
    own, other = of_name(dataset.name), of_name(name)
    is_masked_less = is_stricter(own.mask, other.mask) or (
        own.mask != "off" and set(own.patterns) - set(other.patterns)
    )
    is_kept_longer = own.keep_days and (not other.keep_days or other.keep_days > own.keep_days)
    lost = [what for what, is_lost in (("masking", is_masked_less), ("expiry", is_kept_longer)) if is_lost]
    return sentences.left_behind(lost, dataset.name, name) if lost and datasets.is_protected(dataset.id) else ""


def of_name(name: str) -> Protection:
    """Give that of the dataset, or else what it will take over from a deleted one."""
    if found := datasets.find(name):
        keep_days = None if found.kind == "golden" else found.keep_days
        return Protection(mask=found.mask, patterns=found.mask_patterns, keep_days=keep_days)
    if kept := datasets.kept_protection(name):
        return Protection(mask=kept.mask, patterns=tuple(kept.mask_patterns), keep_days=kept.keep_days)
    return Protection()
