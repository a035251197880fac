"""Make the user's turn of a trace's spans."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from judgeforge_core.domain.errors import InputError, validated
from judgeforge_core.domain.items import NO_QUESTION, Item
from judgeforge_core.domain.messages import Attachment, Message, as_text
from judgeforge_core.domain.text import clean, shorten
from judgeforge_core.domain.traces import Mark
from judgeforge_core.traces import answering, metadata, payloads, questions, steps, structured
from judgeforge_core.traces.conventions.genai import DETAIL_EVENTS, MESSAGE_EVENTS
from judgeforge_core.traces.fitting import fitted
from judgeforge_core.traces.operations import CONVENTIONS, Operation, operations_of, without_stack
from judgeforge_core.traces.spans import Attributes, Event, Reading, Span

EMPTY_ANSWER = "The model gave an empty answer."
CUT_SHORT = "its messages were cut short: raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_ATTRIBUTE_COUNT_LIMIT"

_OF_ANY_SPAN = (*metadata.USED, "error.type")
_OF_MODEL_SPANS = (*_OF_ANY_SPAN, *(start for each in CONVENTIONS for start in each.USED))
_KIND_KEYS = ("openinference.span.kind", "langfuse.observation.type", "mlflow.spanType", "gen_ai.operation.name")
_OF_EMBEDDINGS = (*_OF_ANY_SPAN, *_KIND_KEYS, "ai.operationId", "llm.request.type")
_OF_RESOURCES = (*metadata.USED, "service.name", "telemetry.sdk.language")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def read_trace(spans: Iterable[Span]) -> Reading:
    """Read one trace, whatever the order of its spans and however often each came. Never raises."""
    convention = ""
    try:
        operations = operations_of(spans)
        named = [each for each in operations if each.convention]
        convention = min(named, key=lambda each: each.kind == "other").convention if named else ""
        return replace(_reading(operations), convention=convention)
    except InputError as error:
        return Reading(lack="unreadable", detail=shorten(clean(str(error)), 300), convention=convention)
    except Exception as error:
        return Reading(
            lack="unreadable", detail=f"its spans have an unknown shape ({type(error).__name__})", convention=convention
        )


def needed(span: Span) -> Span:
    """Drop what no reading uses, such as stack traces, streamed chunks, embeddings and HTTP headers."""
    operation = Operation(span)
    used = (
        _OF_EMBEDDINGS if operation.kind == "embedding" else _OF_MODEL_SPANS if operation.convention else _OF_ANY_SPAN
    )
    # A log record that comes later can show a span to be a model call.
    attributes = _only(span.attributes, (*used, "gen_ai.usage.", "gen_ai.response.model"))
    return replace(
        span,
        name=span.name[:200],
        status_message=without_stack(span.status_message),
        attributes=attributes,
        events=[kept for event in span.events if (kept := _needed_event(event))],
        resource=_only(span.resource, _OF_RESOURCES),
    )


def _only(attributes: Attributes, starts: tuple[str, ...]) -> Attributes:
    return {key: value for key, value in attributes.items() if key.startswith(starts)}


def _needed_event(event: Event) -> Event | None:
    if event.name == "exception":
        said = _only(event.attributes, ("exception.message", "exception.type"))
        return replace(
            event, attributes={k: without_stack(v) for k, v in said.items() if isinstance(v, str)}, body=None
        )
    if event.name in DETAIL_EVENTS:
        return replace(event, attributes=_only(event.attributes, _OF_MODEL_SPANS))
    return event if event.name in MESSAGE_EVENTS else None


def _reading(operations: Sequence[Operation]) -> Reading:
    calls = answering.model_calls(operations)
    frame, call = _frame_and_call(operations, calls)
    speaker = call or frame
    if speaker is None:
        return Reading(lack="only_tool_calls" if any(each.kind == "tool" for each in operations) else "no_model_call")
    answer_names = structured.answer_names(calls, operations)
    given = (call.answer or structured.answer_of(call, answer_names)) if call else ""
    answer, error = _outcome(frame, call, speaker, given)
    passages = questions.passages_of(operations, call)
    asked = questions.asked_of(call, calls, frame, operations, passages)
    if not (answer or error) and asked.has_question and call and call.said_nothing:
        error = EMPTY_ANSWER
    if error and not asked.has_question and _has_capture_off(operations):
        return Reading(lack="no_text")  # as its answered turns are, or the bot would seem to fail on all
    if not error and not (answer and asked.has_question):
        return _lack(speaker, frame, operations, has_answer=bool(answer))
    if unread := [each for each in (*asked.messages, *asked.after) if payloads.is_unreadable(each)]:
        if not error:
            return Reading(lack="unreadable", detail=payloads.why_unreadable(unread[0]))
        asked.messages = [Message(each.role) if each in unread else each for each in asked.messages]
    tools = steps.tools_of(calls or [speaker], answer_names)
    done = steps.steps_of(asked.messages, [*asked.after, *speaker.reply], calls, operations, answer_names)
    fields = {
        "id": speaker.span.trace_id,
        "created_at": _start(operations),
        "output": None if error else answer,
        "context": passages or ([asked.wrapping] if asked.wrapping else None),
        "steps": [step.model_dump() for step in done] if done or tools else None,
        "tools": tools or None,
        "metadata": metadata.metadata_of(operations, speaker) | ({"error": error, "bot_error": True} if error else {}),
    }
    item = fitted(asked.messages, fields) if asked.has_question else validated(Item, fields | {"input": NO_QUESTION})
    return Reading(item=item, detail="failed" if error else _doubt(call, operations) or "")


def _has_capture_off(operations: Sequence[Operation]) -> bool:
    """Judge by a failed turn. The Agents SDK's tracer records a call's input only with its response."""
    if any(each.prompt or each.reply or each.is_cut for each in operations):
        return False
    is_hidden = any(each.span.attributes.get("input.value") == "__REDACTED__" for each in operations)
    return is_hidden or not any("openai_agents" in each.span.scope for each in operations)


def _doubt(call: Operation | None, operations: Sequence[Operation]) -> Mark | None:
    if call is None:
        return "lone_root" if len(operations) == 1 else None
    return "intermediate" if answering.is_chore(call) else None


def _frame_and_call(
    operations: Sequence[Operation], calls: Sequence[Operation]
) -> tuple[Operation | None, Operation | None]:
    """Find the span that stands for the turn, and the model call that answered. Either can be missing."""
    if not calls:
        return answering.lone_frame(operations), None
    frame = answering.frame_of(calls)
    answer = frame.answer if frame else ""
    call = answering.answering_call(calls, operations, answer)
    if frame and frame.prompt and answer and call.answer.strip() != answer.strip() and answering.is_chore(call):
        return frame, None  # the bot's code answered by itself, as after a guardrail's refusal
    return frame or answering.frame_of([call]), call


def _outcome(frame: Operation | None, call: Operation | None, speaker: Operation, given: str) -> tuple[str, str | None]:
    """Give the answer and the error. What the bot's own code returned counts before what the model has `given`."""
    if frame and frame.answer and not frame.error:
        is_passed_on = given and isinstance(frame.output, dict) and payloads.decoded(given) == frame.output
        return given if is_passed_on else frame.answer, None  # a structured answer keeps all its fields
    errors = [each.error for each in (speaker, *speaker.ancestors) if each.error]
    if errors:
        return "", next((error for error in errors if error != "failed"), "The bot failed without a message.")
    if given:
        return given, None
    is_data = frame and frame.kind == "agent" and isinstance(frame.output, dict | list) and frame.output
    if frame and is_data and not payloads.messages_in(frame.output) and not (call and call.reply):
        return as_text(frame.output), None
    return "", None


def _lack(speaker: Operation, frame: Operation | None, operations: Sequence[Operation], *, has_answer: bool) -> Reading:
    if not has_answer:
        if any(message.calls for message in speaker.reply):
            return Reading(lack="only_tool_calls")
        if kinds := [part.kind for each in speaker.reply for part in each.parts if isinstance(part, Attachment)]:
            return Reading(lack="unreadable", detail=f"the answer is {kinds[0]}")
    if any(each and (each.is_cut or each.span.dropped_attributes) for each in (speaker, frame)):
        return Reading(lack="unreadable", detail=CUT_SHORT)
    if speaker.kind != "model" and not has_answer and speaker.prompt:
        return Reading(lack="only_tool_calls" if any(each.kind == "tool" for each in operations) else "no_model_call")
    return Reading(lack="no_text")


def _start(operations: Sequence[Operation]) -> datetime | None:
    starts = [each.span.start_ns for each in operations if each.span.start_ns > 0]
    times = starts or [event.time_ns for each in operations for event in each.span.events if event.time_ns > 10**9]
    return _EPOCH + timedelta(microseconds=min(times) // 1000) if times else None
