"""A model provider on loopback that passes every answer. `POST /reset` sets its behaviour and clears its log."""

import asyncio
import json
import math
import random
import sys
import time
from typing import Any

from aiohttp import web

SIGMA = 1.0  # of the log-normal latency


class Stub:
    def __init__(self) -> None:
        self.start({})

    def start(self, settings: dict[str, Any]) -> None:
        self.latency, self.uneven = settings.get("latency", 0), settings.get("uneven", False)
        self.capacity = settings.get("capacity", math.inf)
        self.chance = random.Random(1)
        self.in_flight = self.refused = 0
        self.arrivals: list[float] = []
        self.answers: list[float] = []

    async def complete(self, request: web.Request) -> web.Response:
        body = await request.json()
        self.arrivals.append(time.time())
        if self.in_flight >= self.capacity:
            self.refused += 1
            error = {"error": {"type": "rate_limit_error", "message": "Too many requests in flight."}}
            return web.json_response(error, status=429, headers={"Retry-After": "1"})
        self.in_flight += 1
        try:
            if self.latency:
                spread = self.chance.lognormvariate(-(SIGMA**2) / 2, SIGMA) if self.uneven else 1
                await asyncio.sleep(self.latency * spread)
        finally:
            self.in_flight -= 1
        self.answers.append(time.time())
        content = json.dumps(_instance(body["response_format"]["json_schema"]["schema"]))
        choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 300, "completion_tokens": 20, "total_tokens": 320}
        reply = {"id": "1", "object": "chat.completion", "created": 0, "model": body["model"]}
        return web.json_response(reply | {"choices": [choice], "usage": usage})

    async def stats(self, request: web.Request) -> web.Response:
        if request.method == "POST":
            self.start(await request.json())
        return web.json_response({"arrivals": self.arrivals, "answers": self.answers, "refused": self.refused})


def _instance(schema: dict[str, Any]) -> Any:
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: _instance(child) for name, child in schema["properties"].items()}
    return {"boolean": True, "string": "The answer is right."}.get(schema["type"], 1)


if __name__ == "__main__":
    stub, app = Stub(), web.Application()
    app.router.add_post("/v1/chat/completions", stub.complete)
    app.router.add_get("/stats", stub.stats)
    app.router.add_post("/reset", stub.stats)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), backlog=4096, access_log=None, print=None)
