"""One call to a judge, through the real client."""

import asyncio

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.judging.item_text import item_text
from judgeforge_core.judging.prompt import Prompt, instructions_for
from judgeforge_core.judging.providers.client import open_client
from judgeforge_core.judging.providers.keys import address

CORRECT = Metric(name="correct", type="boolean", judge_instructions="Is the answer right?")
STARS = Metric(name="stars", type="numeric", min=1, max=5, step=1)
TONE = Metric(name="tone", type="categorical", categories=("friendly", "neutral", "rude"))
BETTER = Metric(name="better", type="pairwise")
ITEM = Item(input="What is the capital of France?", output="Paris.")
KEY = "sk-test-0123456789abcdef"


def judge_at(stand_in, provider="openai-compatible", **fields):
    url = stand_in.webhook_url if provider == "webhook" else stand_in.url
    return Judge(**{"name": "j", "provider": provider, "base_url": url, "model": "m"} | fields)


def prompt_for(judge, item, metrics, order="AB"):
    return Prompt(instructions_for(judge, metrics), item_text(item, metrics, order).text, item, tuple(metrics), order)


def with_client(judge, use, key=KEY, **options):
    async def run():
        client = open_client(judge, address(judge, {}), key, **options)
        try:
            return await use(client)
        finally:
            await client.aclose()

    return asyncio.run(run())


def ask(judge, item=ITEM, metrics=(CORRECT,), order="AB", **options):
    return with_client(judge, lambda client: client.ask(prompt_for(judge, item, metrics, order)), **options)
