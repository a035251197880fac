"""When a sign-in ends, and what ends with it."""

import sys
import zipfile
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx2
import psycopg
import pytest
from starlette.testclient import TestClient
from starlette.websockets import WebSocket, WebSocketDisconnect
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from judgeforge_core.services import upkeep
from judgeforge_core.services.setup import sign_ins
from judgeforge_core.settings import APP_FOLDER
from judgeforge_core.store.postgres import db
from judgeforge_core.web import sockets
from judgeforge_core.web.auth import Access
from judgeforge_core.web.cookies import COOKIE
from tests.api.test_access import GUARDED, PASSWORD, guarded, websocket_opens
from tests.processes import answers, free_port, until
from tests.services.scoring.checks import everything


@pytest.fixture(autouse=True)
def password(database, configure):
    configure(APP_PASSWORD=PASSWORD)


def cookie_of(answer):
    return {"Cookie": f"{COOKIE}={answer.cookies[COOKIE]}"}


def sign_in(**headers):
    return cookie_of(guarded().post("/login", data={"password": PASSWORD}, headers=headers))


def status(cookie, path="/"):
    """As a web process that has just been started would answer."""
    return guarded().get(path, headers=cookie).status_code


def echoing(cookie, heard):
    async def echo(scope, receive, send):
        socket = WebSocket(scope, receive, send)
        await socket.accept()
        async for text in socket.iter_text():
            heard.append(text)
            await socket.send_text(text)

    return TestClient(Access(echo)).websocket_connect("/_stcore/stream", headers=dict(cookie))


@pytest.mark.slow
def test_signing_out_ends_that_browser_in_every_web_process_and_no_other(processes):
    port = free_port()
    options = ("--server.port", port, "--server.address", "127.0.0.1", "--server.headless", "true")
    streamlit = [sys.executable, "-m", "streamlit"]
    elsewhere = str(processes.folder / "other home")
    plain = processes.start(
        "run", APP_FOLDER / "streamlit_app.py", *options, command=streamlit, JUDGEFORGE_HOME=elsewhere
    )
    plain.url = f"http://127.0.0.1:{port}"
    served = processes.serve("--no-worker")
    until(lambda: answers(plain.url), 120)

    def ask(method, server, path, **more):
        return httpx2.request(method, server.url + path, trust_env=False, timeout=60, **more)

    leaving, staying = (cookie_of(ask("POST", served, "/login", data={"password": PASSWORD})) for _ in range(2))
    with ExitStack() as stack:

        def tab(server, cookie):
            address = f"ws://{urlsplit(server.url).netloc}/_stcore/stream"
            return stack.enter_context(connect(address, additional_headers=cookie, proxy=None))

        tabs = [(server, tab(server, leaving), tab(server, staying)) for server in (served, plain)]
        assert ask("POST", served, "/logout", headers=leaving).status_code == 303
        for server, left, stayed in tabs:
            with pytest.raises(ConnectionClosedError, match="1008"):
                left.recv(10)
            assert stayed.ping().wait(10)
            assert {ask(method, server, path, headers=leaving).status_code for method, path in GUARDED} == {401}
            assert not websocket_opens(server.url, **leaving)
            assert ask("GET", server, "/", headers=staying).status_code == 200
        db.run("UPDATE sign_ins SET expires_at = now()")
        for server, _, stayed in tabs:
            with pytest.raises(ConnectionClosedError, match="1008"):
                stayed.recv(10)
            assert "Traceback" not in server.log.read_text()


def test_no_message_gets_through_between_a_sign_out_and_the_next_check(monkeypatch):
    monkeypatch.setattr(sockets, "CHECK_SECONDS", 3600)
    cookie, heard = sign_in(), []
    with echoing(cookie, heard) as tab:
        tab.send_text("before")
        assert tab.receive_text() == "before"
        assert status(cookie, "/logout") == 303
        tab.send_text("after")
        with pytest.raises(WebSocketDisconnect):
            tab.receive_text()
    assert heard == ["before"]


@pytest.mark.parametrize(("name", "before"), [("APP_PASSWORD", PASSWORD), ("SESSION_SECRET", None)])
def test_a_sign_in_outlives_a_restart_and_not_a_new_password_even_if_the_old_one_returns(configure, name, before):
    cookie = sign_in()
    sign_ins.follow_password()
    assert status(cookie) == 200
    configure(**{name: "changed"})
    assert status(cookie) == 401
    sign_ins.follow_password()
    configure(**{name: before})
    sign_ins.follow_password()
    assert status(cookie) == 401


def test_signing_in_again_ends_the_cookie_that_it_replaces():
    first = sign_in()
    second = sign_in(**first)
    assert (status(first), status(second)) == (401, 200)


def test_a_restore_revives_no_sign_in(cli):
    cookie = sign_in()
    cli("backup", "all.zip")
    with zipfile.ZipFile("all.zip") as backup:
        assert [name for name in backup.namelist() if name.startswith("sign_in")] == []
    status(cookie, "/logout")
    cli("restore", "all.zip", "--overwrite")
    assert status(cookie) == 401
    later = sign_in()
    sign_ins.follow_password()
    assert status(later) == 200


def test_the_database_holds_neither_cookie_nor_password():
    token = sign_in()["Cookie"].partition("=")[2]
    stored = str(everything())
    assert [text for each in (token, PASSWORD) for text in (each, each.encode().hex()) if text in stored] == []


def test_upkeep_drops_only_the_sign_ins_that_have_expired():
    old = sign_in()
    db.run("UPDATE sign_ins SET expires_at = expires_at - interval '14 days'")
    new = sign_in()
    assert status(old) == 401
    upkeep.review()
    assert (db.value("SELECT count(*) FROM sign_ins"), status(new)) == (1, 200)


def test_a_download_is_not_cached_past_its_sign_in():
    cookie = sign_in()
    assert guarded().get("/media/a.csv", headers=cookie).headers["cache-control"] == "no-store"
    assert "cache-control" not in guarded().get("/static/js/index.js", headers=cookie).headers


def test_while_the_database_is_away_nobody_is_let_in_and_nobody_is_thrown_out(cluster, database):
    cookie, name = sign_in(), database.rpartition("/")[2]
    with echoing(cookie, []) as tab, psycopg.connect(f"{cluster}/postgres", autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])
        assert status(cookie, "/media/a.csv") == 503
        leaving = guarded().get("/logout", headers=cookie)
        assert ("not signed out yet" in leaving.text, "set-cookie" in leaving.headers) == (True, False)
        tab.send_text("draft")
        assert tab.receive_text() == "draft"
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert status(cookie) == 200
