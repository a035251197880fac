"""Put a question to a model or a bot, and read its answer. The reference answer is never sent."""

from dataclasses import replace

from judgeforge_core.domain.items import MAX_ITEM_CHARACTERS, Item
from judgeforge_core.domain.messages import Json, Message, Part, opened
from judgeforge_core.domain.text import clean, djb2, shorten
from judgeforge_core.domain.transcripts import plain_text
from judgeforge_core.domain.tries import Answer, Bot
from judgeforge_core.judging.prompt import Instructions, Prompt
from judgeforge_core.judging.providers.fields import content_text, dig, parse, string
from judgeforge_core.judging.replies import CallError, Reply

EMPTY = Answer(error="The reply was empty.")
_CUT_OFF = ("length", "max_tokens", "model_context_window_exceeded")
_SHAPES = {"chat": "choices[0].message.content", "plain": '"output"'}


def model_prompt(system: str, item: Item) -> Prompt:
    """Ask under `system`, which replaces the item's own system messages. The context precedes the last question."""
    turns: list[tuple[str, list[Part]]] = []
    for entry in item.history:
        if not isinstance(entry, Message):
            role, parts = "assistant", list[Part]([plain_text([entry])])  # no tools are offered, so a call is text
        elif entry.role in ("system", "developer") or entry.is_blank:
            continue
        else:
            role, parts = "assistant" if entry.role == "assistant" else "user", opened(entry.parts)
        if turns and turns[-1][0] == role:
            turns[-1][1].extend(parts)
        else:
            turns.append((role, parts))
    asked = next((parts for role, parts in reversed(turns) if role == "user"), None)
    if asked is None:
        asked = [item.question]
        turns.append(("user", asked))
    if item.context_text:
        asked.insert(0, f"<context>\n{item.context_text}\n</context>\n")
    chat = tuple(Message(role, tuple(parts)) for role, parts in turns)
    as_text = chat[0].text if len(chat) == 1 else plain_text(chat)
    return Prompt(Instructions(system, {}, djb2(system)), as_text, item, (), chat=chat)


def bot_prompt(bot: Bot, item: Item) -> Prompt:
    """Send the input as it is stored. A bot finds its own context."""
    body: Json = {"input": item.input}
    if bot.format == "chat":
        messages = [{"role": "user", "content": item.input}] if isinstance(item.input, str) else item.input
        body = {"messages": messages} | ({"model": bot.model} if bot.model else {})
    return Prompt(Instructions("", {}, ""), item.input_text, item, (), posted=body)


def read_model(result: Reply | CallError) -> Answer | CallError:
    """Read a model's reply. A refusal in words is an answer like any other."""
    if isinstance(result, Reply):
        return _answer(result.text, result.finish_reason)
    return result


def read_bot(bot: Bot, result: Reply | CallError) -> Answer | CallError:
    """Read a bot's reply. One of another shape is an error of the call, since the format may be the wrong one."""
    if isinstance(result, CallError):
        return replace(result, message=_about_a_bot(bot, result))
    body = parse((result.text or "").encode())
    holder, key = (dig(body, "choices", 0, "message"), "content") if bot.format == "chat" else (body, "output")
    if isinstance(holder, dict) and key in holder:
        text = content_text(holder[key]) or string(holder.get("refusal"))
        if text is not None or holder[key] in (None, ""):
            return _answer(text, string(dig(body, "choices", 0, "finish_reason")))
    said = shorten(result.text or "", 300) or "nothing"
    return CallError("retry", "unreadable", f"The reply has no text in {_SHAPES[bot.format]}. The bot sent: {said}")


def _answer(text: str | None, finish_reason: str | None) -> Answer:
    if not (text := clean(text or "")).strip():
        return EMPTY
    if len(text) > MAX_ITEM_CHARACTERS // 2:
        return Answer(error=f"The answer is longer than {MAX_ITEM_CHARACTERS // 2:,} characters.")
    return Answer(text=text, is_cut_off=finish_reason in _CUT_OFF)


def _about_a_bot(bot: Bot, error: CallError) -> str:
    """Leave out the transport's advice, which is about a judge's settings."""
    _, has_status, said = error.message.partition("HTTP ")
    if has_status and said[:3].isdigit():
        advice = ""
        if said.startswith("3"):
            advice = " Calls never follow a redirect: give its target as the address."
        elif said.startswith(("401", "403")):
            advice = " Check the key."
        return f"The bot answered HTTP {said.rstrip('.')}.{advice}"
    if error.failure == "timeout":
        return f"No reply came within {bot.timeout:g} s."
    return error.message.replace("base_url", "the address")
