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

    judgeforge_home: Path = Field(default_factory=_default_home)
    judgeforge_pg_bin: Path | None = None
    judgeforge_timezone: ZoneInfo = Field(default_factory=tzlocal.get_localzone)
    judgeforge_secret_key: str | None = Field(None, repr=False)
    judgeforge_public_url: str | None = None
    judgeforge_alert_urls: str = Field("", repr=False)
    judgeforge_call_retention_days: int | None = Field(None, ge=1)
    judgeforge_span_retention_hours: float = Field(24, gt=0, le=24 * 3650)
    judgeforge_outage_wait: float = Field(180, ge=0)
    judgeforge_mcp_max_calls: int = Field(500, ge=0)
    judgeforge_mcp_daily_calls: int = Field(2000, ge=0)
    database_url: str | None = Field(None, repr=False)
    web_port: int = Field(8080, ge=1, le=65535)
    app_password: str | None = Field(None, repr=False)
    session_secret: str | None = Field(None, repr=False)
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = Field(None, repr=False)
    oidc_name: str = "single sign-on"
    oidc_scopes: str = "openid profile email"
    oidc_groups_claim: str = "groups"
    oidc_admin_groups: str = ""
    oidc_analyst_groups: str = ""
    oidc_labeller_groups: str = ""
    oidc_viewer_groups: str = ""
    ingest_api_key: str | None = Field(None, repr=False)
    admin_api_key: str | None = Field(None, repr=False)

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
