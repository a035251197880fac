"""Connect a judge: its address and key, and its models."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Self, TypeVar

from judgeforge_core.domain.errors import ConflictError, InputError, NotFoundError, SetupError
from judgeforge_core.domain.headers import is_sendable, unsendable
from judgeforge_core.domain.judges import MCP_PREFIX, Judge
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.providers import entra, keys
from judgeforge_core.judging.providers.client import Client, open_client
from judgeforge_core.judging.replies import CallError
from judgeforge_core.services import access
from judgeforge_core.services.setup import definitions, sentences
from judgeforge_core.services.setup.definitions import Saved
from judgeforge_core.settings import environment
from judgeforge_core.store import definitions as stored
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jobs, judge_states
from judgeforge_core.store.queue.judge_states import JudgeState

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Connection:
    address: str | None = None
    key: str | None = field(default=None, repr=False)
    key_source: str | None = None  # "pasted", or the variable's name
    problem: str | None = None  # what to set before the judge can work
    extras: keys.Extras = field(default_factory=keys.Extras)
    header_sources: Mapping[str, str] = field(default_factory=dict)  # as `key_source`, by secret header


class Pasted(str):
    """A pasted key, which may be empty, that brings along the values pasted for secret headers."""

    headers: Mapping[str, str]

    def __new__(cls, key: str, headers: Mapping[str, str]) -> Self:
        pasted = super().__new__(cls, key)
        pasted.headers = headers
        return pasted


def connection(judge: Versioned[Judge]) -> Connection:
    return connect(judge.spec, judge_id=judge.id)


def connect(spec: Judge, pasted: str = "", *, judge_id: int | None = None) -> Connection:
    """Find the judge's address and key, or what is missing.

    A key just pasted, else the one stored for this address, else the environment's for this address.
    """
    if not spec.makes_calls:
        return Connection()
    variables = environment()
    address = keys.address(spec, variables)
    if judge_id is None and (saved := stored.find(Judge, spec.name)):
        judge_id = saved.id
    own = usable_key(pasted) or (judge_states.key(judge_id, address) if judge_id else None)
    source, key = ("pasted", own) if own else keys.key_from_environment(spec, variables) or (None, None)
    problem = keys.missing_key(spec, address, key)
    ours = keys.same_address(spec.base_url, variables.get("JUDGE_API_BASE", "").strip())
    if spec.name.startswith(MCP_PREFIX) and not (problem or key or ours):
        # Only a process with the MCP client's variables knows whether the address needs a key.
        problem = sentences.needs_mcp_variables(spec.base_url)
    headers, sources = _secret_headers(spec, pasted, judge_id, variables)
    problem = problem or _header_problem(spec, address, headers, sources)
    if spec.auth == "entra" and address:
        problem = problem or entra.problem(spec, address, variables)
        extras = keys.Extras(headers, {} if problem else entra.variables(variables))
        return Connection(address=address, problem=problem, extras=extras, header_sources=sources)
    return Connection(
        address=address,
        key=key,
        key_source=source,
        problem=problem,
        extras=keys.Extras(headers),
        header_sources=sources,
    )


def _secret_headers(
    spec: Judge, pasted: str, judge_id: int | None, variables: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Find their values in the same order as a key, and tell where each comes from."""
    kept = judge_states.headers(judge_id, keys.address(spec, variables)) if judge_id and spec.secret_headers else {}
    values, sources = {}, {}
    for name in spec.secret_headers:
        variable = keys.header_variable(spec, name)
        if own := _pasted_headers(pasted).get(name, "").strip() or kept.get(name.lower()):
            values[name], sources[name] = own, "pasted"
        elif variable in variables and keys.is_bound(spec, variables):
            values[name], sources[name] = variables[variable].strip(), variable
    return values, sources


def _header_problem(spec: Judge, address: str | None, values: dict[str, str], sources: dict[str, str]) -> str | None:
    for name in spec.secret_headers:
        if name not in values:
            return keys.missing_header(spec, address, name)
        if not is_sendable(values[name]):
            return sentences.unsendable_header(name, sources[name])
    return None


