"""Schemathesis sends valid and invalid requests to every route. No worker runs, so no judge is called."""

import re
from collections import Counter
from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from judgeforge_core.services.setup import connections

EXAMPLES = 2  # for each route and mode
CALLS_A_JUDGE = re.compile(r"/api/judges/{name}/(test|models)")
NAMES = {"metrics": "tone", "rubrics": "summary", "judges": "code-overlap", "juries": "panel", "monitors": "watch"}


@pytest.fixture
def real(api, golden, monkeypatch):
    """Values that exist, so that requests get past 404."""
    monkeypatch.setattr(connections, "open_client", lambda *_: pytest.fail("a request tried to call a judge"))
    api("POST /juries", {"name": "panel", "judges": ["code-contains", "code-exact-match"]})
    api("POST /monitors", {"name": "watch", "dataset": "golden", "judge": "code-contains"})
    return {
        **dict.fromkeys(("dataset", "anchors"), "golden"),
        **dict.fromkeys(("judge", "a"), "code-contains"),
        "b": "b",
        "against": "person",
        "judges": ["code-contains"],
        "metric": "correctness",
        "final": "code-overlap",
        "metrics": ["correctness"],
        "rubric": "default",
        "item_id": "i1",
        "items": ["i1"],
        "where": ["bot=shop"],
        "run_id": golden,
        "round_id": 1,
        "try_id": 1,
        "monitor": "watch",
        "replacement_id": 1,
        "problem_id": api("POST /problems", {"name": "Rude"}, status=201, dataset="golden")["id"],
        "filename": "rows.csv",
    }


def test_no_request_gets_a_server_error(api_app, real):
    schema = schemathesis.openapi.from_asgi("/openapi.json", api_app)
    operations = [found.ok() for found in schema.get_all_operations() if not CALLS_A_JUDGE.match(found.ok().path)]
    statuses = Counter()

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(data=st.data())
    def send(operation, mode, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        known = real | {"name": NAMES.get(operation.path.split("/")[2], "new")}
        for part in (case.path_parameters, case.query, case.body):
            for key in [key for key in part if key in known] if isinstance(part, dict) else ():
                if data.draw(st.integers(0, 9)) < 9:
                    part[key] = known[key]
        answer = case.call(headers={"X-API-Key": "admin-key"})
        statuses[answer.status_code // 100] += 1
        assert answer.status_code < 500, case

    # Deletions come last, and that of the dataset last of all.
    for operation in sorted(operations, key=lambda each: (each.method == "delete", each.path == "/api/datasets")):
        send(operation, GenerationMode.POSITIVE)
        if list(operation.query) or list(operation.body):
            send(operation, GenerationMode.NEGATIVE)
    assert statuses[2] > len(operations)


def test_no_awkward_value_among_real_ones_gets_a_server_error(api_app, client, real):
    awkward = {
        "string": ["", "a\0=%_\\'", "tone", "panel", "tone@9"],
        "integer": [0, 2**63],
        "date": ["0001-01-01", "9999-12-31"],
        "date-time": ["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00"],
    }
    tried = set()
    for path, methods in api_app.openapi()["paths"].items():
        if "get" not in methods or CALLS_A_JUDGE.match(path):
            continue
        parameters = methods["get"].get("parameters", [])
        known = real | {"name": NAMES.get(path.split("/")[2], ""), "part": "scores"}
        required = {each["name"]: known[each["name"]] for each in parameters if each["required"]}
        for parameter in parameters:
            schema = parameter["schema"].get("anyOf", [parameter["schema"]])[0]
            schema = schema.get("items", schema)
            for value in awkward.get(schema.get("format") or schema.get("type"), []):
                values = required | {parameter["name"]: value}
                address = path.format(**{name: quote(str(each)) for name, each in values.items()})
                assert client.get(address, params=values).status_code < 500, (path, values)
                tried.add(value)
    assert tried == {value for values in awkward.values() for value in values}
