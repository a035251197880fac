"""Tell what an error response means. A 429 may be a spent quota, and a 400 may be billing."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any

from judgeforge_core.domain.verdicts import ErrorCause, Failure
from judgeforge_core.judging.providers.fields import count, dig, objects, parse, string
from judgeforge_core.judging.replies import CallError

MAX_RETRY_AFTER = 3600
SHORT_WAIT = 120  # a daily limit that clears within this many seconds is only a rate limit
BAD_KEY_ADVICE = "The provider refuses the key. Check it, and that it belongs to this address."

_SPENT = re.compile(r"insufficient_quota|credit_balance|billing_|spend_limit|budget_exceeded")
_SPENT_WORDS = re.compile(r"credit balance|(usage|spend(ing)?) limit|billing|budget has been exceeded")
_DAILY_WORDS = re.compile(r"per[ -]day")
_NO_QUOTA = re.compile(r"limit: 0\b")
_BUSY = re.compile(r"overloaded|high demand")
_ACCOUNT = re.compile(
    r"(organi[sz]ation|workspace|account) (has been|is|was) (disabled|suspended|archived|deactivated)"
    r"|data retention|anthropic-workspace-id|identity verification|(unsupported|not supported in your) countr"
)
_BAD_KEY = re.compile(r"invalid_api_key|api_key_invalid|api key not valid|valid api key|api key expired")
_FILTERED = re.compile(r"content[_ ]filter|content_policy|responsibleaipolicy|invalid_prompt|input was flagged")
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|string_above_max_length|request_too_large"
    r"|maximum context length|context (length|size|window)|(prompt|input) is too long|too large for model"
    r"|maximum (number of tokens|model length)|longer than the maximum"
)
_NO_MODEL = re.compile(
    r"model_not_found|deploymentnotfound|invalid[ _]model|unknown[ _]model|no models? loaded"
    r"|model\b.{0,100}\b(not found|does not exist|is not supported)"
)
_SCHEMA = re.compile(
    r"response_format|json_schema|output_config|structured output|output format"
    r"|compiled grammar|grammar compilation|schemas? (is too|contains? too many)"
)
_PARAMETER = re.compile(
    r"unsupported_(value|parameter)|unknown_parameter|extra_forbidden|extra inputs|unrecognized request"
    r"|unknown (name|field|parameter)|max_tokens|max_completion_tokens|temperature"
)
_ABOUT_IMAGES = re.compile(
    r"\bimages?(_url)?\b|\bvision\b|multi-?modal|content.{0,40}(must|should) be a( valid)? string"
)
_TRY_AGAIN = re.compile(r"try again in ((?:\d{1,9}(?:\.\d+)?(?:ms|s|m|h))+)\b")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_WORD = re.compile(r"""(?:bearer\s+)?[^\s"',]+""", re.IGNORECASE)
_LIKE_A_KEY = re.compile(r"^bearer\s|\b(sk-|AIza)[\w-]{8}|(key|token)=|[a-z0-9]{24}", re.IGNORECASE)


