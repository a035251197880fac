"""Ollama and LM Studio cut a long prompt without a word, so an item that does not fit is never sent."""

import asyncio
import math
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any

from judgeforge_core.domain.judges import Judge
from judgeforge_core.judging.prompt import Prompt
from judgeforge_core.judging.providers.bodies import TOKENS_PER_VERDICT, Body, output_limit
from judgeforge_core.judging.providers.fields import count, dig, objects
from judgeforge_core.judging.providers.presets import dialect
from judgeforge_core.judging.replies import CallError

DEFAULT_WINDOW = 4096
SMALLEST_WINDOW = 2048
TEMPLATE_TOKENS = 64
REMEMBER_SECONDS = 15

_PIECE = re.compile(r"[A-Z]?[a-z]{1,4}|[A-Z]{1,2}|[!-~\n\t]| {2,4}")

Native = Callable[[str, Body | None], Awaitable[Any]]


def most_tokens(text: str) -> int:
    """A high estimate. Digits, signs and scripts other than Latin take far more tokens than English words."""
    return _PIECE.subn("", text)[1] + math.ceil((len(text.encode()) - len(text)) * 0.75)


def overflow(judge: Judge, prompt: Prompt, window: int) -> CallError | None:
    """The refusal of a prompt that leaves no room for its verdict."""
    text = prompt.instructions.system + prompt.user
    reserved = TEMPLATE_TOKENS + min(output_limit(judge, prompt), TOKENS_PER_VERDICT * len(prompt.metrics))
    if len(text.encode()) + reserved <= window or (needed := most_tokens(text) + reserved) <= window:
        return None
    return CallError(
        "fail",
        "too_long",
        f"The item needs up to {needed:,} tokens and the model's context holds {window:,}, so it was not "
        "sent. Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), and set the judge's "
        "context_tokens to match.",
    )


class ServerWindow:
    """The context size that the server has loaded the model with, which is not the most that it could."""

    def __init__(self, judge: Judge, native: Native) -> None:
        self._judge = judge
        self._native = native
        self._lock = asyncio.Lock()
        self._size: int | None = None
        self._asked = -math.inf

    async def overflow(self, prompt: Prompt) -> CallError | None:
        judge = self._judge
        async with self._lock:
            long = overflow(judge, prompt, SMALLEST_WINDOW) is not None
            if time.monotonic() - self._asked > REMEMBER_SECONDS or (long and self._size is None):
                self._size, self._asked = await self._loaded_size(), time.monotonic()
            if long and self._size is None and dialect(judge) == "ollama":
                # A request without a prompt only loads the model.
                await self._native("/api/generate", {"model": judge.model, "stream": False})
                self._size = await self._loaded_size()
        # A server that is only on Ollama's or LM Studio's port, and does not answer as they do, is neither.
        size = self._size or (DEFAULT_WINDOW if judge.provider == dialect(judge) else None)
        return overflow(judge, prompt, size) if size else None

    async def _loaded_size(self) -> int | None:
        if dialect(self._judge) == "ollama":
            path, listing, name, size = "/api/ps", "models", "name", "context_length"
        else:
            path, listing, name, size = "/api/v0/models", "data", "id", "loaded_context_length"
        wanted = self._judge.model.casefold().removesuffix(":latest")
        for model in objects(dig(await self._native(path, None), listing)):
            if str(model.get(name)).casefold().removesuffix(":latest") == wanted:
                return count(model.get(size))
        return None
