import pytest

from judgeforge_core.domain.errors import InputError, SetupError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.files.lab_yaml import read_lab
from judgeforge_core.services.scoring import trials
from judgeforge_core.services.setup import connections
from judgeforge_core.store.postgres import db
from tests import build
from tests.figures.marked import ON
from tests.judging.calls import CORRECT, judge_at
from tests.provider import Http, StandIn

SECRET = "gate/s3cret-0123456789"
GATEWAY = {"headers": {"X-Team": "support"}, "secret_headers": ["X-Gate"]}
PASTED = connections.Pasted("", {"X-Gate": SECRET})


@pytest.mark.parametrize("kind", ["openai-compatible", "anthropic", "azure", "webhook"])
def test_every_back_end_sends_them_in_place_of_its_own(database, provider, kind):
    judge = judge_at(provider, kind, headers={"user-agent": "ours"}, secret_headers=["authorization"])
    trials.test(judge, connections.Pasted("", {"authorization": SECRET}))
    sent = provider.headers[0]
    assert (sent.getall("User-Agent"), sent.getall("Authorization")) == (["ours"], [SECRET])


def test_a_secret_value_is_sent_and_shown_nowhere(api, client, provider, caplog):
    caplog.set_level("DEBUG")
    connections.save(judge_at(provider, **GATEWAY))
    assert "JUDGE_J_HEADER_X_GATE" in api("POST /judges/j/test", status=422)["detail"]
    assert provider.visits == []
    shown = [api("PUT /judges/j/secret-header", {"header": "x-gate", "value": f"Bearer {SECRET}"})]
    assert shown[0]["header_sources"] == {"X-Gate": "pasted"}
    provider.script(f'{{"explanation": "{SECRET}", "value": true}}', Http(401, {"error": f"Bad token {SECRET}"}))
    shown += [api("POST /judges/j/test"), api("POST /judges/j/test", status=422), api("GET /judges/j")]
    assert (provider.headers[0]["X-Gate"], provider.headers[0]["X-Team"]) == (f"Bearer {SECRET}", "support")
    exported = client.get("/api/lab").text
    assert read_lab(exported.encode()).judges[-1] == judge_at(provider, **GATEWAY)
    stored = [db.column(f"SELECT t::text FROM {table} t") for table in ("versions", "judge_headers")]
    assert (
        "s3cret"
        not in f"{shown} {exported} {stored} {connections.connect(judge_at(provider, **GATEWAY))} {caplog.text}"
    )
    api("DELETE /judges/j/secret-header", header="X-Gate", status=204)
    assert api("GET /judges/j/connection")["header_sources"] == {"X-Gate": None}


def test_a_pasted_value_stays_with_its_address_and_name(database, provider):
    judge = judge_at(provider, **GATEWAY)
    with StandIn() as other:
        for edit in ({"base_url": other.url}, {"secret_headers": []}):
            connections.save(judge, PASTED)
            connections.save(judge.changed(model="another"))
            assert connections.connect(judge).extras.headers == {"X-Gate": SECRET}
            assert connections.connect(judge.changed(**edit)).extras.headers == {}
            connections.save(judge.changed(**edit))
            assert db.value("SELECT count(*) FROM judge_headers") == 0


def test_a_variable_goes_only_to_the_address_bound_to_it(database, provider, configure):
    judge = judge_at(provider, **GATEWAY)
    for base in (None, f"{provider.root}/other"):
        configure(JUDGE_J_HEADER_X_GATE=SECRET, JUDGE_J_API_BASE=base, JUDGE_API_BASE=provider.url)
        with pytest.raises(SetupError, match="together with JUDGE_J_API_BASE"):
            trials.test(judge)
    configure(JUDGE_J_API_BASE=provider.url)
    trials.test(judge)
    configure(JUDGE_J_HEADER_X_GATE=f"{SECRET}\r\nX-Admin: 1")
    with pytest.raises(SetupError, match="Correct JUDGE_J_HEADER_X_GATE"):
        trials.test(judge)
    assert [sent["X-Gate"] for sent in provider.headers] == [SECRET]


@pytest.mark.parametrize(
    "fields",
    [
        {"headers": {"X-A": f"{SECRET}\r\nX-Admin: 1"}},
        {"headers": {"X-A": f"{SECRET}\u2028b"}},
        {"headers": {f"X-A: {SECRET}\nX-Admin": "1"}},
        {"secret_headers": [f"X-Gate: {SECRET}"]},
        {"secret_headers": {"X-Gate": SECRET}},
        {"headers": {"Host": "elsewhere"}},
        {"secret_headers": ["Content-Length"]},
        {"headers": {"x-a": "1"}, "secret_headers": ["X-A"]},
        {"headers": {"Ocp-Apim-Subscription-Key": SECRET}},
        {"headers": {"X-A": f"Bearer {SECRET}"}},
        {"provider": "claude-cli", "headers": {"X-A": "1"}},
    ],
)
def test_a_header_that_would_inject_or_leak_is_refused(fields):
    with pytest.raises(InputError) as refused:
        Judge.parse(**{"name": "j", "provider": "openai", "model": "m"} | fields)
    assert SECRET not in str(refused.value)


def test_a_pasted_line_break_saves_nothing(database, provider):
    with pytest.raises(InputError, match="one line"):
        connections.save(judge_at(provider, **GATEWAY), connections.Pasted("", {"X-Gate": "a\nX-Admin: 1"}))
    assert db.value("SELECT count(*) FROM definitions WHERE name = 'j'") == 0


def test_a_header_that_picks_the_model_outdates_scores_and_their_replies_are_not_reused(database, provider, cli):
    build.metric()
    build.items(2)
    build.ratings([True, False])
    seen = []
    for headers in ({"X-Model": "small"}, {"x-model": "small", "X-Team": "support"}, {"X-Model": "large"}):
        build.judge(provider, headers=headers)
        outdated = [each["basis"]["outdated"] for each in cli("agreement", *ON)["raters"]]
        build.run()
        seen.append((outdated, db.value("SELECT count(*) FROM calls")))
    assert seen == [([], 2), ([False], 2), ([True], 4)]


def test_headers_outdate_no_score_and_leave_other_judges_as_they_were(provider):
    plain = judge_at(provider, "azure")
    assert plain.changed(**GATEWAY, auth="entra").request_on(CORRECT) == plain.request_on(CORRECT)
    assert not {"headers", "secret_headers", "auth"} & plain.model_dump().keys()
