"""Single sign-on, against a real provider on loopback."""

from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
import pytest

from judgeforge_core.domain.errors import InputError, SetupError
from judgeforge_core.services.setup import accounts
from judgeforge_core.settings import settings
from judgeforge_core.store import people
from tests.api.test_access import PASSWORD, guarded
from tests.api.test_accounts import cheap_hashes, signed_in  # noqa: F401
from tests.identity_provider import running
from tests.processes import free_port

CLIENT = {"OIDC_CLIENT_ID": "judgeforge", "OIDC_CLIENT_SECRET": "secret"}


@pytest.fixture(scope="module")
def identity_provider():
    with running() as issuer, httpx2.Client(base_url=issuer, trust_env=False) as http:
        yield http


@pytest.fixture
def arrive(identity_provider, database, configure):
    """`arrive(subject, **claims)` goes to the provider and back. It gives the browser, and JudgeForge's answer."""
    groups = {"OIDC_ANALYST_GROUPS": "quality, ml team", "OIDC_VIEWER_GROUPS": "staff"}
    configure(OIDC_ISSUER=identity_provider.base_url, **CLIENT, **groups)

    def go(subject, *, asking=None, returning=None, form=None, **claims):
        web = guarded()
        identity_provider.put(f"/users/{subject}", json={"preferred_username": subject} | claims)
        there = urlsplit(web.get("/login/oidc?next=%2Fdrift%3Fa%3Db").headers["location"])
        asked = dict(parse_qsl(there.query))
        assert (asked["code_challenge_method"], asked["response_type"]) == ("S256", "code")
        authorised = identity_provider.post(there.path, params=asked | (asking or {}), data=form or {"sub": subject})
        back = urlsplit(authorised.headers["location"])
        return web, web.get(f"{back.path}?{urlencode(dict(parse_qsl(back.query)) | (returning or {}))}")

    return go


def roles():
    return {account.name: account.role for account in accounts.listing()}


def test_a_new_identity_waits_for_a_role_takes_over_no_name_and_stays_out_once_removed(arrive):
    accounts.add("Ana", "admin", PASSWORD)
    people.add(["Ana (2)"])
    web, answer = arrive("s1", preferred_username="ana", groups=["admin"])
    assert (answer.status_code, "Ask an admin" in answer.text, web.get("/").status_code) == (403, True, 401)
    assert roles() == {"Ana": "admin", "ana (3)": None}

    accounts.set_role("ana (3)", "labeller")
    web, answer = arrive("s1", preferred_username="renamed", groups=["quality"])
    assert (answer.headers["location"], web.get("/").status_code) == ("/drift?a=b", 200)
    assert roles() == {"Ana": "admin", "ana (3)": "labeller"}
    with pytest.raises(InputError, match="single sign-on"):
        accounts.set_password("ana (3)", PASSWORD)

    accounts.remove("ana (3)")
    assert "was removed" in arrive("s1", groups=["quality"])[1].text
    assert (roles(), web.get("/").status_code) == ({"Ana": "admin"}, 401)
    accounts.add("ana (3)", "viewer", "")
    assert arrive("s1")[1].status_code == 303


def test_a_role_from_a_group_follows_the_group(arrive):
    first, _ = arrive("bo", groups=["staff", "ml team"])
    assert roles() == {"bo": "analyst"}
    arrive("bo", groups=["staff"])
    assert (roles(), first.get("/").status_code) == ({"bo": "viewer"}, 200)
    assert arrive("bo")[1].status_code == 403
    assert (roles(), first.get("/").status_code) == ({"bo": None}, 401)


def test_a_wrong_state_nonce_or_code_and_a_refusal_sign_nobody_in(arrive):
    for status, words, changed in [
        (400, "not started in this browser", {"returning": {"state": "other"}}),
        (502, "cannot be used", {"asking": {"nonce": "other"}}),
        (502, "cannot be used", {"returning": {"code": "other"}}),
        (403, "access_denied", {"form": {"action": "deny"}}),
    ]:
        web, answer = arrive("cy", groups=["staff"], **changed)
        assert (answer.status_code, words in answer.text, web.get("/").status_code) == (status, True, 401), changed
    assert roles() == {}


def test_passwords_work_while_the_provider_is_down(database, configure):
    configure(OIDC_ISSUER=f"http://127.0.0.1:{free_port()}", **CLIENT)
    answer = guarded().get("/login/oidc")
    assert (answer.status_code, "cannot be reached" in answer.text) == (502, True)
    accounts.add("Ana", "admin", PASSWORD)
    assert signed_in("Ana").get("/").status_code == 200


@pytest.mark.parametrize(
    "given", [{"OIDC_ISSUER": "https://id.example"}, {"OIDC_ISSUER": "http://id.example"} | CLIENT]
)
def test_half_a_provider_or_one_without_tls_is_refused(configure, given):
    configure(**given)
    with pytest.raises(SetupError, match="OIDC_ISSUER"):
        settings()
    configure(**dict.fromkeys(given))
