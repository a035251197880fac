"""OpenAI's chat completions, and every server that imitates them."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import httpx2

from judgeforge_core.domain.judges import Judge
from judgeforge_core.judging.prices import cost_of
from judgeforge_core.judging.prompt import Prompt
from judgeforge_core.judging.providers import transport
from judgeforge_core.judging.providers.bodies import Body, request_body
from judgeforge_core.judging.providers.errors import broken_off, call_error, not_a_reply
from judgeforge_core.judging.providers.fields import content_text, count, dig, parse, string
from judgeforge_core.judging.providers.openai_http import open_http
from judgeforge_core.judging.providers.presets import dialect
from judgeforge_core.judging.providers.window import ServerWindow
from judgeforge_core.judging.replies import CallError, Reply


class _UnreachableError(Exception):
    def __init__(self, error: CallError) -> None:
        self.error = error


class ChatCompletions:
    def __init__(self, judge: Judge, address: str, key: str | None, headers: Mapping[str, str]) -> None:
        self._judge = judge
        self._http = open_http(address, key or transport.NO_KEY, headers)
        self._address, _, self._query = address.partition("?")
        completions = self._url(f"{self._address}/chat/completions")
        self._poster = transport.Poster(judge, lambda body: self._request(completions, body))
        self.notes = self._poster.notes
        cuts_silently = dialect(judge) in ("ollama", "lmstudio")
        self._window = ServerWindow(judge, self._native) if cuts_silently else None

    async def ask(self, prompt: Prompt) -> Reply | CallError:
        body = request_body(self._judge, prompt)
        if self._window is None:
            return await self._complete(body)
        try:
            window = await self._window.current()
        except _UnreachableError as unreachable:
            return unreachable.error
        fitted = window.fit(self._judge, prompt, body)
        reply = fitted if isinstance(fitted, CallError) else await self._complete(fitted)
        return reply if isinstance(reply, CallError) else window.check(reply)

    async def list_models(self) -> list[str] | CallError:
        if dialect(self._judge) == "azure":
            return []  # Azure lists the models that it sells, while a call names a deployment
        return transport.model_names(await self._request(self._url(f"{self._address}/models"), None))

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _complete(self, body: Body) -> Reply | CallError:
        content = await self._poster.send(body)
        return content if isinstance(content, CallError) else self._reply(content)

    def _url(self, without_query: str) -> httpx2.URL:
        return httpx2.URL(without_query, params=self._query)

    async def _request(self, url: httpx2.URL, body: Body | None) -> transport.Answer:
        if body is None:
            request = self._http.get(url)
        else:
            request = self._http.post(url, content=json.dumps(body, default=str).encode())
        return await transport.answer_of(request, self._address)

    async def _native(self, path: str, body: Body | None) -> Any:
        answer = await self._request(self._url(self._address.removesuffix("/v1") + path), body)
        if isinstance(answer, CallError):
            raise _UnreachableError(replace(answer, billed=False))
        found = parse(answer.content)
        if answer.is_success or not dig(found, "error"):
            return found
        return replace(call_error(answer.status_code, answer.headers, answer.content), billed=False)

    def _reply(self, content: bytes) -> Reply | CallError:
        body = parse(content)
        message = dig(body, "choices", 0, "message")
        finish = string(dig(body, "choices", 0, "finish_reason"))
        error = broken_off(body)
        if not error and not isinstance(message, dict) and not finish:
            return not_a_reply(content)
        text = content_text(dig(message, "content"))
        if not text and dialect(self._judge) == "lmstudio" and self._judge.output_mode == "schema":
            # LM Studio applies the schema to a reasoning model's thinking, which then is the verdict.
            thinking = string(dig(message, "reasoning_content")) or ""
            text = thinking if isinstance(parse(thinking.encode(errors="replace")), dict) else text
        refusal = string(dig(message, "refusal")) or None
        usage = dig(body, "usage")
        sent, written, total = (count(dig(usage, f"{part}_tokens")) for part in ("prompt", "completion", "total"))
        if sent is not None and total is not None:
            written = max(written or 0, total - sent)  # Gemini counts thinking only in the total
        if error:
            cost = cost_of(self._judge, string(dig(body, "model")), sent, written or 0) if sent else None
            return replace(error, cost=cost)
        return Reply(
            text=refusal or text,
            finish_reason="refusal" if refusal else finish,
            model=string(dig(body, "model")),
            input_tokens=sent or None,  # a gateway that does not count gives zeros
            output_tokens=written if sent else written or None,
            cached_tokens=count(dig(usage, "prompt_tokens_details", "cached_tokens")),
            cache_write_tokens=count(dig(usage, "prompt_tokens_details", "cache_write_tokens")),
            refusal=refusal,
        )
