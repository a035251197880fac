import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import judgeforge
from judgeforge import JudgeForgeError, remote
from tests.processes import until
from tests.provider import NO_QUOTA
from tests.python.conftest import CODE, questions


def test_a_server_judges_or_says_why_not(lab, model, provider, processes, monkeypatch, tmp_path):
    url = processes.serve("--no-worker").url
    for key in ("wrong-key", "ingest-key", "two\nlines"):
        with pytest.raises(JudgeForgeError, match="ADMIN_API_KEY") as refusal:
            judgeforge.connect(url, key)
        assert key not in str(refusal.getrepr(funcargs=True)).rpartition("judgeforge.connect(url, key)")[2]

    with judgeforge.connect(url, "admin-key", outage_wait=0) as server:
        assert repr(server) == f"<JudgeForge at {url}>"
        with monkeypatch.context() as patched, pytest.raises(JudgeForgeError, match="No worker"):
            patched.setattr(remote, "WORKER_SECONDS", 0)
            server.evaluate(questions(2), **CODE, task=pytest.fail)

        processes.start("worker")
        until(lambda: server._client.get("/queue")["workers"])
        (tmp_path / "rows.csv").write_text("id,question,expected\n1,yes,yes\n2,no,yes\n")
        result = server.evaluate("rows.csv", **CODE, task=str)
        assert result.scores.value.tolist() == [True, False]
        assert lab.evaluate("rows.csv", **CODE, task=str).scores.equals(result.scores)

        provider.answer = lambda asked: NO_QUOTA
        with pytest.raises(JudgeForgeError, match=r"is not finished\. model: "):
            server.evaluate(questions(2), **model, task=str)


def test_the_key_follows_no_redirect():
    visited = []

    class Moved(BaseHTTPRequestHandler):
        def do_GET(self):
            visited.append(self.path)
            self.send_response(307)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Moved) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(JudgeForgeError, match="redirect"):
            judgeforge.connect(f"http://127.0.0.1:{server.server_port}", "admin-key")
    assert visited == ["/api/datasets?limit=1"]
