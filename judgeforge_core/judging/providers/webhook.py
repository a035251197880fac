"""A judge behind any HTTP address: it gets the item, prompt and schema, and returns the verdict."""

from collections.abc import Mapping

from judgeforge_core.domain.judges import Judge
from judgeforge_core.judging.prompt import Prompt
from judgeforge_core.judging.providers import transport
from judgeforge_core.judging.providers.bodies import Body, request_body
from judgeforge_core.judging.providers.errors import not_a_reply
from judgeforge_core.judging.providers.fields import dig, parse
from judgeforge_core.judging.providers.openai_http import open_http
from judgeforge_core.judging.replies import CallError, Reply


class Webhook:
    def __init__(self, judge: Judge, address: str, key: str | None, headers: Mapping[str, str]) -> None:
        self.notes: list[str] = []
        self._judge = judge
        self._address = address
        self._http = open_http(address, key, headers)

    async def ask(self, prompt: Prompt) -> Reply | CallError:
        content = transport.content_of(await self._post(request_body(self._judge, prompt)))
        if isinstance(content, CallError):
            return content
        if content.lstrip()[:9].lower().startswith((b"<!doctype", b"<html")):
            return not_a_reply(content)
        if len(content) < 100 and dig(parse(content), "message") == "Workflow was started":
            advice = "Set the Webhook node to respond when the last node finishes."
            return CallError("pause", "rejected", f"The n8n workflow answers before it has a verdict. {advice}")
        return Reply(content.decode(errors="replace"), "stop", self._judge.model or None)

    async def list_models(self) -> list[str]:
        return []

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _post(self, body: Body) -> transport.Answer:
        address = self._address
        answer = await transport.answer_of(self._http.post(address, json=body), address)
        # A judge's address is kept without its final slash, which some web frameworks insist on.
        if not isinstance(answer, CallError) and answer.next_request and answer.next_request.url == f"{address}/":
            self._address = f"{address}/"
            return await transport.answer_of(self._http.post(self._address, json=body), address)
        return answer
