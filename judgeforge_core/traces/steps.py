"""Join the tool calls in a turn's messages with the spans of the tools that ran."""

from collections.abc import Sequence

from judgeforge_core.domain.messages import Json, Message, Step, as_text, inlined, read_arguments
from judgeforge_core.domain.transcripts import UNNAMED_TOOL, entries_of
from judgeforge_core.traces import payloads, structured
from judgeforge_core.traces.call_ids import with_results_tied
from judgeforge_core.traces.operations import Operation


def steps_of(
    history: Sequence[Message],
    said: Sequence[Message],
    calls: Sequence[Operation],
    operations: Sequence[Operation],
    answer_names: set[str],
) -> list[Step]:
    """List the turn's steps in order. `said` is what the answering call saw and said after the user's last turn."""
    steps = _in_messages(said)
    # A trace that was left open for a whole chat also has the spans of earlier turns.
    earlier = [Step(name=c.name, arguments=c.arguments, id=c.id) for each in history for c in each.calls]
    steps = [step for step in _of_other_calls(steps, calls) if not _is_among(step, earlier)] + steps
    runs = [each for each in operations if each.kind == "tool" and not each.is_aside and not _is_handoff(each)]
    ran = [_of_span(each) for each in runs]
    places = _matched(steps, ran)
    joined = [_unconfirmed(step) for step in steps]
    for run, place in places.items():
        joined[place] = _joined(steps[place], ran[run])
    # A tool that the bot's code called by itself stands before the next one that a model asked for.
    ordered = [(float(place), step) for place, step in enumerate(joined)]
    known_ids = {step.id for step in steps if step.id}
    for run, step in enumerate(ran):
        if run not in places and step.id not in known_ids and not _is_among(step, earlier):
            following = min((place for later, place in places.items() if later > run), default=len(steps))
            ordered.append((following - 0.5, step))
    ordered.sort(key=lambda pair: pair[0])
    return [step for _, step in ordered if not structured.is_answer(step.name, answer_names)]


def tools_of(calls: Sequence[Operation], answer_names: set[str]) -> list[Json]:
    """List the tools that any of the calls offered, each once."""
    tools: dict[str, Json] = {}
    for call in calls:
        for tool in call.tools:
            name = payloads.object_in(tool.get("function")).get("name") or tool.get("name") or tool
            tools.setdefault(as_text(name), tool)
    return [tool for name, tool in tools.items() if not structured.is_answer(name, answer_names)]


def _is_among(step: Step, others: Sequence[Step]) -> bool:
    return any(_fits(other, step, 0 if step.id else 1) for other in others)


def _is_handoff(run: Operation) -> bool:
    """The Agents SDK traces a handoff as a tool, beside the call that asked for it."""
    return run.span.name.startswith("handoff") and run.input is None


def _in_messages(messages: Sequence[Message]) -> list[Step]:
    steps: list[Step] = []
    said: list[str] = []
    for entry in entries_of(messages):
        if isinstance(entry, Step):
            steps.append(entry.model_copy(update={"text": "\n\n".join(said)}) if said else entry)
            said = []
        elif entry.role == "assistant" and not entry.is_blank:
            said.append(inlined(entry.parts))
    return steps


def _of_other_calls(known: Sequence[Step], calls: Sequence[Operation]) -> list[Step]:
    """Find the steps that the answering call did not see, such as another agent's."""
    asked = [each for call in calls for message in call.reply for each in message.calls]
    seen = {(step.id, step.name) for step in known}
    missing = {(each.id, each.name) for each in asked} - seen
    found: dict[tuple[str | None, str], Step] = {}
    for call in calls if missing else ():
        for step in _in_messages(payloads.last_turn(with_results_tied(call.prompt))):
            if (step.id, step.name) in missing:
                found.setdefault((step.id, step.name), step)
    return list(found.values())


def _of_span(run: Operation) -> Step:
    given = run.input
    if isinstance(given, dict) and given.keys() == {"args", "kwargs"} and isinstance(given["kwargs"], dict):
        given = given["kwargs"] | ({"args": given["args"]} if given["args"] else {})
    result, error, call_id = None if run.output is None else payloads.written(run.output), run.error, run.call_id
    # LangChain's tools return a message, which alone says that an error was handled.
    if len(messages := payloads.messages_in(run.output)) == 1 and messages[0].role == "tool":
        result, call_id = inlined(messages[0].parts), call_id or messages[0].call_id
        error = error or ((result or "failed") if messages[0].is_error else None)
    return Step(
        name=run.tool_name or UNNAMED_TOOL,
        arguments=read_arguments(given.text if isinstance(given, payloads.Cut) else given),
        result=None if error else result,
        error=error,
        id=call_id,
    )


def _matched(steps: Sequence[Step], ran: Sequence[Step]) -> dict[int, int]:
    """Give the place of each run's step: by id, else by name and arguments, else by name and order."""
    places: dict[int, int] = {}
    free = dict(enumerate(steps))
    for level in range(3):
        for run, done in enumerate(ran):
            if run not in places:
                place = next((place for place, step in free.items() if _fits(step, done, level)), None)
                if place is not None:
                    places[run] = place
                    del free[place]
    return places


def _fits(step: Step, done: Step, level: int) -> bool:
    if level == 0:
        return bool(step.id) and step.id == done.id
    return step.name == done.name and (level == 2 or step.arguments == done.arguments)


def _joined(step: Step, done: Step) -> Step:
    """The messages have what the model asked for and was told, and the span knows whether the tool failed."""
    told = step.result if step.result is not None else step.error if isinstance(step.error, str) else None
    if done.has_failed:
        error = done.error if not told or done.error in told else f"{told}\n{done.error}"
        return step.model_copy(update={"result": None, "error": error})
    return step.model_copy(update={"result": done.result}) if not told and not step.has_failed else step


def _unconfirmed(step: Step) -> Step:
    """Where the tool has no span, only the wording of its result shows that it failed."""
    if isinstance(step.result, str) and step.result.startswith("Error: "):
        return step.model_copy(update={"result": None, "error": step.result.removeprefix("Error: ") or True})
    return step
