"""Take in end users' feedback, and drop that whose item never comes."""

from collections.abc import Sequence
from datetime import datetime

from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.domain.feedback import WAITS_FOR_ITS_ITEM, SentFeedback
from judgeforge_core.services import access
from judgeforge_core.services.data import masked_writes
from judgeforge_core.store import feedback
from judgeforge_core.store.postgres import intake

Dated = tuple[SentFeedback, datetime | None]  # with the time that its sender gave, if any


@access.needs("ingest")
def receive(sent: Sequence[Dated]) -> None:
    """Store all of it or none. It makes no dataset, so a misspelt name leaves nothing behind."""
    homes = len({each.home for each, _ in sent})
    try:
        intake.store(lambda: _store(sent), datasets=homes)
    except ConflictError:  # one of its items was deleted just now
        intake.store(lambda: _store(sent), datasets=homes)


def expire() -> None:
    feedback.deliver(feedback.deliverable())
    feedback.drop_waiting_longer_than(WAITS_FOR_ITS_ITEM)


def _store(sent: Sequence[Dated]) -> None:
    masked = masked_writes.feedback([each for each, _ in sent])
    waiting_ids = feedback.add_waiting([(each, at) for each, (_, at) in zip(masked, sent, strict=True)])
    feedback.deliver(waiting_ids)
    feedback.drop_waiting_for_erased_traces(waiting_ids)
