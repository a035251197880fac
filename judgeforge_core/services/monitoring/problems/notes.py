"""Write, find and tag notes on answers."""

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.notes import Note
from judgeforge_core.store import notes


def recent(dataset: Dataset, limit: int) -> list[Note]:
    """List the notes on the answers that items have now, the newest first."""
    return notes.newest(dataset.id, limit)
