"""A real OpenID provider on loopback."""

from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from unittest import mock

from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from oidc_provider_mock import _app, run_server_in_thread

# 0.3 is the provider's last release for Python 3.11, and uses names that Authlib's servers have since replaced.
# JudgeForge uses only Authlib's client, which this does not touch.
_RENAMED = {
    FlaskOAuth2Request: {
        "redirect_uri": property(lambda request: request.payload.redirect_uri),
        "data": property(lambda request: request.payload.data),
    },
    _app.OpenIDCode: {
        "get_client_claims": lambda grant, _: {"iss": grant.get_jwt_config(None)["iss"]},
        "resolve_client_private_key": lambda grant, _: grant.get_jwt_config(None)["key"],
    },
}


@contextmanager
def running(*users):
    """Give its issuer's address."""
    with ExitStack() as stack:
        if version("oidc-provider-mock").startswith("0.3."):
            for kind, names in _RENAMED.items():
                stack.enter_context(mock.patch.multiple(kind, create=True, **names))
        server = stack.enter_context(run_server_in_thread(require_nonce=True, user_claims=users))
        yield f"http://localhost:{server.server_port}"
