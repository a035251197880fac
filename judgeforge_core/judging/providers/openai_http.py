"""The HTTP client of OpenAI's SDK, by itself.

The SDK's layer above it would slow judging by a quarter, and add headers from the environment.
"""

from collections.abc import Mapping

import httpx2
import openai

from judgeforge_core.judging.providers import transport


def open_http(address: str, key: str | None, headers: Mapping[str, str]) -> httpx2.AsyncClient:
    usual = transport.HEADERS | ({"Authorization": f"Bearer {key}"} if key else {})
    return openai.DefaultAioHttpClient(headers=usual, **transport.http_options(address, headers))