def call_error(status: int, headers: Mapping[str, str], content: bytes) -> CallError:
    """Explain an error response. Our advice comes before the provider's words, since a long message is cut."""
    error = _error_object(content)
    upstream, upstream_message = _upstream(error)
    message = " ".join(filter(None, [_message(error, content), upstream_message]))
    said = f"HTTP {status}: {message}" if message else f"HTTP {status}."
    details = objects(dig(error, "details")) + objects(dig(upstream, "details"))
    codes = f"{_codes(error)} {_codes(upstream)}"
    words = f"{codes} {message[:2000].casefold()}"
    wait = _retry_after(headers, details, words)

    def pause(advice: str, cause: ErrorCause | None = None) -> CallError:
        return CallError("pause", "rejected", f"{advice} {said}", cause=cause)

    if 300 <= status < 400:
        return pause("The address redirects, and calls never follow a redirect. Set base_url to its target.")
    if status == 403 and (reasons := _flagged_for(error)) is not None:
        return CallError("fail", "filtered", f"The provider's filter rejected the item{reasons}. {said}")
    if status == 403 and dig(error, "metadata", "error_type") == "refusal":
        return CallError("fail", "refused", f"The model refused the item. {said}")
    if status == 402 or _SPENT.search(codes) or (status in (400, 403) and _SPENT_WORDS.search(words)):
        return pause("The account's credit or quota is spent. Check its billing, then resume the judge.")
    if status == 429 and _out_for_the_day(details, words, wait):
        return pause("The daily quota is spent, or is zero. Raise it or wait, then resume the judge.")
    if status == 413 or (status == 429 and "request too large" in words):
        return CallError("fail", "too_long", f"The item is too large for the provider. {said}")
    if status in (429, 529) or (status >= 500 and _BUSY.search(words)):
        return CallError("slow_down", "provider_error", f"The provider asks for fewer calls. {said}", wait)
    if status < 500 and _FILTERED.search(words):
        return CallError("fail", "filtered", f"The provider's filter rejected the item. {said}")
    if status == 401 or (status < 500 and _BAD_KEY.search(words)):
        return pause(BAD_KEY_ADVICE)
    if status in (400, 403) and _ACCOUNT.search(words):
        return pause("The provider refuses this account. Check its standing and settings with the provider.")
    if status in (403, 407):
        return pause("The provider denies access. Check the key's permissions and quota for this model.")
    if status in (404, 405, 410):
        return pause("The model or the address is unknown. Check the model's name and base_url.")
    if status in (400, 422, 500) and _TOO_LONG.search(words):
        return CallError("fail", "too_long", f"The item is too long for the model. {said}")
    if status >= 500 or status in (408, 409, 425):
        failure: Failure = "timeout" if status in (408, 504) else "provider_error"
        billed, down = status in (504, 524), status == 503
        cause: ErrorCause | None = "schema_refused" if "response_format" in message else None
        return CallError("retry", failure, f"The provider failed. {said}", wait, billed=billed, down=down, cause=cause)
    # A failed generation names the schema too, but concerns one item.
    if _SCHEMA.search(words) and "json_validate_failed" not in codes:
        return pause("The model or server cannot force a JSON schema. Set output_mode to prompt.", "schema_refused")
    if _PARAMETER.search(words):
        return pause("The provider refuses a setting. Check the judge's max_tokens and parameters.")
    if _NO_MODEL.search(words):
        return pause("The model is unknown. Check its name.")
    return CallError("fail", "rejected", f"The provider rejected the request. {said}")


def refusal_of_images(error: CallError) -> CallError | None:
    """Tell an error that an item's image caused. It concerns that item, and must not stop the judge."""
    said = error.message.partition("HTTP ")[2]
    if error.action == "slow_down" or error.failure == "filtered" or not _ABOUT_IMAGES.search(said.casefold()):
        return None
    message = f"The item holds an image, which this judge did not take. HTTP {said}"
    return CallError("fail", "rejected", message, cause="images_refused")


def not_a_reply(content: bytes) -> CallError:
    """Explain a 200 that holds something else: a gateway's own error, or a proxy's web page."""
    body = parse(content)
    if error := dig(body, "error"):
        return replace(_error_in_a_200(error), billed=_used_tokens(body))
    start = content.decode(errors="replace")
    return CallError("retry", "provider_error", f"The answer is not a model's reply. Check base_url. {start}")


def broken_off(body: Any) -> CallError | None:
    """The error of a chat completion that failed after its 200 was sent. Its text is never a verdict."""
    error = dig(body, "choices", 0, "error")
    if not error and dig(body, "choices", 0, "finish_reason") != "error":
        return None
    if not (error := error or dig(body, "error")):
        return CallError("retry", "provider_error", "The provider failed while the model was writing.", billed=True)
    found = _error_in_a_200(error)
    turned_away = found.action in ("slow_down", "pause") and not dig(body, "choices", 0, "message", "content")
    return replace(found, billed=_used_tokens(body) or not turned_away)


def refuses(field: str, status: int, content: bytes) -> bool:
    """Whether an error is about this field of the request."""
    if status not in (400, 422):
        return False
    error = _error_object(content)
    message = _message(error, content)[:2000].casefold()
    return dig(error, "param") == field or (field in message and not _TOO_LONG.search(message))


