"""OpenID Connect: the code flow with PKCE, state and nonce."""

import hmac
import logging
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from joserfc.errors import JoseError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from judgeforge_core.domain.accounts import Identity
from judgeforge_core.domain.actors import NOBODY
from judgeforge_core.domain.errors import ForbiddenError
from judgeforge_core.domain.text import clean, shorten
from judgeforge_core.services.setup import identities, sign_ins
from judgeforge_core.settings import settings
from judgeforge_core.web import cookies
from judgeforge_core.web.login_page import notice_page
from judgeforge_core.web.tries import TRIES_IN_ALL, Tries

log = logging.getLogger(__name__)
START = "/login/oidc"
CALLBACK = "/login/oidc/callback"
FLOW_SECONDS = 600
TIMEOUT_SECONDS = 10
MAX_NEXT = 1000  # it goes into a cookie
_FLOW_COOKIE = "judgeforge_oidc"
_FLOW_FIELDS = ("state", "nonce", "code_verifier")
# Authlib raises the built-in ones for a provider's answer that lacks a field, or is no JSON.
_FAILURES = (httpx2.HTTPError, AuthlibBaseError, JoseError, ValueError, LookupError, TypeError, RuntimeError)
_failures = Tries()


async def start(request: Request) -> Response:
    """Send the browser to the provider. What its return is checked against stays in a cookie."""
    wanted, base = request.query_params.get("next", "/"), _base(request)
    if urlsplit(base).netloc != request.headers.get("host") and "moved" not in request.query_params:
        # The cookie must be set under the name to which the provider sends the browser back.
        return RedirectResponse(f"{base}{START}?{urlencode({'next': wanted, 'moved': 1})}", 303)
    try:
        asked = await (await _provider()).create_authorization_url(base + CALLBACK)
        flow = {field: asked[field] for field in _FLOW_FIELDS}
    except _FAILURES as error:
        return _provider_failed(error)
    flow["next"] = wanted if len(quote(quote(wanted))) <= MAX_NEXT else "/"
    response = RedirectResponse(asked["url"], 303)
    cookies.put(request, response, _FLOW_COOKIE, quote(urlencode(flow), safe=""), FLOW_SECONDS, START)
    return response


async def finish(request: Request) -> Response:
    flow = dict(parse_qsl(unquote(request.cookies.get(_FLOW_COOKIE, ""))))
    state = request.query_params.get("state", "")
    if refusal := request.query_params.get("error"):  # some providers send it without the state
        reason = refusal if refusal.isidentifier() else "no reason given"
        return _notice(403, "Not signed in", f"The provider refused the sign-in ({shorten(reason, 40)}).")
    if not all(map(flow.get, _FLOW_FIELDS)) or not hmac.compare_digest(state.encode(), flow["state"].encode()):
        return _notice(400, "Not signed in", "This sign-in took too long, or was not started in this browser.")
    try:
        identity = await _identity(request, flow)
    except _FAILURES as error:
        if _failures.take({("provider",): TRIES_IN_ALL}):  # a stranger must not fill the activity log
            await run_in_threadpool(sign_ins.log, NOBODY, "Failed to sign in at the provider")
        response = _provider_failed(error)
    else:
        response = await run_in_threadpool(_sign_in, request, identity, flow.get("next", "/"))
    response.delete_cookie(_FLOW_COOKIE, START)
    return response


def _sign_in(request: Request, identity: Identity, wanted: str) -> Response:
    try:
        return cookies.hand_over(request, cookies.onward(wanted), identities.sign_in(identity))
    except ForbiddenError as error:
        return _notice(403, "Ask an admin", str(error))


async def _provider() -> Any:
    """Discover it anew each time, so that a provider that is down is noticed here, and new keys are found."""
    given = settings()
    issuer = (given.oidc_issuer or "").rstrip("/")
    scopes = dict.fromkeys(["openid", *given.oidc_scopes.split()])
    provider = OAuth().register(
        "provider",
        client_id=given.oidc_client_id,
        client_secret=given.oidc_client_secret,
        server_metadata_url=f"{issuer}/.well-known/openid-configuration",
        client_kwargs={"scope": " ".join(scopes), "code_challenge_method": "S256", "timeout": TIMEOUT_SECONDS},
    )
    named = str((await provider.load_server_metadata())["issuer"])
    if named.rstrip("/") != issuer:
        raise ValueError(f"the provider calls itself {named}, which is not OIDC_ISSUER")
    return provider


async def _identity(request: Request, flow: Mapping[str, str]) -> Identity:
    provider = await _provider()
    token = await provider.fetch_access_token(
        _base(request) + CALLBACK, code=request.query_params["code"], code_verifier=flow["code_verifier"]
    )
    claims = token["userinfo"] = await provider.parse_id_token(token, nonce=flow["nonce"])
    if not claims or not claims["sub"]:
        raise ValueError("the provider sent no ID token")
    lacks_groups = identities.roles_by_group() and _groups(claims) is None
    if (lacks_groups or not _name(claims)) and provider.server_metadata.get("userinfo_endpoint"):
        claims = {**await provider.userinfo(token=token), **claims}
    subject = clean(str(claims["sub"]))
    groups = frozenset(_groups(claims) or ())
    email = shorten(clean(str(claims.get("email") or "")), 254) or None
    if email and claims.get("email_verified") is not True:
        email += " (not verified)"
    return Identity(issuer=claims["iss"], subject=subject, name=_name(claims) or subject, email=email, groups=groups)


def _name(claims: Mapping[str, Any]) -> str:
    return next((str(claims[key]) for key in ("preferred_username", "email", "name") if claims.get(key)), "")


def _groups(claims: Mapping[str, Any]) -> list[str] | None:
    """The claim's name may hold dots, or be a path such as Keycloak's `realm_access.roles`."""
    name = settings().oidc_groups_claim
    found: Any = claims
    for part in [name] if name in claims else name.split("."):
        found = found.get(part) if isinstance(found, Mapping) else None
    if found is None:
        return None
    return [str(group) for group in found] if isinstance(found, list) else [str(found)]


def _base(request: Request) -> str:
    if settings().judgeforge_public_url:
        return settings().public_url
    return f"{'https' if cookies.is_https(request) else 'http'}://{request.headers.get('host', '')}"


def _provider_failed(error: Exception) -> Response:
    log.warning("Single sign-on failed. %s: %s", type(error).__name__, shorten(str(error), 300))
    what = "cannot be reached" if isinstance(error, httpx2.TransportError) else "gave an answer that cannot be used"
    advice = "Try again later, or sign in with a password. The server's log has the details."
    return _notice(502, "Single sign-on failed", f"The provider {what}. {advice}")


def _notice(status: int, title: str, message: str) -> Response:
    return HTMLResponse(notice_page(title, message), status)
