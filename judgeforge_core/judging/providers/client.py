"""One way to ask any judge that makes calls. A call ends in a reply or an error, never in an exception."""

import asyncio
import hashlib
import json
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from typing import Protocol, TypeVar

from judgeforge_core.domain.errors import SetupError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.text import clean, shorten
from judgeforge_core.judging.prices import cost_of
from judgeforge_core.judging.prompt import Prompt
from judgeforge_core.judging.providers import entra
from judgeforge_core.judging.providers.bodies import request_body
from judgeforge_core.judging.providers.errors import BAD_KEY_ADVICE, refusal_of_images
from judgeforge_core.judging.providers.keys import Extras
from judgeforge_core.judging.providers.window import overflow
from judgeforge_core.judging.replies import CallError, Reply

MAX_MESSAGE_CHARACTERS = 600
MAX_LIST_SECONDS = 20
MIN_SECRET_CHARACTERS = 8  # a shorter key is a dummy, such as "x", and replacing it would damage verdicts

T = TypeVar("T")


class Client(Protocol):
    notes: list[str]

    async def ask(self, prompt: Prompt) -> Reply | CallError: ...

    async def list_models(self) -> list[str] | CallError: ...

    async def aclose(self) -> None: ...


def open_client(
    judge: Judge,
    address: str | None,
    key: str | None,
    env: Mapping[str, str] = os.environ,
    *,
    extras: Extras | None = None,
) -> Client:
    """A client for one event loop. `env` is for the claude program alone.

    The first client of a kind imports its SDK, which takes seconds. A loop that has other work
    can run this in a thread.
    """
    key = (key or "").strip() or None
    extras = extras or Extras()
    if judge.secret_headers and not extras.headers:
        return _Unusable("The values of the judge's secret headers are missing.")
    if judge.auth == "entra" and not extras.entra:
        return _Unusable("The variables to sign in with Entra ID are missing.")
    headers = {**judge.headers, **extras.headers}
    try:
        sign_in = entra.SignIn(extras.entra) if extras.entra else None
        back_end = _back_end(judge, address, key, headers, env)
    except SetupError as error:
        return _Unusable(str(error))
    secrets = [key or "", *extras.headers.values(), *(extras.entra.get(name, "") for name in entra.SECRETS)]
    return _Guarded(judge, back_end, secrets, headers, sign_in)


def request_hash(judge: Judge, address: str | None, prompt: Prompt) -> bytes:
    """Hash the request. Where two hashes are equal, one's verdict can stand for the other."""
    request = [judge.provider, address, request_body(judge, prompt), prompt.instructions.schema]
    if judge.model_headers:
        request.append(judge.model_headers)
    return hashlib.sha256(json.dumps(request, default=str).encode()).digest()


def _back_end(
    judge: Judge, address: str | None, key: str | None, headers: Mapping[str, str], env: Mapping[str, str]
) -> Client:
    # The SDKs are slow to import, so only the one in use is loaded.
    if judge.provider == "claude-cli":
        from judgeforge_core.judging.providers.claude_cli import ClaudeProgram

        return ClaudeProgram(judge, env)
    if not address or not address.lower().startswith(("http://", "https://")):
        return _Unusable("The judge needs an address that starts with http:// or https://.")
    if key and not (key.isascii() and key.isprintable()):
        return _Unusable("The key holds a line break or another character that no key has. Enter it again.")
    try:
        if judge.provider == "anthropic":
            from judgeforge_core.judging.providers.anthropic_messages import AnthropicMessages

            return AnthropicMessages(judge, address, key, headers)
        if judge.provider == "webhook":
            from judgeforge_core.judging.providers.webhook import Webhook

            return Webhook(judge, address, key, headers)
        from judgeforge_core.judging.providers.chat_completions import ChatCompletions

        return ChatCompletions(judge, address, key, headers)
    except SetupError:
        raise
    except Exception as error:
        return _Unusable(f"The judge's address cannot be used: {error}")


class _Unusable:
    def __init__(self, reason: str) -> None:
        self.notes: list[str] = []
        self._error = CallError("pause", "rejected", reason)

    async def ask(self, prompt: Prompt) -> CallError:
        return self._error

    async def list_models(self) -> CallError:
        return self._error

    async def aclose(self) -> None:
        """Nothing was opened."""


