"""Tie a tool's result to its call where their ids differ."""

from dataclasses import replace

from judgeforge_core.domain.messages import Message


def with_results_tied(messages: list[Message]) -> list[Message]:
    """Give a result its call's id where the tracer wrote another, as OpenLLMetry does for OpenAI's Responses.

    Ids that end alike are a pair. The others are paired in order, if as many calls as results are left.
    """
    known = {call.id for each in messages for call in each.calls}
    answered = {each.call_id for each in messages}
    if answered <= known | {None}:
        return messages
    rounds: list[tuple[list[str], dict[int, str]]] = []  # the calls without a result, and the results without a call
    for place, each in enumerate(messages):
        if each.calls and not (place and messages[place - 1].calls):
            rounds.append(([], {}))
        if each.calls:
            rounds[-1][0].extend(call.id for call in each.calls if call.id and call.id not in answered)
        elif rounds and each.call_id and each.call_id not in known:
            rounds[-1][1][place] = each.call_id
    ids = {place: call_id for calls, results in rounds for place, call_id in _paired(calls, results).items()}
    return [replace(each, call_id=ids[p], as_given=None) if p in ids else each for p, each in enumerate(messages)]


def _paired(calls: list[str], results: dict[int, str]) -> dict[int, str]:
    pairs: dict[int, str] = {}
    for place, given in results.items():
        if len(alike := [call for call in calls if call.endswith(given.removeprefix("call_"))]) == 1:
            pairs[place] = alike[0]
    taken = set(pairs.values())
    places, free = [place for place in results if place not in pairs], [call for call in calls if call not in taken]
    return pairs | dict(zip(places, free, strict=True)) if len(places) == len(free) else pairs
