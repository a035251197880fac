"""Settings from the environment and `.env`, the data folder, and the secrets kept in it."""

import os
import secrets
from datetime import date, datetime
from functools import cache
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import platformdirs
import tzlocal
from dotenv import dotenv_values
from filelock import FileLock
from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from judgeforge_core.domain.errors import SetupError, describe

PACKAGE = Path(__file__).parent
# streamlit_app.py, pages/ and sql/ lie beside the package in a checkout, and inside it in a wheel.
APP_FOLDER = PACKAGE / "_app" if (PACKAGE / "_app").is_dir() else PACKAGE.parent
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PROXIES = ("https_proxy", "http_proxy", "all_proxy")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")


def _default_home() -> Path:
    return Path("/var/lib/judgeforge") if IS_ROOT else platformdirs.user_data_path("judgeforge", False)


def _env_file() -> str:
    return os.environ.get("JUDGEFORGE_ENV_FILE") or ".env"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore")

    judgeforge_home: Path = Field(
        default_factory=_default_home,
        description="The data folder. By default the user's, or `/var/lib/judgeforge` as root.",
    )
    judgeforge_pg_bin: Path | None = Field(
        None, description="The folder of an installed `pg_ctl`, of the major version that made the data."
    )
    judgeforge_timezone: ZoneInfo = Field(
        default_factory=tzlocal.get_localzone,
        description="The zone of days and weeks, such as `Europe/Berlin`. By default the machine's.",
    )
    judgeforge_secret_key: str | None = Field(
        None, repr=False, description="Encrypts pasted keys and secret headers. Generated if unset."
    )
    judgeforge_public_url: str | None = Field(
        None, description="Where links in alerts, reports and tool results point. By default localhost."
    )
    judgeforge_alert_urls: str = Field("", repr=False, description="Apprise addresses, separated by spaces or commas.")
    judgeforge_call_retention_days: int | None = Field(
        None, ge=1, description="How long raw replies are kept. For ever if unset."
    )
    judgeforge_span_retention_hours: float = Field(
        24, gt=0, le=24 * 3650, description="How long a trace's raw spans are kept after its last one."
    )
    judgeforge_outage_wait: float = Field(
        180, ge=0, description="The seconds that a command waits for a judge that is down."
    )
    judgeforge_mcp_max_calls: int = Field(500, ge=0, description="The most model calls of one MCP tool call.")
    judgeforge_mcp_daily_calls: int = Field(
        2000, ge=0, description="The most model calls of all MCP servers on this data in a day."
    )
    database_url: str | None = Field(
        None,
        repr=False,
        description="An external Postgres, as `postgres://` or `postgresql://`. By default a local one.",
    )
    web_port: int = Field(8080, ge=1, le=65535, description="The port of the pages and the API.")
    app_password: str | None = Field(
        None, repr=False, description="A shared password for the pages, which acts as an admin."
    )
    session_secret: str | None = Field(None, repr=False, description="Changing it signs everyone out.")
    oidc_issuer: str | None = Field(
        None,
        description="The issuer for single sign-on, without `/.well-known/...`. It needs https, except on loopback.",
    )
    oidc_client_id: str | None = Field(None, description="What the provider gave JudgeForge.")
    oidc_client_secret: str | None = Field(None, repr=False, description="A public client has none.")
    oidc_name: str = Field("single sign-on", description="Ends the login's button, after 'Continue with'.")
    oidc_scopes: str = Field(
        "openid profile email", description="Some providers send groups only with the scope `groups`."
    )
    oidc_groups_claim: str = Field(
        "groups", description="The claim that lists the groups, or a path such as `realm_access.roles`."
    )
    oidc_admin_groups: str = Field("", description="The admins' groups, separated by commas.")
    oidc_analyst_groups: str = Field("", description="The analysts' groups.")
    oidc_labeller_groups: str = Field("", description="The labellers' groups.")
    oidc_viewer_groups: str = Field("", description="The viewers' groups.")
    ingest_api_key: str | None = Field(
        None, repr=False, description="Only sends items, traces and feedback. Generated if unset."
    )
    admin_api_key: str | None = Field(None, repr=False, description="Opens every route. Generated if unset.")

    @model_validator(mode="after")
    def _whole_provider(self) -> Self:
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise ValueError("Set both OIDC_ISSUER and OIDC_CLIENT_ID, or neither.")
        issuer = urlsplit(self.oidc_issuer or "")
        if self.oidc_issuer and not (
            issuer.scheme == "https" or (issuer.scheme == "http" and issuer.hostname in LOOPBACK)
        ):
            raise ValueError("OIDC_ISSUER must start with https://, unless it is on this computer.")
        return self

    @property
    def public_url(self) -> str:
        """Where links in alerts, reports and tool results point."""
        return (self.judgeforge_public_url or f"http://localhost:{self.web_port}").rstrip("/")


@cache
def settings() -> Settings:
    _export_network()
    try:
        return Settings(_env_file=_env_file())
    except ValidationError as error:
        raise SetupError(describe(error, {name: name.upper() for name in Settings.model_fields})) from None


def _export_network() -> None:
    """Put the proxy and certificates of `.env` into the environment, where libraries and child processes look."""
    written = dotenv_values(_env_file(), encoding="utf-8-sig")
    for name in (*_PROXIES, "no_proxy"):
        spellings = (name, name.upper())
        if not any(map(os.environ.get, spellings)):
            for spelling in spellings:
                os.environ.pop(spelling, None)  # an empty one in lower case would switch the other off
            os.environ.update({each: value for each in spellings if (value := written.get(each))})
    for name in _CERTIFICATES:
        if not os.environ.get(name) and (path := written.get(name)):
            os.environ[name] = str(Path(_env_file()).absolute().parent / Path(path).expanduser())
    # Alerts go by requests, which has a variable of its own, and would send even to this computer by proxy.
    trusted = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
    if trusted and not os.environ.get("REQUESTS_CA_BUNDLE"):
        os.environ["REQUESTS_CA_BUNDLE"] = trusted
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if direct != "*" and any(os.environ.get(name) or os.environ.get(name.upper()) for name in _PROXIES):
        hosts = ",".join(dict.fromkeys(filter(None, [*direct.split(","), *LOOPBACK])))
        os.environ.update(no_proxy=hosts, NO_PROXY=hosts)


def environment() -> dict[str, str]:
    """All variables, for the judges' keys, whose names are not known in advance."""
    merged = dotenv_values(_env_file(), encoding="utf-8-sig") | dict(os.environ)
    return {name: value for name, value in merged.items() if value}


def zone() -> ZoneInfo:
    return settings().judgeforge_timezone


def today() -> date:
    return datetime.now(zone()).date()


def home() -> Path:
    folder = settings().judgeforge_home.expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"Cannot create {folder} ({error.strerror}). Set JUDGEFORGE_HOME.") from None
    return folder


def secret(name: str) -> str:
    """The setting of this name. One that is not set is generated once, readable by its owner alone."""
    given: str | None = getattr(settings(), name, None)
    return given or _generated(home() / "secrets" / name)


@cache
def _generated(path: Path) -> str:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(32))
        return path.read_text().strip()