def _pasted_headers(pasted: str) -> Mapping[str, str]:
    return pasted.headers if isinstance(pasted, Pasted) else {}


@access.needs("edit")
def save(spec: Judge, pasted: str = "", *, based_on: int | None = None, label: str = "") -> Saved[Judge]:
    """Save the judge with its pasted secrets. That starts no calls, beyond those that were waiting for it."""
    with db.transaction():
        saved = definitions.save(spec, based_on=based_on, label=label)
        if pasted.strip():
            set_key(saved.stored, pasted)
        for name, value in _pasted_headers(pasted).items():
            set_header(saved.stored, name, value)
        if saved.change != "unchanged":
            definitions.log_saved(saved.stored)
        elif pasted.strip() or _pasted_headers(pasted):
            access.log("edit", "Set a judge's key", saved.stored.name)
        return saved


def check_key_stays(pasted: str, meant_for: Judge, saved_as: Judge) -> None:
    """Refuse to let a key that was pasted for one address follow someone else's edit to another."""
    has_secrets = pasted.strip() or _pasted_headers(pasted)
    if has_secrets and keys.address(meant_for, environment()) != keys.address(saved_as, environment()):
        raise ConflictError(
            "They changed the address, and your key was pasted for the one before. Enter their address, or clear "
            "the key."
        )


@access.needs("edit")
def set_key(judge: Versioned[Judge], pasted: str) -> None:
    address, key = keys.address(judge.spec, environment()), usable_key(pasted)
    if not address:
        raise InputError("A key belongs to one address, and this judge has none.")
    if not key:
        raise InputError("The key is empty.")
    with db.transaction():
        judge_states.set_key(judge.id, address, key)
        resume(judge)
        access.log("edit", "Set a judge's key", judge.name)


@access.needs("edit")
def forget_key(judge: Versioned[Judge]) -> None:
    with db.transaction():
        if judge_states.erase_key(judge.id):
            access.log("deletion", "Erased a judge's key", judge.name)


@access.needs("edit")
def set_header(judge: Versioned[Judge], name: str, pasted: str) -> None:
    address = keys.address(judge.spec, environment())
    _check_secret_header(judge, name)
    if not address:
        raise InputError("A secret header belongs to one address, and this judge has none.")
    if not is_sendable(pasted.strip()):
        raise InputError(f"Nothing was saved: {unsendable(name)}.")
    with db.transaction():
        judge_states.set_header(judge.id, address, name, pasted.strip())
        resume(judge)
        access.log("edit", "Set a judge's secret header", judge.name)


@access.needs("edit")
def forget_header(judge: Versioned[Judge], name: str) -> None:
    _check_secret_header(judge, name)
    with db.transaction():
        if judge_states.erase_header(judge.id, name):
            access.log("deletion", "Erased a judge's secret header", judge.name)


def _check_secret_header(judge: Versioned[Judge], name: str) -> None:
    if name.lower() not in map(str.lower, judge.spec.secret_headers):
        raise NotFoundError(f"The judge '{judge.name}' has no such secret header. Add its name to secret_headers.")


@access.needs("edit")
def resume(judge: Versioned[Judge]) -> None:
    if judge_states.get(judge.id).paused_reason:
        access.log("edit", "Resumed a judge", judge.name)
    judge_states.resume(judge.id)
    jobs.wake([judge.id])


def states() -> dict[int, JudgeState]:
    return judge_states.every()


@access.needs("edit")
def models(spec: Judge, pasted: str = "") -> list[str]:
    """Ask the provider which models it has."""
    if not spec.makes_calls:
        return []
    listed = asyncio.run(with_client(spec, connect(spec, pasted), lambda client: client.list_models()))
    if isinstance(listed, CallError):
        raise SetupError(listed.message)
    return listed


async def with_client(spec: Judge, way: Connection, use: Callable[[Client], Awaitable[T]]) -> T:
    if way.problem:
        raise SetupError(way.problem)
    client = open_client(spec, way.address, way.key, extras=way.extras)
    try:
        return await use(client)
    finally:
        await client.aclose()


def usable_key(pasted: str) -> str:
    key = pasted.strip()
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise InputError("The key holds a space or a character that no key has. Copy it again.")
    return key
