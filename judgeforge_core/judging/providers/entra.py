"""Sign in to Azure with Microsoft Entra ID. The variables choose one credential, and no other is tried."""

import asyncio
import re
import time
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from judgeforge_core.domain.judges import Judge
from judgeforge_core.judging.providers import keys
from judgeforge_core.judging.replies import CallError

if TYPE_CHECKING:
    from azure.core.credentials import AccessToken
    from azure.core.credentials_async import AsyncTokenCredential

SCOPE = "https://ai.azure.com/.default"
AUTHORITY = "https://login.microsoftonline.com"
MAX_SIGN_IN_SECONDS = 30
RENEW_SECONDS_EARLY = 300
REFUSED = "Azure refuses the Entra ID token. Give the identity the role Cognitive Services OpenAI User on the resource."

# Only Microsoft can read what is sent to these. A gateway at azure-api.net is its owner's.
_AZURE = re.compile(r"https://[a-z0-9-]+\.(openai|cognitiveservices|services\.ai)\.azure\.com(:443)?/.*", re.IGNORECASE)
_APP = ("AZURE_TENANT_ID", "AZURE_CLIENT_ID")
_PROOFS = ("AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_FEDERATED_TOKEN_FILE")
_CHOICE = "AZURE_TOKEN_CREDENTIALS"
_MANAGED, _CLI = "managedidentitycredential", "azureclicredential"
SECRETS = ("AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PASSWORD")


def variables(env: Mapping[str, str]) -> dict[str, str]:
    """Pick Entra ID's variables out of the environment."""
    names = (*_APP, *_PROOFS, *SECRETS, _CHOICE, "AZURE_AUTHORITY_HOST")
    return {name: env[name].strip() for name in names if env.get(name, "").strip()}


def problem(judge: Judge, address: str, env: Mapping[str, str]) -> str | None:
    """Say what to set before a token can be had, and may go to this address."""
    if not (_AZURE.fullmatch(address) or keys.is_bound(judge, env, keys.AZURE_ENDPOINT)):
        return (
            f"An Entra ID token goes only to Azure's own addresses. To trust {urlsplit(address).netloc} with it, set "
            f"{keys.variable_prefix(judge)}_API_BASE={address}."
        )
    try:
        import_module("azure.identity.aio")
    except ImportError:
        return (
            "Entra ID needs the package azure-identity. Run pip install azure-identity where JudgeForge is installed."
        )
    given = variables(env)
    is_app = all(name in given for name in _APP) and any(name in given for name in _PROOFS)
    if is_app or given.get(_CHOICE, "").lower() in (_MANAGED, _CLI):
        return None
    return (
        f"The judge '{judge.name}' signs in with Entra ID. Set AZURE_TENANT_ID, AZURE_CLIENT_ID and "
        f"AZURE_CLIENT_SECRET, or set {_CHOICE} to ManagedIdentityCredential or AzureCliCredential."
    )


class SignIn:
    """The tokens of one event loop. Calls share one, which is renewed before it expires."""

    def __init__(self, given: Mapping[str, str]) -> None:
        from judgeforge_core.judging.providers import network

        self._given = given
        self._choice = given.get(_CHOICE, "").lower()
        authority = given.get("AZURE_AUTHORITY_HOST", AUTHORITY)
        self._authority = authority if "://" in authority else f"https://{authority}"
        self._certificates = network.certificates()
        # A managed identity's token comes from the machine itself.
        self._proxy = None if self._choice == _MANAGED else network.proxy_for(self._authority)
        self._credential: AsyncTokenCredential | None = None
        self._token: AccessToken | None = None  # the Azure CLI's credential would start a program for each call
        self._session: Any = None
        self._one_at_a_time = asyncio.Lock()

    async def token(self) -> str | CallError:
        from azure.core.exceptions import AzureError

        try:
            async with asyncio.timeout(MAX_SIGN_IN_SECONDS), self._one_at_a_time:
                self._credential = self._credential or await self._open()
                if not self._token or self._token.expires_on < time.time() + RENEW_SECONDS_EARLY:
                    self._token = await self._credential.get_token(SCOPE)
                return self._token.token
        except TimeoutError:
            return CallError(
                "retry", "connection", f"Entra ID gave no token within {MAX_SIGN_IN_SECONDS} s.", down=True
            )
        except (AzureError, OSError, ValueError, TypeError, KeyError) as error:
            return self._failure(error)

    async def aclose(self) -> None:
        if self._credential:
            await self._credential.close()
        if self._session:
            await self._session.close()

    async def _open(self) -> "AsyncTokenCredential":
        import aiohttp
        from azure.core.pipeline.transport import AioHttpTransport

        proxy = None
        if self._proxy:
            user, password = self._proxy.auth or ("", "")
            proxy = str(self._proxy.url.copy_with(username=user, password=password))
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._certificates), proxy=proxy, auto_decompress=False
        )
        transport = AioHttpTransport(session=self._session, session_owner=False)
        return await asyncio.to_thread(self._chosen, transport)  # it may read a certificate

    def _chosen(self, transport: object) -> "AsyncTokenCredential":
        from azure.identity import aio

        options: dict[str, Any] = {"transport": transport, "retry_total": 0}  # Azure takes them untyped
        given = self._given
        tenant, client = (given.get(name, "") for name in _APP)
        if self._choice == _MANAGED:
            return aio.ManagedIdentityCredential(client_id=client or None, **options)
        if self._choice == _CLI:
            return aio.AzureCliCredential(tenant_id=tenant)
        options["authority"] = self._authority
        if secret := given.get("AZURE_CLIENT_SECRET"):
            return aio.ClientSecretCredential(tenant, client, secret, **options)
        if path := given.get("AZURE_CLIENT_CERTIFICATE_PATH"):
            password = given.get("AZURE_CLIENT_CERTIFICATE_PASSWORD")
            return aio.CertificateCredential(tenant, client, path, password=password, **options)
        file = given["AZURE_FEDERATED_TOKEN_FILE"]
        return aio.WorkloadIdentityCredential(tenant_id=tenant, client_id=client, token_file_path=file, **options)

    def _failure(self, error: Exception) -> CallError:
        from azure.core.exceptions import ServiceRequestError, ServiceResponseError

        from judgeforge_core.judging.providers import network, transport

        causes = network.causes_of(error)
        if on_the_way := transport.obstacle(causes, self._authority):
            return on_the_way
        status = getattr(error, "status_code", None) or 0
        unreached = any(isinstance(cause, ServiceRequestError | ServiceResponseError) for cause in causes)
        if unreached or status == 429 or status >= 500:
            return CallError("retry", "connection", f"Entra ID cannot be reached, or is in trouble. {error}", down=True)
        return CallError("pause", "rejected", f"Entra ID gives no token. Check the AZURE_ variables. {error}")
