"""Carry masking across a restore: a bot goes on sending, and an older backup may not protect what it sends."""

from collections.abc import Iterator
from contextlib import contextmanager

from judgeforge_core.domain.datasets import is_stricter
from judgeforge_core.domain.masking.rule import MAX_PATTERNS
from judgeforge_core.services.setup import mask_setting
from judgeforge_core.store import datasets
from judgeforge_core.store.postgres import migrations


@contextmanager
def at_least_as_strict() -> Iterator[None]:
    """Lay the present masking over what the block loads. Not the expiry, which would remove text that was restored."""
    present = datasets.protections() if migrations.is_up_to_date() else {}
    yield
    for key, own in present.items():
        if restored := datasets.find(key):
            mask = own.mask if is_stricter(own.mask, restored.mask) else restored.mask
            patterns = tuple(dict.fromkeys([*own.mask_patterns, *restored.mask_patterns]))[:MAX_PATTERNS]
            if not restored.simulated and (mask, patterns) != (restored.mask, restored.mask_patterns):
                mask_setting.change(restored, mask, patterns)
        else:
            datasets.keep_for_name(key, own)
