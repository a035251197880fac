import pytest

from judgeforge_core.mcp import server
from tests.mcp_server.client import connected, rightly


@pytest.fixture
def tools(database, provider, configure):
    """A server in this process, whose JUDGE_MODEL is the stand-in."""
    configure(JUDGE_API_BASE=provider.url, JUDGE_MODEL="large")
    provider.answer = rightly
    with connected(server.create()) as call:
        yield call
