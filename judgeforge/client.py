"""Requests to the HTTP API, wherever it runs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO

from judgeforge.errors import JudgeForgeError

if TYPE_CHECKING:
    import httpx2

Status = dict[str, Any]  # of a run, as the API gives it
OnProgress = Callable[[int, int], None]  # how many are done, and of how many


class Client(ABC):
    """`place` says where the data is, and holds no secret."""

    uses_workers: bool

    def __init__(self, http: httpx2.Client, place: str) -> None:
        self._http, self.place = http, place
        http.headers["X-JudgeForge-Client"] = "python"  # errors then name arguments, and not the API's parameters

    def get(self, path: str, /, **query: Any) -> Any:
        return self._send("GET", path, query)

    def post(self, path: str, body: bytes | BinaryIO = b"", /, **query: Any) -> Any:
        """Send JSON, or a file whose `filename` is in the query."""
        kind = "application/octet-stream" if "filename" in query else "application/json"
        return self._send("POST", path, query, content=body, headers={"Content-Type": kind})

    def close(self) -> None:
        self._http.close()

    @abstractmethod
    def need_judging(self) -> None:
        """Raise unless someone is there to judge a run."""

    @abstractmethod
    def wait_for(self, run: int, on_progress: OnProgress) -> Status:
        """Give the status once the run is over, or its judges cannot go on."""

    def _send(self, method: str, path: str, query: dict[str, Any], **sent: Any) -> Any:
        import httpx2

        if self._http.is_closed:
            raise JudgeForgeError("This connection is closed. Call connect() again.")
        given = {name: value for name, value in query.items() if value is not None}
        try:
            answer = self._http.request(method, f"/api{path}", params=given, follow_redirects=False, **sent)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise JudgeForgeError(f"No answer from {self.place}: {error or type(error).__name__}") from None
        said = f"{self.place} answered {answer.status_code} {answer.reason_phrase}"
        if answer.is_redirect:
            raise JudgeForgeError(f"{said}. The key follows no redirect, so connect to the server's final address.")
        try:
            document = answer.json()
        except ValueError:
            raise JudgeForgeError(f"{said}, and not in JSON. Check the address, and the server's log.") from None
        if answer.is_success:
            return document
        message = str(document.get("detail") or said) if isinstance(document, dict) else said
        if answer.status_code == 401:  # a gateway may quote the key that it refuses
            message = f"{self.place} refused the key. Give an analyst's key from its Team page, or its ADMIN_API_KEY."
        raise JudgeForgeError(message)
