"""What was acknowledged between the start of a restore and its first word to the database. It is sent again."""

import time
from dataclasses import dataclass, field
from datetime import timedelta

from judgeforge_core.domain.feedback import SentFeedback
from judgeforge_core.services.data import feedback, ingest, traces
from judgeforge_core.store import arrivals, datasets
from judgeforge_core.store import traces as trace_store
from judgeforge_core.store.postgres import migrations
from judgeforge_core.traces.parts import Part


@dataclass(frozen=True)
class Late:
    items: list[ingest.Incoming] = field(default_factory=list)
    spans: traces.Arrivals = field(default_factory=traces.Arrivals)
    thumbs: list[feedback.Dated] = field(default_factory=list)


def since(began: float) -> Late:
    """Collect it. `began` is by `time.monotonic`, since the database's clock may differ from this machine's."""
    if not migrations.is_up_to_date():  # so no JudgeForge of this version is at work
        return Late()
    elapsed = timedelta(seconds=time.monotonic() - began)
    moment = trace_store.now() - elapsed
    stored, names = arrivals.items(moment), arrivals.traces(moment)
    homes = {dataset_id: datasets.by_id(dataset_id).name for dataset_id in {each.dataset_id for each in stored}}
    parts = {key: _joined(contents) for key, contents in trace_store.parts(list(names)).items()}
    thumbs: list[feedback.Dated] = [
        (SentFeedback.model_construct(dataset=dataset, item_id=item_id, value=value, comment=comment), given_at)
        for dataset, item_id, value, comment, given_at in arrivals.feedback(moment)
    ]
    items = [ingest.Incoming(each.item, homes[each.dataset_id]) for each in stored]
    return Late(items, traces.Arrivals(parts, names), thumbs)


def take_again(late: Late) -> None:
    """Take it in by the usual doors, so that the restored masking and monitors apply."""
    if late.items:
        ingest.ingest(late.items)
    traces.receive(late.spans, traces.Sender())
    if late.thumbs:
        feedback.receive(late.thumbs)


def _joined(contents: list[bytes]) -> Part:
    whole = Part()
    for part in map(Part.decode, contents):
        whole.spans |= part.spans
        whole.logs |= part.logs
    return whole
