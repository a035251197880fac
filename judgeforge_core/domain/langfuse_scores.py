"""Pick end users' thumbs out of the scores that Langfuse's SDK sends. The rest are evaluators' and are passed over."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from judgeforge_core.domain.feedback import MAX_COMMENT_CHARACTERS, MAX_ID_CHARACTERS, SentFeedback, read_thumb

_UP = {"up", "thumbsup", "like", "liked", "upvote"}
_DOWN = {"down", "thumbsdown", "dislike", "disliked", "downvote"}
_THUMBS = {"thumb", "thumbs", "thumbsup", "thumbsdown", "upvote", "downvote"}
# These name a thumb only by themselves or with `_OF_USERS`: "human_like" and "llm_feedback" are evaluators.
_OPINIONS = {"feedback", "userfeedback", "vote", "like", "liked", "dislike", "disliked"}
_OF_USERS = {"user", "users", "customer"}
_SCALES = {"star", "stars", "rating", "nps", "csat"}


def thumbs(scores: Sequence[object], dataset: str | None) -> Iterator[tuple[SentFeedback, datetime | None]]:
    """Give each thumb on a trace, with the time that its sender gave it."""
    named = [score for score in scores if isinstance(score, dict) and isinstance(score.get("name"), str)]
    # A 1 among twos and fives is one star.
    graded = {s["name"] for s in named if isinstance(s.get("value"), int | float) and read_thumb(s["value"]) is None}
    for score in named:
        trace_id, comment, value = score.get("traceId"), score.get("comment"), _thumb(score)
        if value is None or score["name"] in graded or score.get("source") in ("EVAL", "ANNOTATION"):
            continue
        if isinstance(trace_id, str) and len(trace_id) <= MAX_ID_CHARACTERS and trace_id.strip():
            said = comment[:MAX_COMMENT_CHARACTERS] if isinstance(comment, str) else None
            sent = SentFeedback.parse(dataset=dataset, item_id=trace_id, value=value, comment=said)
            yield sent, _time(score.get("timestamp"))


def _thumb(score: dict[str, object]) -> bool | None:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(score["name"]))}
    is_opinion = words & _OPINIONS and (words & _OF_USERS or len(words) == 1)
    is_scale = words & _SCALES and score.get("dataType") not in ("BOOLEAN", "CATEGORICAL")
    if not (words & _THUMBS or (is_opinion and not is_scale)):
        return None
    value = read_thumb(score.get("value"))
    if words & _DOWN and not words & _UP:  # "thumbs_down" is 1 when it was pressed, and 0 is no praise
        return False if value else None
    return value


def _time(given: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(given))
    except ValueError:
        return None
    if not 1970 <= moment.year <= 2200:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