class _Guarded:
    """What holds for every back end: sign-in, time limit, price, and text that is safe to store and show."""

    def __init__(
        self,
        judge: Judge,
        back_end: Client,
        secrets: Iterable[str],
        headers: dict[str, str],
        sign_in: entra.SignIn | None,
    ) -> None:
        self.notes = back_end.notes
        self._judge = judge
        self._secrets = {form for secret in secrets for form in _forms(secret)}
        self._headers = headers  # the back end reads them for each request
        self._sign_in = sign_in
        self._back_end = back_end

    async def ask(self, prompt: Prompt) -> Reply | CallError:
        answer = await self._within(self._judge.timeout, lambda: self._ask(prompt))
        return replace(answer, asked=prompt.user) if isinstance(answer, CallError) else answer

    async def list_models(self) -> list[str] | CallError:
        models = await self._within(min(self._judge.timeout, MAX_LIST_SECONDS), self._back_end.list_models)
        return models if isinstance(models, CallError) else [self._safe(name) for name in models]

    async def aclose(self) -> None:
        await self._back_end.aclose()
        if self._sign_in:
            await self._sign_in.aclose()

    async def _ask(self, prompt: Prompt) -> Reply | CallError:
        judge = self._judge
        if judge.context_tokens and (error := overflow(judge, prompt, judge.context_tokens)):
            return error
        reply = await self._back_end.ask(prompt)
        if isinstance(reply, Reply):
            return self._priced_and_safe(reply)
        if prompt.images and (refusal := refusal_of_images(reply)):
            return refusal
        if not reply.discarded:
            return reply
        discarded = self._priced_and_safe(reply.discarded)
        return replace(reply, discarded=discarded, cost=discarded.cost)

    def _priced_and_safe(self, reply: Reply) -> Reply:
        judge = self._judge
        model = reply.model and shorten(self._safe(reply.model), 300)
        cost = 0.0 if judge.input_price == judge.output_price == 0 else None
        saved = None
        if reply.input_tokens is not None and reply.output_tokens is not None:
            cached = (reply.cached_tokens or 0, reply.cache_write_tokens or 0)
            cost = cost_of(judge, model, reply.input_tokens, reply.output_tokens, *cached)
            if cost is not None and any(cached):
                saved = (cost_of(judge, model, reply.input_tokens, reply.output_tokens) or 0) - cost
        return replace(
            reply,
            text=reply.text and self._safe(reply.text),
            finish_reason=reply.finish_reason and shorten(self._safe(reply.finish_reason), 100),
            model=model,
            refusal=reply.refusal and self._safe(reply.refusal),
            cost=cost,
            saved=saved,
        )

    async def _within(self, seconds: float, call: Callable[[], Awaitable[T | CallError]]) -> T | CallError:
        try:
            # Outside the time limit, whose passing counts as a call that may be billed.
            if refusal := await self._renew_token():
                return self._safe_error(refusal)
            async with asyncio.timeout(seconds):
                result = await call()
        except TimeoutError:
            advice = "Raise the judge's timeout, or lower its max_in_flight."
            return CallError("retry", "timeout", f"No reply came within {seconds:g} s. {advice}", billed=True)
        except Exception as error:
            result = CallError("fail", "internal", f"The call failed: {type(error).__name__}: {error}")
        return self._safe_error(result) if isinstance(result, CallError) else result

    async def _renew_token(self) -> CallError | None:
        if not self._sign_in:
            return None
        token = await self._sign_in.token()
        if isinstance(token, CallError):
            return token
        self._headers["Authorization"] = f"Bearer {token}"
        self._secrets.add(token)
        return None

    def _safe_error(self, error: CallError) -> CallError:
        from judgeforge_core.judging.providers.network import proxy_passwords

        message = error.message.replace(BAD_KEY_ADVICE, entra.REFUSED) if self._sign_in else error.message
        message = _hidden(message, [*self._secrets, *proxy_passwords()], shortest=4)
        return replace(error, message=shorten(clean(message), MAX_MESSAGE_CHARACTERS))

    def _safe(self, text: str) -> str:
        return clean(_hidden(text, self._secrets, MIN_SECRET_CHARACTERS))


def _forms(secret: str) -> set[str]:
    """List how a server may repeat it: without a word such as Bearer, and escaped for JSON."""
    plain = {secret, secret.rpartition(" ")[2]}
    escaped = {json.dumps(form)[1:-1] for form in plain}
    return plain | escaped | {form.replace("/", "\\/") for form in escaped}


def _hidden(text: str, secrets: Iterable[str], shortest: int) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, "[key]")
    return text