def _error_in_a_200(error: Any) -> CallError:
    code = str(dig(error, "code"))
    status = int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else 502
    return call_error(status, {}, json.dumps({"error": error}).encode())


def _used_tokens(body: Any) -> bool:
    return any(count(dig(body, "usage", f"{part}_tokens")) for part in ("prompt", "completion"))


def _error_object(content: bytes) -> Any:
    """Gemini puts the error into a list, Mistral has no wrapper, and LM Studio gives only a string."""
    body = parse(content)
    body = dig(body, 0) if isinstance(body, list) else body
    return dig(body, "error") or body


def _message(error: Any, content: bytes) -> str:
    message = dig(error, "message") or dig(error, "detail") or error
    if message is None:
        return content.decode(errors="replace").strip()
    problems = dig(message, "detail") or message
    if isinstance(problems, list):  # validation errors; their `input` repeats the judged text
        parts = ((dig(p, "type"), dig(p, "loc"), dig(p, "msg")) for p in problems[:5])
        return "; ".join(" ".join(str(part) for part in problem if part) for problem in parts)
    return message if isinstance(message, str) else json.dumps(message, ensure_ascii=False)


def _codes(error: Any) -> str:
    names = [dig(error, key) for key in ("type", "code", "error_code", "status", "param")]
    names += [dig(error, "innererror", "code"), dig(error, "metadata", "error_type")]
    names += [detail.get("reason") for detail in objects(dig(error, "details"))]
    return " ".join(name[:100] for name in names if isinstance(name, str)).casefold()


def _upstream(error: Any) -> tuple[Any, str]:
    """Read the error that a gateway passes on from the provider behind it, and that error's message."""
    if not (raw := dig(error, "metadata", "raw")):
        return None, ""
    content = (string(raw) or json.dumps(raw)).encode(errors="replace")
    upstream = _error_object(content)
    # It may repeat the gateway's own key for that provider, which we cannot know.
    message = _WORD.sub(lambda word: "[key]" if _LIKE_A_KEY.search(word[0]) else word[0], _message(upstream, content))
    return upstream, f"({string(dig(error, 'metadata', 'provider_name')) or 'Upstream'}: {message})"


def _flagged_for(error: Any) -> str | None:
    """Word the reasons of OpenRouter's moderation or guardrail, without the judged text. None if neither spoke."""
    metadata = dig(error, "metadata")
    if not isinstance(metadata, dict) or not metadata.keys() & {"reasons", "flagged_input", "patterns"}:
        return None
    reasons = metadata.get("reasons")
    return f" ({', '.join(map(str, reasons))})" if reasons and isinstance(reasons, list) else ""


def _out_for_the_day(details: list[dict[str, Any]], words: str, wait: float | None) -> bool:
    """OpenAI's daily limit refills all day, and names the wait. Gemini names a short one that does not help."""
    if _daily(details) or _NO_QUOTA.search(words):
        return True
    return bool(_DAILY_WORDS.search(words)) and (wait is None or wait > SHORT_WAIT)


def _daily(details: list[dict[str, Any]]) -> bool:
    """Gemini words a limit for a minute and one for a day alike."""
    return any(
        "perday" in str(dig(violation, "quotaId")).casefold() or str(dig(violation, "quotaValue")) == "0"
        for detail in details
        for violation in objects(detail.get("violations"))
    )


def _retry_after(headers: Mapping[str, str], details: list[dict[str, Any]], words: str) -> float | None:
    header = headers.get("retry-after", "")
    delays = [str(detail.get("retryDelay")).removesuffix("s") for detail in details]
    for text, unit in [(headers.get("retry-after-ms", ""), 1000), (header, 1), *((d, 1) for d in delays)]:
        with suppress(ValueError):
            if math.isfinite(seconds := float(text) / unit):
                return min(max(seconds, 0), MAX_RETRY_AFTER)
    with suppress(ValueError, OverflowError):
        return min(max(parsedate_to_datetime(header).timestamp() - time.time(), 0), MAX_RETRY_AFTER)
    if named := _TRY_AGAIN.search(words):
        parts = re.findall(r"([\d.]+)([a-z]+)", named[1])
        return min(sum(float(number) * _SECONDS[name] for number, name in parts), MAX_RETRY_AFTER)
    return None
