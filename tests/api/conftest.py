import pytest
from starlette.testclient import TestClient

from judgeforge_core.api import app
from tests import build


@pytest.fixture(scope="session")
def api_app():
    return app.create()


@pytest.fixture
def client(api_app, database):
    with TestClient(api_app, headers={"X-API-Key": "admin-key"}) as made:
        yield made


@pytest.fixture
def api(client):
    """`api("GET /items", dataset="live")` checks the status, and gives the JSON."""

    def call(route, body=None, /, status=200, **query):
        method, path = route.split(" ", 1)
        sent = {"content": body} if isinstance(body, bytes | str) else {"json": body}
        answer = client.request(method, f"/api{path}", params=query, **sent)
        assert answer.status_code == status, answer.text
        return answer.json() if answer.content else None

    return call


@pytest.fixture
def golden(database):
    """Twelve labelled items, three recorded judges, and a finished run of a code judge, whose id this gives."""
    truth = [n % 2 == 0 for n in range(12)]
    answers = [{"output": "yes" if good else "no", "reference": "yes", "bot": "shop"} for good in truth]
    build.items([{"id": f"i{n}", "input": f"Question {n}", **answer} for n, answer in enumerate(answers)])
    build.ratings(truth, metric="correctness")
    for wrong, rater in enumerate("abc"):
        said = [value != (n == wrong) for n, value in enumerate(truth)]
        build.ratings(said, metric="correctness", rater=rater, rater_kind="judge")
    return build.run(raters=["code-contains"], metrics=["correctness"]).run.id
