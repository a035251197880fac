"""What a trace says about its turn: whose it is, and what it took."""

from collections.abc import Iterator, Sequence
from typing import Any

from judgeforge_core.domain.messages import Json
from judgeforge_core.traces.operations import Operation
from judgeforge_core.traces.payloads import decoded, object_in
from judgeforge_core.traces.spans import Attributes, Span

MAX_OWN_KEYS = 20
MAX_VALUE_CHARACTERS = 250

# By our key: the attributes that give it, and then the keys of the bot's own metadata, from the surest on.
_NAMED = {
    "session_id": (
        ("session.id", "langfuse.session.id", "mlflow.trace.session"),
        ("session_id", "sessionId", "conversation_id", "conversationId", "thread_id", "threadId", "chat_id", "chatId"),
    ),
    "user_id": (("user.id", "langfuse.user.id", "enduser.id", "mlflow.trace.user"), ("user_id", "userId")),
    "service_version": (("service.version", "langfuse.release", "langfuse.version"), ()),
    "environment": (("deployment.environment.name", "deployment.environment", "langfuse.environment"), ()),
}
_CONVERSATION = "gen_ai.conversation.id"  # the last resort, since pydantic-ai makes one up
_TAGS = ("tag.tags", "langfuse.trace.tags")
_OWN_OBJECTS = ("metadata", "langfuse.trace.metadata", "langfuse.observation.metadata")
_OWN_PREFIXES = (
    *(f"{name}." for name in _OWN_OBJECTS),
    *("traceloop.association.properties.", "ai.telemetry.metadata.", "ai.settings.context."),
)
_OF_FRAMEWORKS = ("ls_", "lc_", "langgraph_", "checkpoint_", "mlflow.", "_", "langfuse_", "is_langchain_root")
_OURS = {*_NAMED, "model", "latency_ms", "input_tokens", "output_tokens", "error", "bot_error", "tags"}
USED = (*(key for keys, _ in _NAMED.values() for key in keys), _CONVERSATION, *_TAGS, *_OWN_OBJECTS, *_OWN_PREFIXES)


def metadata_of(operations: Sequence[Operation], answering: Operation) -> Json:
    """`answering` is the model call that answered, or else the span that stands for the turn."""
    line = [*reversed(answering.ancestors), answering]
    nearest_first = [each.span for each in dict.fromkeys([*line, *operations])]
    sources = [*(span.attributes for span in nearest_first), answering.span.resource]
    own: Json = {}
    for each in line:
        own = dict(_own(each.span.attributes)) | own
    found: Json = {}
    for name, (keys, own_keys) in _NAMED.items():
        found[name] = _first(sources, keys) or _first([own], own_keys)
    found["session_id"] = found["session_id"] or _first(sources, (_CONVERSATION,))
    found["model"] = answering.model
    found["latency_ms"] = _latency(operations, line[0])
    found["input_tokens"], found["output_tokens"] = _tokens(operations)
    found["tags"] = _tags([*(each.span.attributes for each in line), own])
    taken = {key for name, (_, keys) in _NAMED.items() for key in keys if str(own.get(key)) == found[name]}
    kept = sorted(key for key, value in own.items() if key not in _OURS and key not in taken and _is_small(value))
    ours = {key: value for key, value in found.items() if value is not None}
    return ours | {key: own[key] for key in kept[:MAX_OWN_KEYS]}


def said_by(span: Span) -> Json:
    """Give all metadata that one span names, of any length, and with every id that it gives for the user."""
    sources = [span.attributes, span.resource, *(event.attributes for event in span.events)]
    own = {name: value for source in sources for name, value in _own(source)}
    named: Json = {}
    for name, (keys, own_keys) in _NAMED.items():
        places = (*keys, _CONVERSATION) if name == "session_id" else keys
        given = [decoded(source[key], quoted=True) for source in sources for key in places if key in source]
        named[name] = given + [own[key] for key in own_keys if key in own]
    return own | named | {"tags": _tags([*sources, own])}


def _own(attributes: Attributes) -> Iterator[tuple[str, Any]]:
    for key, value in attributes.items():
        if key in _OWN_OBJECTS:
            pairs = object_in(value)
        elif key.startswith(_OWN_PREFIXES):
            pairs = {key.removeprefix(next(filter(key.startswith, _OWN_PREFIXES))): decoded(value, quoted=True)}
        else:
            continue
        yield from ((name, each) for name, each in pairs.items() if name and not name.startswith(_OF_FRAMEWORKS))


def _is_small(value: object) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and 0 < len(value) <= MAX_VALUE_CHARACTERS)


def _first(sources: Sequence[Attributes], keys: Sequence[str]) -> str | None:
    for key in keys:
        for source in sources:
            if key in source and _is_small(value := decoded(source[key], quoted=True)) and str(value).strip():
                return str(value).strip()
    return None


def _tags(sources: Sequence[Attributes]) -> list[str] | None:
    lists = [decoded(source[key]) for source in sources for key in (*_TAGS, "tags") if key in source]
    tags = [tag for each in lists if isinstance(each, list) for tag in each if isinstance(tag, str) and _is_small(tag)]
    return [tag for tag in dict.fromkeys(tags) if not tag.startswith(("seq:", "graph:", "map:"))][:MAX_OWN_KEYS] or None


def _latency(operations: Sequence[Operation], top: Operation) -> int | None:
    spans = [top.span] if top.span.is_root and top.span.start_ns else [each.span for each in operations]
    timed = [span for span in spans if 0 < span.start_ns <= span.end_ns]
    return round((max(s.end_ns for s in timed) - min(s.start_ns for s in timed)) / 1e6) if timed else None


def _tokens(operations: Sequence[Operation]) -> tuple[int | None, int | None]:
    """Add up every model call once. A span around others that have counts only repeats them."""
    counting = [each for each in operations if each.kind in ("model", "agent") and each.tokens != (None, None)]
    repeating = {above for each in counting for above in each.ancestors}
    counted: list[Operation] = []
    for each in counting:
        if each not in repeating and not (counted and _is_same_call(counted[-1], each)):
            counted.append(each)
    sides = [[count for each in counted if (count := each.tokens[side]) is not None] for side in (0, 1)]
    return sum(sides[0]) if sides[0] else None, sum(sides[1]) if sides[1] else None


def _is_same_call(outer: Operation, inner: Operation) -> bool:
    """A framework's tracer and the client's can each record a call, with neither span as the other's parent."""
    is_within = outer.span.start_ns <= inner.span.start_ns and inner.span.end_ns <= outer.span.end_ns
    return is_within and outer.span.scope != inner.span.scope and outer.tokens == inner.tokens
