import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# No test may find a real key, database or provider address.
_OUTSIDE = re.compile(
    r"(OPENAI|AZURE_OPENAI|ANTHROPIC|CLAUDE|MISTRAL|GEMINI|GOOGLE_API|OLLAMA|LMSTUDIO|JUDGE)_.*"
    r"|DATABASE_URL|APP_PASSWORD|SESSION_SECRET|(INGEST|ADMIN)_API_KEY|WEB_PORT"
    r"|JUDGEFORGE_(?!REFERENCE_DATA|PG_BIN|CHROMIUM).*"
)
for _name in [name for name in os.environ if _OUTSIDE.fullmatch(name)]:
    del os.environ[_name]


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("JUDGEFORGE_REFERENCE_DATA")
    if not folder:
        pytest.skip("JUDGEFORGE_REFERENCE_DATA does not name the folder of the public sets")
    return Path(folder)
