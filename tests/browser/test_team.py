"""Signing in, and what a change of an account does to its open tab."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from oidc_provider_mock import User
from playwright.sync_api import expect

from judgeforge_core.services.setup import accounts
from judgeforge_core.store.postgres import db
from judgeforge_core.web.cookies import COOKIE
from tests import build, identity_provider
from tests.browser.conftest import NO_ANIMATIONS
from tests.browser.tls_proxy import tls_proxy
from tests.browser.visitor import Visitor

PASSWORD = "correct horse"


@pytest.mark.slow
def test_a_laptop_becomes_a_teams_server_without_a_restart(app):
    app.open("team").sees("There are no accounts yet")
    app.type("Name", "Ana <b>").type("Password", PASSWORD).type("Repeat the password", PASSWORD)
    app.page.get_by_role("button", name="Add account").click()
    app.page.wait_for_url("**/login?*")
    app.page.get_by_label("Name").fill("ana <b>")
    app.page.get_by_label("Password").fill(PASSWORD)
    app.page.get_by_role("button", name="Sign in").click()
    expect(app.page.get_by_text("Signed in as Ana <b>, admin")).to_be_visible()
    app.sees("Change an account").press("Remove").press("Remove the account").sees("is the last admin")

    app.press("API keys").type("Name", "shop bot").press("Make key").sees("jf_", "send to live")
    app.press("Revoke").press("Revoke the key").sees("nothing: revoked")
    expect(app.main).not_to_contain_text("jf_")
    assert db.column("SELECT actor FROM activity WHERE action = 'Revoked an API key'") == ["Ana <b>"]


@pytest.mark.slow
def test_single_sign_on_behind_tls_and_an_open_tab_follows_its_account(chromium, database, processes, tmp_path):
    build.items([{"id": "a", "input": "Where is my parcel?", "output": "On its way."}])
    bo = User(sub="s-1", claims={"preferred_username": "Bo", "groups": ["quality"]})
    with identity_provider.running(bo) as issuer:
        oidc = {"OIDC_ISSUER": issuer, "OIDC_CLIENT_ID": "judgeforge", "OIDC_CLIENT_SECRET": "secret"}
        server = processes.serve("--no-worker", **oidc, OIDC_ANALYST_GROUPS="quality")
        with (
            tls_proxy(urlsplit(server.url).port, tmp_path) as server.url,
            chromium.new_context(ignore_https_errors=True, viewport={"width": 1280, "height": 1400}) as context,
        ):
            context.add_init_script(NO_ANIMATIONS)
            # The provider's page names a style sheet on the internet.
            context.route(re.compile(r"^https?://(?!localhost:|127\.)"), lambda route: route.abort())
            app = Visitor(context, server)
            page = app.page
            page.goto(f"{server.url}/data?view=Datasets")
            page.get_by_role("link", name="Continue with single sign-on").click()
            page.get_by_placeholder("sub").fill("s-1")
            assert parse_qs(urlsplit(page.url).query)["redirect_uri"] == [f"{server.url}/login/oidc/callback"]
            page.get_by_role("button", name="Authorize", exact=True).click()
            expect(page.get_by_text("Signed in as Bo, analyst")).to_be_visible()
            (cookie,) = [each for each in context.cookies(server.url) if each["name"] == COOKIE]
            assert (cookie["secure"], cookie["httpOnly"]) == (True, True)

            app.sees("Export golden")
            with page.expect_download() as download:
                page.get_by_role("button", name="Items").click()
            # Chromium saves no file from a server whose certificate it does not trust, so the page fetches it.
            fetch = "url => fetch(url).then(answer => answer.text())"
            assert "my parcel" in page.evaluate(fetch, download.value.url)
            assert db.column("SELECT actor FROM activity WHERE kind = 'export'") == ["Bo"]

            accounts.set_role("Bo", "labeller")
            expect(page.get_by_text("Signed in as Bo, labeller")).to_be_visible()
            expect(app.main).to_contain_text("Your role does not include the Data page")
            assert page.evaluate(fetch, download.value.url) == "Your role does not allow this."

            accounts.remove("Bo")
            expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    assert "Traceback" not in server.log.read_text()
