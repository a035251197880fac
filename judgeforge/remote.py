"""A server, whose workers judge."""

import time

import httpx2

from judgeforge.client import Client, OnProgress, Status
from judgeforge.errors import JudgeForgeError

LOOK_SECONDS = (0.1, 1.0)  # at first, and at most
WORKER_SECONDS = 10.0  # a server that has just started answers before its worker does
OUTAGE_SECONDS = 20.0
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_NO_WORKER = "No worker is running at {}, so nothing is judged. Start `judgeforge worker` there."


class RemoteClient(Client):
    uses_workers = True

    def __init__(self, url: str, key: str | None, outage_wait: float | None) -> None:
        __tracebackhide__ = True  # pytest would print the key among the arguments
        address = _address(url)
        key = (key or "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise JudgeForgeError("A server needs an analyst's key or its ADMIN_API_KEY: connect(url, key).")
        http = httpx2.Client(
            base_url=address,
            headers={"X-API-Key": key},
            timeout=httpx2.Timeout(600, connect=10),
            trust_env=address.host not in _LOOPBACK or address.scheme == "https",
        )
        super().__init__(http, str(address.copy_with(username=None, password=None)).rstrip("/"))
        self._outage_wait = OUTAGE_SECONDS if outage_wait is None else outage_wait
        self.get("/datasets", limit=1)

    def need_judging(self) -> None:
        if not self._finds_a_worker():
            raise JudgeForgeError(_NO_WORKER.format(self.place))

    def wait_for(self, run: int, on_progress: OnProgress) -> Status:
        pause, longest = LOOK_SECONDS
        moved_at, pending = time.monotonic(), None
        while (status := self.get(f"/runs/{run}"))["state"] in ("running", "waiting"):
            done = status["ok"] + status["failed"] + status["skipped"]
            on_progress(done, done + status["pending"])
            if (now_pending := [rater["pending"] for rater in status["raters"]]) != pending:
                moved_at, pending = time.monotonic(), now_pending
            still = time.monotonic() - moved_at
            if status["waiting_for"] and still >= self._outage_wait:
                break
            if still > WORKER_SECONDS and not self._finds_a_worker():
                raise JudgeForgeError(f"{_NO_WORKER.format(self.place)} It will finish run {run}.")
            time.sleep(pause)
            pause = min(pause * 1.3, longest)
        return dict(status)

    def _finds_a_worker(self) -> bool:
        deadline = time.monotonic() + WORKER_SECONDS
        while not self.get("/queue")["workers"]:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.25)
        return True


def _address(url: str) -> httpx2.URL:
    __tracebackhide__ = True
    try:
        address = httpx2.URL(url.strip())
    except httpx2.InvalidURL:
        address = httpx2.URL()
    if address.scheme not in ("http", "https") or not address.host:
        # Not quoted, since it may be the key in the wrong place.
        raise JudgeForgeError("The server's address must look like https://judgeforge.example.com.")
    return address.copy_with(query=None, fragment=None)
