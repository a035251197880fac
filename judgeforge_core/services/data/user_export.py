"""Everything of one user as one JSON document, without other users' data or reviewers' names."""

from datetime import UTC, datetime

from pydantic_core import to_json

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.messages import Json
from judgeforge_core.domain.traces import TraceKey
from judgeforge_core.domain.whose import Condition
from judgeforge_core.services import access
from judgeforge_core.services.data import sentences, user_data
from judgeforge_core.store import conversations, feedback, user_records, whose


@access.needs("administer")
def document(where: list[str], dataset: Dataset | None = None) -> bytes:
    wanted = user_data.condition(where)
    feedback.deliver(feedback.deliverable())
    reached = user_data.reach(wanted, dataset)
    items, traces = _items(wanted, reached.item_ids), _traces(wanted, reached.traces)
    content = {
        "where": {wanted.key: wanted.values[0]},
        "exported_at": datetime.now(UTC),
        "items": items,
        "traces": [{"dataset": key.dataset_key, "trace_id": key.trace_id, **own} for key, own in traces.items()],
        "waiting_feedback": user_records.waiting_feedback(list(traces)),
        "few_shot_anchors": reached.examples,
    }
    what = "Exported a user" if wanted.is_user else "Exported items by their metadata"
    access.log("export", what, sentences.user_count(len(items), dataset.name if dataset else None))
    return to_json(content, indent=1, inf_nan_mode="null")


def _items(wanted: Condition, item_ids: list[int]) -> list[Json]:
    """Leave out the pairs that hold someone else's answer, and the revisions that name another user."""
    own = set(item_ids) - set(whose.with_copies(whose.made_with_others(item_ids)))
    revisions = [each for each in whose.revisions_of(own) if not user_data.names_another(wanted, each.metadata)]
    shared = conversations.other_turns(conversations.other_turns(item_ids))
    return user_records.of_items([(each.item_id, each.revision) for each in revisions], shared)


def _traces(wanted: Condition, keys: list[TraceKey]) -> dict[TraceKey, Json]:
    return {
        key: {"spans": [span for part in parts for span in (*part.spans.values(), *part.logs.values())]}
        for key, parts in user_data.read_traces(keys)
        if not any(user_data.names_another(wanted, each) for each in user_data.metadata_in(parts))
    }
