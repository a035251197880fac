"""An error's advice names things as the caller's door does."""

import pytest
from starlette.testclient import TestClient

import judgeforge
from judgeforge.errors import JudgeForgeError
from judgeforge_core.api import app as api
from judgeforge_core.services.catalog import lookup
from tests.python.conftest import CODE

TWICE = [{"id": "a", "input": "One", "output": "1"}, {"id": "a", "input": "Two", "output": "2"}]


def test_python_is_told_of_its_arguments(lab, tmp_path):
    (tmp_path / "old.csv").write_bytes("input,output\nCafé?,Oui\n".encode("cp1252"))
    for rows, advice in [
        (TWICE, 'columns={"id": ""}'),
        ([{"what": "Q", "output": "A"}], 'columns={"input": "COLUMN"}'),
        ([{"input": "Q", "split": "odd"}], 'columns={"split": ""}'),
        ([{"input": "Q", "created_at": "soon"}], 'columns={"created_at": ""}'),
        ([{"input": "Q", "created_at": "01/02/2026"}], "Write dates as 2026-12-31"),
        ([{"input": "Q", "output": "A"}, {"input": "", "output": "A"}], "Pass only rows that have an input"),
        (tmp_path / "old.csv", 'encoding="cp1252"'),
    ]:
        with pytest.raises(JudgeForgeError) as raised:
            lab.evaluate(rows, **CODE)
        assert advice in str(raised.value) and "--" not in str(raised.value)
    assert lab.evaluate(TWICE, columns={"id": ""}, **CODE).run


def test_the_api_is_told_of_its_parameters(database):
    client = TestClient(api.create(), headers={"X-API-Key": "admin-key"})
    refusal = client.post("/api/import", params={"dataset": "bot", "filename": "rows.json"}, json=TWICE)
    assert "(map=id=)" in refusal.json()["detail"]


def test_a_missing_metric_or_baseline_is_named_as_python_does(lab):
    rows = [{"input": "Q", "output": "A", "h": "pass"}]
    with pytest.raises(JudgeForgeError, match="`labels`"):
        lab.evaluate(rows, labels={"h": "nope"}, **CODE)
    with pytest.raises(JudgeForgeError, match="metric or a rubric"):
        lab.evaluate(rows, **CODE | {"metrics": None})
    with pytest.raises(JudgeForgeError, match="baseline must be"):
        lab.evaluate(rows, **CODE).diff(None)


def test_an_argument_of_another_type_is_named(lab):
    rows = [{"input": "Q", "output": "A"}]
    for name, call in [
        ("columns", lambda: lab.evaluate(rows, columns=["a"], **CODE)),
        ("labels", lambda: lab.evaluate(rows, labels="a", **CODE)),
        ("metrics", lambda: lab.evaluate(rows, **CODE | {"metrics": 5})),
        ("path", lambda: lab.apply(5)),
        ("url", lambda: judgeforge.connect(5, "key")),
        ("outage_wait", lambda: judgeforge.connect(outage_wait="soon")),
    ]:
        with pytest.raises(JudgeForgeError, match=f"^{name} must be "):
            call()


def test_a_wrong_option_is_worded_plainly(cli):
    trying = ("try", "--dataset", "d", "--judge", "j", "--bot", "http://127.0.0.1:1")
    for arguments, said in [
        (("gate", "--threshold", "x"), "'--threshold': must be a number"),
        (("gate", "--min-kappa", "2"), "'--min-kappa': must be at most 1"),
        (("report", "--week", "x"), "'--week': must be a date, such as 2026-03-31"),
        ((*trying, "--bot-format", "z"), "--bot-format: must be 'chat' or 'plain'"),
    ]:
        assert cli(*arguments, status=2)["error"].endswith(said)


def test_a_list_of_names_says_that_it_was_cut():
    assert str(lookup.missing("dataset", "x", [f"bot-{n}" for n in range(15)])).endswith(" and 3 more.")
