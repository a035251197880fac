"""Who gets in, on a real server."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx2
import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from judgeforge_core.web.auth import Access
from judgeforge_core.web.cookies import COOKIE
from judgeforge_core.web.tries import TRIES

PASSWORD = "cörrect horse"
GUARDED = [
    ("GET", "/"),
    ("GET", "/judges"),
    ("GET", "/media/a.png"),
    ("GET", "/_stcore/host-config"),
    ("PUT", "/_stcore/upload_file/session/file"),
    ("GET", "/docs-and-more"),
    ("GET", "/api/a%0Ab"),
]


def websocket_opens(url, **headers):
    try:
        with connect(f"ws://{urlsplit(url).netloc}/_stcore/stream", additional_headers=headers, proxy=None):
            return True
    except InvalidStatus as refused:
        assert refused.response.status_code == 403
        return False


def guarded(client="127.0.0.1"):
    """`Access` in front of a page, in this process, where a test can say who the client is."""
    return TestClient(Access(PlainTextResponse("page")), "http://localhost", client=(client, 1), follow_redirects=False)


def test_a_password_stands_before_pages_websocket_uploads_and_media(database, processes):
    server = processes.serve("--no-worker", APP_PASSWORD=PASSWORD)
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=60) as web:
        assert [web.request(*route).status_code for route in GUARDED] == [401] * len(GUARDED)
        assert web.get("/", headers={"X-API-Key": "admin-key"}).status_code == 401
        assert not websocket_opens(server.url)
        assert [web.get(path).status_code for path in ("/docs", "/openapi.json", "/api/metrics")] == [200, 200, 401]

        login = web.get("/explorer?dataset=a&item=1", headers={"Accept": "text/html"}).headers["location"]
        assert web.post(login, data={"password": "wrong"}).status_code == 401
        entered = web.post(login, data={"password": PASSWORD})
        assert entered.headers["location"] == "/explorer?dataset=a&item=1"
        assert "HttpOnly" in entered.headers["set-cookie"]
        assert [web.get(path).status_code for path in ("/", "/judges", "/api/metrics")] == [200, 200, 401]
        cookie = f"{COOKIE}={web.cookies[COOKIE]}"
        assert websocket_opens(server.url, Cookie=cookie, Origin=server.url)
        assert not websocket_opens(server.url, Cookie=cookie, Origin="http://other.example")
        assert not websocket_opens(server.url, Cookie=cookie + "x")

        web.get("/logout")
        assert web.get("/").status_code == 401
        tries = [web.post("/login", data={"password": guess}).status_code for guess in ["x"] * TRIES + [PASSWORD]]
        assert tries == [401] * TRIES + [429]
    assert PASSWORD not in server.log.read_text()


def test_without_a_password_the_host_must_be_local_and_the_api_still_needs_its_key(database, processes):
    server = processes.serve("--no-worker")
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=60) as web:
        assert web.get("/").status_code == 200
        assert websocket_opens(server.url)
        assert not websocket_opens(server.url, Origin="http://other.example")
        for headers in ({"Host": "other.example"}, {"X-Forwarded-For": "127.0.0.1"}):
            assert {web.request(*route, headers=headers).status_code for route in GUARDED} == {403}

        def ingest(number, key="ingest-key"):
            item = {"id": number % 10, "input": "q", "output": "a"}
            return web.post("/api/ingest", json=item, headers={"X-API-Key": key})

        assert ingest(0, "").status_code == 401
        with ThreadPoolExecutor(10) as pool:
            assert sum(answer.json()["accepted"] for answer in pool.map(ingest, range(40))) == 10
        admin = {"X-API-Key": "admin-key"}
        form = {"file": ("rows.csv", "input,output\nq,a\n")}
        assert web.post("/api/import?dataset=live", files=form, headers=admin).json()["accepted"] == 1
        assert len(web.get("/api/export?dataset=live&part=items", headers=admin).text.splitlines()) == 11
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize(
    ("client", "host", "status"),
    [
        ("127.0.0.1", "LOCALHOST:8080", 200),
        ("::1", "[::1]:8080", 200),
        ("::ffff:127.0.0.1", "127.0.0.1", 200),
        ("192.0.2.1", "localhost", 403),
        ("127.0.0.1", "localhost.other.example", 403),
        ("127.0.0.1", "127.0.0.1.other.example", 403),
    ],
)
def test_without_a_password_both_client_and_host_must_be_loopback(database, client, host, status):
    assert guarded(client).get("/", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("target", ["//other.example", "/\\other.example", "http://other.example", "/\t/other.example"])
def test_signing_in_never_leads_to_another_site(database, configure, target):
    configure(APP_PASSWORD=PASSWORD)
    assert guarded().post("/login", params={"next": target}, data={"password": PASSWORD}).headers["location"] == "/"
