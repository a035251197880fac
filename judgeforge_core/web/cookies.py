"""The sign-in's cookie, and where a browser goes once it has one."""

from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response

from judgeforge_core.services.setup import sign_ins

COOKIE = "judgeforge_session"


def token(request: HTTPConnection) -> str:
    return request.cookies.get(COOKIE, "")


def is_https(request: HTTPConnection) -> bool:
    forwarded = request.headers.get("x-forwarded-proto", "").partition(",")[0].strip()
    return "https" in (request.scope["scheme"], forwarded, request.headers.get("origin", "").partition(":")[0])


def put(request: HTTPConnection, response: Response, name: str, value: str, seconds: int, path: str = "/") -> None:
    response.set_cookie(name, value, seconds, path=path, httponly=True, samesite="lax", secure=is_https(request))


def hand_over(request: HTTPConnection, response: Response, new_token: str) -> Response:
    """Set the cookie. It replaces this browser's earlier one, which Sign out could then no longer end."""
    sign_ins.end(token(request))
    put(request, response, COOKIE, new_token, int(sign_ins.LIFETIME.total_seconds()))
    return response


def onward(target: str) -> Response:
    """Redirect to a page of ours, and never to another site."""
    elsewhere = not target.startswith("/") or target[1:2] in ("/", "\\") or not target.isprintable()
    return RedirectResponse("/" if elsewhere else target, 303)
