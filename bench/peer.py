"""arize-phoenix-evals on the same job, tuned: the aiohttp transport, and its limit of 5 requests a second lifted.

Runs in its own environment: `peer.py URL ITEMS IN_FLIGHT SETTINGS_JSON`. It stores nothing.
"""

import asyncio
import os
import sys
import urllib.request

os.environ["PHOENIX_TELEMETRY_ENABLED"] = "false"

import openai
import pandas as pd
from phoenix.evals import LLM, async_evaluate_dataframe, create_classifier


async def main(url: str, items: int, in_flight: int, settings: str) -> None:
    transport = openai.DefaultAioHttpClient()
    model = LLM(
        provider="openai",
        model="gpt-4o-mini",  # a name that it knows to take a schema
        base_url=f"{url}/v1",
        api_key="stub",
        initial_per_second_request_rate=100_000,
        async_client_kwargs={"http_client": transport},
    )
    template = "The answer correctly answers the question.\nQuestion: {question}\nAnswer: {answer}"
    judge = create_classifier(name="correct", prompt_template=template, llm=model, choices={"pass": 1, "fail": 0})
    for count in (16, items):  # the first is to warm up
        urllib.request.urlopen(f"{url}/reset", settings.encode()).close()
        rows = pd.DataFrame({"question": f"What is {n} plus {n}?", "answer": f"It is {2 * n}."} for n in range(count))
        scored = await async_evaluate_dataframe(
            dataframe=rows, evaluators=[judge], concurrency=in_flight, hide_tqdm_bar=True
        )
        assert all(score["score"] == 1 for score in scored["correct_score"])
    await transport.aclose()


asyncio.run(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]))
