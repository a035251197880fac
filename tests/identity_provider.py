"""A real OpenID provider on loopback."""

from contextlib import contextmanager
from unittest import mock

from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from oidc_provider_mock import run_server_in_thread

# The provider's last release for Python 3.11 reads two attributes that Authlib's servers have since moved to `payload`.
_MOVED = {
    "redirect_uri": property(lambda request: request.payload.redirect_uri),
    "data": property(lambda request: request.payload.data),
}


@contextmanager
def running(*users):
    """Give its issuer's address."""
    with (
        mock.patch.multiple(FlaskOAuth2Request, create=True, **_MOVED),
        run_server_in_thread(require_nonce=True, user_claims=users) as server,
    ):
        yield f"http://localhost:{server.server_port}"
