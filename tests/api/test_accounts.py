"""Accounts and their passwords."""

import json

import pytest
from argon2 import PasswordHasher, profiles
from typer.testing import CliRunner

from judgeforge_core.cli.main import app
from judgeforge_core.domain.accounts import THIS_COMPUTER
from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.actors import NOBODY
from judgeforge_core.domain.errors import ConflictError, ForbiddenError, InputError, SetupError
from judgeforge_core.services.setup import accounts, api_keys, sign_ins
from judgeforge_core.store.postgres import db
from judgeforge_core.web import server, tabs
from judgeforge_core.web.tries import TRIES, TRIES_IN_ALL
from tests.api.test_access import PASSWORD, guarded
from tests.services.scoring.checks import everything


@pytest.fixture(autouse=True)
def cheap_hashes(database, monkeypatch):
    monkeypatch.setattr(accounts, "_hasher", PasswordHasher.from_parameters(profiles.CHEAPEST))


def login(web, name, password=PASSWORD):
    return web.post("/login", data={"name": name, "password": password})


def signed_in(name, password=PASSWORD):
    web = guarded()
    assert login(web, name, password).status_code == 303
    return web


def users(*arguments, stdin="", status=0):
    result = CliRunner().invoke(app, ["users", *arguments, "--json"], stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def test_the_commands_manage_accounts_and_a_removed_name_returns_as_the_same_account():
    assert users("add", "Zoë", "--role", "viewer", stdin=PASSWORD + "\r\n")["role"] == "viewer"
    first, web = accounts.listing()[0].id, signed_in(" ZOË")
    for name, role, password, words in [
        ("zoë", "admin", PASSWORD, "already"),
        ("Bo", "boss", PASSWORD, "role"),
        ("Bo", "admin", "7 short", "from 8"),
        ("Bo", "admin", "x" * 257, "to 256"),
        ("Command Line", "admin", PASSWORD, "itself"),
    ]:
        assert words in users("add", name, "--role", role, stdin=password, status=2)["error"]
    users("set-role", "zoë", "--role", "analyst")
    assert [(each["name"], each["role"]) for each in users("list")] == [("Zoë", "analyst")]
    assert web.get("/").status_code == 200
    users("set-password", "zoë", stdin="another one")
    assert (web.get("/").status_code, login(web, "Zoë").status_code) == (401, 401)

    web = signed_in("Zoë", "another one")
    users("remove", "Zoë")
    assert (users("list"), login(guarded(), "Zoë", "another one").status_code) == ([], 401)
    users("add", "ZOË", "--role", "labeller", stdin=PASSWORD)
    assert [(each.id, each.name) for each in accounts.listing()] == [(first, "Zoë")]
    assert web.get("/").status_code == 401
    assert PASSWORD not in str(everything())


def test_the_first_account_closes_a_running_server_and_removing_the_last_opens_nothing():
    local, remote = guarded(), guarded("192.0.2.1")
    assert (local.get("/").status_code, remote.get("/api/health").status_code) == (200, 403)
    with pytest.raises(SetupError, match="users add"):
        server.listen("0.0.0.0", 0)
    accounts.add("Ana", "admin", PASSWORD)
    assert (local.get("/").status_code, remote.get("/api/health").status_code) == (401, 200)
    assert [login(local, "", password).status_code for password in ("", PASSWORD)] == [401, 401]
    accounts.remove("Ana")
    assert {web.get("/").status_code for web in (local, remote, guarded())} == {401}


def test_the_page_keeps_an_admin():
    with acting_as(THIS_COMPUTER):
        with pytest.raises(InputError, match="first account"):
            accounts.add("Ana", "viewer", PASSWORD)
        ana = accounts.add("Ana", "admin", PASSWORD)
    with acting_as(ana.actor):
        for step in (lambda: accounts.remove("Ana"), lambda: accounts.set_role("Ana", "analyst")):
            with pytest.raises(ConflictError, match="last admin"):
                step()
        accounts.add("Bo", "admin", PASSWORD)
        lowered = accounts.set_role("Ana", "analyst")
    with acting_as(lowered.actor), pytest.raises(ForbiddenError):
        accounts.set_role("Ana", "admin")


def test_the_shared_password_works_beside_accounts_and_opens_none_of_them(configure):
    configure(APP_PASSWORD="shared one")
    accounts.add("Ana", "viewer", PASSWORD)
    assert signed_in("", "shared one").get("/").status_code == 200
    assert login(guarded(), "Ana", "shared one").status_code == 401


def test_a_wrong_try_tells_no_name_and_the_log_holds_only_those_of_accounts():
    accounts.add("Ana", "admin", PASSWORD)
    web = guarded()
    known, unknown = (login(web, name, "wrong") for name in ("ana", "my secret\0"))
    assert (known.status_code, known.text) == (unknown.status_code, unknown.text)
    login(web, "ana")
    web.get("/logout")
    assert db.rows("SELECT actor, action, subject FROM activity WHERE kind = 'sign-in' ORDER BY id") == [
        ("nobody", "Failed to sign in", "Ana"),
        ("nobody", "Failed to sign in", ""),
        ("Ana", "Signed in", ""),
        ("Ana", "Signed out", ""),
    ]


def test_guessing_is_limited_by_client_and_by_name_and_a_known_browser_still_gets_in():
    accounts.add("Ana", "admin", PASSWORD)
    accounts.add("Bo", "viewer", PASSWORD)
    own = signed_in("Ana")

    def stranger(client, name, password="wrong"):
        web = guarded(f"192.0.2.{client}")
        web._transport.app = own.app  # the same web process
        return login(web, name, password).status_code

    assert [stranger(1, "Ana") for _ in range(TRIES)] == [401] * TRIES
    assert [stranger(1, "Bo", PASSWORD), stranger(1, "Ana", PASSWORD), stranger(2, "Ana", PASSWORD)] == [303, 429, 303]
    assert [stranger(3, f"name {n}") for n in range(TRIES_IN_ALL + 1)][-2:] == [401, 429]
    assert [stranger(10 + n, "ANA") for n in range(TRIES_IN_ALL - TRIES + 1)][-2:] == [401, 429]
    assert login(own, "Ana").status_code == 303


def test_changing_ones_password_needs_the_present_one_and_ends_the_other_browsers():
    accounts.add("Lee", "labeller", PASSWORD)
    here, there = signed_in("Lee"), signed_in("Lee")
    form = {"password": PASSWORD, "new": "a new one", "again": "a new one"}
    for wrong in ({"password": "wrong"}, {"again": "differs"}, {"new": "short", "again": "short"}):
        assert here.post("/password", data=form | wrong).status_code == 422
    assert here.post("/password", data=form, headers={"Origin": "http://other.example"}).status_code == 403
    assert there.get("/").status_code == 200
    assert here.post("/password", data=form).status_code == 200
    assert (here.get("/").status_code, there.get("/").status_code) == (200, 401)
    assert signed_in("Lee", "a new one")


def test_uploads_and_downloads_follow_the_role():
    ana = accounts.add("Ana", "analyst", PASSWORD)
    accounts.add("Bo", "analyst", PASSWORD)
    tabs.note_files(ana.actor, b"\x12/media/0a1b.csv")
    web, file, upload = signed_in("Ana"), "/media/0a1b.csv", "/_stcore/upload_file/session/file"
    assert [web.get(file).status_code, web.put(upload).status_code] == [200, 200]
    assert signed_in("Bo").get(file).status_code == 403
    accounts.set_role("Ana", "viewer")
    assert [web.get(file).status_code, web.put(upload).status_code] == [403, 403]


def test_outside_a_tab_the_web_process_acts_as_nobody():
    assert tabs.find_actor() == NOBODY


def test_a_restore_brings_the_backups_accounts_and_keys_and_undoes_nothing_of_the_targets(
    cli, configure, new_database, monkeypatch
):
    monkeypatch.setattr(api_keys, "TRUSTED_SECONDS", 0)
    for name in ("Ana", "Bo"):
        accounts.add(name, "admin", PASSWORD)
    old = api_keys.add("bot", "ingest", "live")[1].encode()
    web = signed_in("Ana")
    cli("backup", "all.zip")
    accounts.remove("Bo")
    accounts.set_password("Ana", "a new one")
    accounts.add("Cy", "viewer", PASSWORD)
    api_keys.revoke("bot")
    new = api_keys.add("bot", "viewer")[1].encode()

    assert "accounts" in cli("restore", "all.zip", status=2)["error"]
    cli("restore", "all.zip", "--overwrite")
    assert [each.name for each in accounts.listing()] == ["Ana", "Cy"]
    assert sign_ins.with_password("Ana", "a new one") and not sign_ins.with_password("Ana", PASSWORD)
    assert api_keys.actor_of(new) and not api_keys.actor_of(old)

    configure(DATABASE_URL=new_database())
    db.engine().dispose()
    cli("restore", "all.zip")
    assert signed_in("Bo") and api_keys.actor_of(old)
    assert web.get("/").status_code == 401
