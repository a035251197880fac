"""Add or edit a judge: provider, key, model, and a test that says what to fix."""

import hashlib
import json
import re
from contextlib import suppress
from typing import Any

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.errors import InputError, UserError, validated
from judgeforge_core.domain.judges import CODE_PROVIDERS, RULE_FIELDS, Judge, Provider
from judgeforge_core.domain.markdown import plain
from judgeforge_core.judging.providers.presets import PRESETS
from judgeforge_core.services import access
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.scoring import trials
from judgeforge_core.services.setup import connections, definitions
from judgeforge_core.ui.common import controls, text
from judgeforge_core.ui.common.drafts import Draft
from judgeforge_core.ui.setup import editing, gateway_fields, replacing, rule_fields
from judgeforge_core.ui.setup.editing import Editor

_NEEDS_ADDRESS = ("azure", "ollama", "lmstudio", "openai-compatible", "webhook")
_ON_THE_PAGE = {
    "base_url": "Address",
    "secret_headers": "Names of secret headers",
    "headers": "Headers",
    "pattern": "Pattern",
    "json_schema": "Schema",
    "max_in_flight": "Calls in flight",
    "max_per_minute": "Calls a minute",
    "max_tokens": "Tokens in a reply",
    "context_tokens": "Context window in tokens",
    "input_price": "the price of tokens in",
    "output_price": "the price of tokens out",
}


def show() -> None:
    every = [each for each in definitions.listing(Judge, archived=True) if each.spec.provider != "recorded"]
    every.sort(key=lambda each: not each.spec.makes_calls)
    draft = editing.choose("Judge", every, "judge", "New judge…", start_new=not Catalog().model_judges())
    opened = draft.opened
    providers: list[Provider] = [name for name in PRESETS if name != "recorded"]
    provider = st.selectbox(
        "Provider",
        providers,
        providers.index(opened.spec.provider) if opened else 0,
        lambda name: PRESETS[name].title,
        **draft.widget("provider"),
    )
    text.note(PRESETS[provider].hint)
    old = opened.spec if opened and opened.spec.provider == provider else None
    fields = (_from_the_lab(opened.spec, draft) if opened else {}) | {"provider": provider}
    pasted = ""
    if provider == "token-overlap":
        fields["threshold"] = st.slider(
            "The overlap that passes", 0.0, 1.0, old.threshold if old else 0.5, **draft.widget("threshold")
        )
    elif provider in RULE_FIELDS:
        fields |= rule_fields.show(provider, draft, old)
    elif provider not in CODE_PROVIDERS:
        pasted = _connection(fields, draft, old)
        fields |= _advanced(old or Judge(name="-", provider="recorded"), draft, provider)
    suggested = re.sub(r"^models/", "", fields.get("model") or "") or provider
    if opened:
        fields["name"] = opened.name
    else:
        name = st.text_input("Name", placeholder=suggested, max_chars=100, **draft.widget("name"))
        fields["name"] = name.strip() or suggested[:100]
    _actions(draft, fields, pasted, editing.version_note(draft) if opened else "")
    editing.show_versions(opened)


def _judge(fields: dict[str, Any]) -> Judge:
    """Read the form, and name a faulty field as the page does."""
    headers = gateway_fields.parse_headers(fields.get("headers", ""))
    parameters = parse_parameters(fields.get("parameters", ""))
    read = {"parameters": parameters, "headers": headers} | rule_fields.parsed(fields)
    return validated(Judge, fields | read, _ON_THE_PAGE)


def _from_the_lab(judge: Judge, draft: Editor[Judge]) -> dict[str, Any]:
    """What a promotion gave it stays, unless it is unticked."""
    tuned = list(dict.fromkeys([*judge.instructions, *judge.examples]))
    kept = [
        name
        for name in tuned
        if st.checkbox(
            plain(f"Keep its own instructions and examples for {name}"),
            True,
            help="Untick to follow the metric again.",
            **draft.widget(f"own:{name}"),
        )
    ]
    keep_template = judge.template and st.checkbox("Keep its own prompt template", True, **draft.widget("template"))
    return {
        "template": judge.template if keep_template else None,
        "instructions": {name: own for name, own in judge.instructions.items() if name in kept},
        "examples": {name: own for name, own in judge.examples.items() if name in kept},
    }


def _connection(fields: dict[str, Any], draft: Editor[Judge], old: Judge | None) -> str:
    """Fills in the address and the model, and gives the secrets that were pasted."""
    provider, preset = fields["provider"], PRESETS[fields["provider"]]
    if provider in _NEEDS_ADDRESS:
        example = preset.base_url or {
            "azure": "https://RESOURCE.openai.azure.com",
            "webhook": "https://…/webhook/judge",
        }.get(provider, "http://localhost:8000/v1")
        fields["base_url"] = st.text_input(
            "Address", (old and old.base_url) or "", placeholder=example, **draft.widget(f"{provider}:address")
        )
    else:
        fields["base_url"] = st.session_state.get(draft.key(f"{provider}:address"), old and old.base_url)
    if provider == "azure":
        ways = {"key": "An API key", "entra": "Entra ID"}
        chosen_way = list(ways).index(old.auth) if old else 0
        fields["auth"] = st.radio(
            "Sign in with", ways, chosen_way, ways.__getitem__, horizontal=True, **draft.widget("auth")
        )
    key = (
        ""
        if provider == "claude-cli" or fields.get("auth") == "entra"
        else st.text_input(
            "API key",
            type="password",
            autocomplete="off",
            help="Stored encrypted, never shown again, and erased when the address changes.",
            **draft.widget(f"{provider}:key"),
        )
    )
    listed: list[str] = []
    status = st.container()
    pasted = connections.Pasted(key, {} if provider == "claude-cli" else gateway_fields.show(fields, draft, old))
    with status, text.problems():
        if fields["base_url"] or provider not in ("openai-compatible", "webhook"):
            listed = _reach(draft, fields, pasted, known=bool(old))
    if provider != "webhook":
        options = list(dict.fromkeys([*([old.model] if old and old.model else []), *listed]))
        usual = options[0] if options and (old or len(options) == 1) else None
        chosen = st.selectbox(
            "Model",
            options,
            None,
            accept_new_options=True,
            placeholder="Choose one, or type its name and press Enter",
            **draft.following(f"{provider}:model", usual),
        )
        fields["model"] = chosen or ""
    return pasted


def _reach(draft: Editor[Judge], fields: dict[str, Any], pasted: str, *, known: bool) -> list[str]:
    """Say which key is used, and give the provider's models."""
    opened, provider = draft.opened, fields["provider"]
    probe = _judge(fields | {"name": opened.name if opened else "-", "model": "-"})
    way = connections.connect(probe, pasted)
    if probe.auth == "entra" and way.problem and opened:
        text.alert("info", way.problem)
    if way.key_source and not pasted:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                "Using the stored key." if way.key_source == "pasted" else f"Using the key in `{way.key_source}`.",
                width="content",
            )
            if opened and way.key_source == "pasted" and controls.button("Forget it", type="tertiary"):
                connections.forget_key(opened)
                text.done("The key is erased.")
    if not access.may("edit"):
        return []
    # An existing judge's provider is asked only on request, so that opening the page never waits for it.
    wanted = not known or pasted or st.toggle("List the provider's models", key=draft.key("list"))
    if not wanted or way.problem or provider in ("webhook", "claude-cli", "azure"):
        return []
    identity = repr((provider, way.address, way.key, probe.headers, way.extras.headers))
    return _models(probe, pasted, hashlib.sha256(identity.encode()).hexdigest())


def _models(probe: Judge, pasted: str, identity: str) -> list[str]:
    known: dict[str, list[str] | str] = st.session_state.setdefault("model lists", {})
    if identity not in known:
        try:
            with st.spinner("Asking the provider for its models"):
                known[identity] = connections.models(probe.changed(timeout=10), pasted)
        except UserError as error:
            known[identity] = str(error)
    found = known[identity]
    if isinstance(found, list):
        return found
    text.alert("warning", f"Could not list the models. {found}")
    st.button("Ask again", on_click=known.clear)
    return []


def _advanced(old: Judge, draft: Editor[Judge], provider: Provider) -> dict[str, Any]:
    def number(slot: Any, name: str, label: str, placeholder: str, step: float) -> None:
        value = getattr(old, name)
        fields[name] = slot.number_input(
            label,
            min_value=type(step)(0),
            value=None,
            step=step,
            placeholder=placeholder,
            **draft.following(f"{provider}:{name}", None if value is None else type(step)(value)),
        )

    fields: dict[str, Any] = {}
    with st.expander("Limits, prices and parameters"):
        if provider not in _NEEDS_ADDRESS:
            fields["base_url"] = st.text_input(
                "Another address",
                old.base_url or "",
                placeholder="The provider's own",
                **draft.widget(f"{provider}:address"),
            )
        first, second, third = st.columns(3)
        number(first, "max_in_flight", "Calls in flight", "The provider's usual", 1)
        number(second, "max_per_minute", "Calls a minute", "No limit", 1)
        number(third, "timeout", "Timeout in seconds", "", 10.0)
        number(first, "max_tokens", "Tokens in a reply", "The provider's usual", 100)
        number(second, "context_tokens", "Context window in tokens", "Ask the server", 1000)
        fields["temperature"] = temperature_field(third, old, draft, f"{provider}:temperature")
        number(first, "input_price", "$ for a million tokens in", "Looked up", 0.1)
        number(second, "output_price", "$ for a million tokens out", "Looked up", 0.1)
        forced = st.checkbox(
            "Force the JSON schema",
            old.output_mode == "schema",
            help="Switch off for a server that refuses schemas or answers them with nothing.",
            **draft.widget(f"{provider}:mode"),
        )
        fields["output_mode"] = "schema" if forced else "prompt"
        fields["parameters"] = st.text_input(
            "More request parameters, as JSON",
            json.dumps(old.parameters) if old.parameters else "",
            placeholder='{"reasoning_effort": "low"}',
            **draft.widget(f"{provider}:parameters"),
        )
    return fields | ({} if fields["timeout"] else {"timeout": old.timeout})


def temperature_field(slot: Any, old: Judge, draft: Draft[Any], name: str) -> str | None:
    about = "A number; auto sends 0 where the model takes it; none sends nothing."
    field = draft.following(name, "none" if old.temperature is None else str(old.temperature))
    typed = slot.text_input("Temperature", help=about, **field)
    word = typed.strip().lower().replace(",", ".")
    return None if word == "none" else word or "auto"


def parse_parameters(typed: str) -> Any:
    try:
        return json.loads(typed.strip() or "{}")
    except (ValueError, RecursionError):
        raise InputError('The request parameters must be JSON, such as {"top_p": 0.9}.') from None


def _actions(draft: Editor[Judge], fields: dict[str, Any], pasted: str, label: str) -> None:
    if not access.may("edit"):
        return

    def save(spec: Judge, based_on: int) -> definitions.Saved[Judge]:
        connections.check_key_stays(pasted, _judge(fields), spec)
        return connections.save(spec, pasted, based_on=based_on, label=label)

    if draft.opened:
        editing.show_affected_monitors(draft.opened)
        replacing.offer_for(draft.opened.id, changes_model=fields.get("model", "") != draft.opened.spec.model)
        with st.container(), suppress(InputError):  # Test and Save say what is wrong
            editing.regression_offer(draft.opened, _judge(fields))
    example = rule_fields.example(fields, draft) if fields["provider"] in RULE_FIELDS else None
    row = st.container(horizontal=True)
    test = row.button("Test", icon=":material/bolt:", help="Checks your example." if example else "One small call.")
    editing.save_buttons(draft, lambda: _judge(fields), save, row)
    if test:
        with text.problems():
            if example:
                rule_fields.test(_judge(fields), example)
            else:
                _test(_judge(fields), pasted, is_new=not draft.opened)


def _test(judge: Judge, pasted: str, *, is_new: bool) -> None:
    with st.spinner("Asking the judge"):
        trial = trials.test(judge, pasted)
    verdict = trial.verdict
    cost = "the price is unknown" if trial.cost is None else f"it cost {wording.money(trial.cost)}"
    advice = " Press Save to keep this judge." if is_new else ""
    text.alert(
        "success", f"It works: a verdict came in {trial.seconds:.1f} s, and {cost}. {' '.join(trial.notes)}{advice}"
    )
    st.text(
        f"Asked: {trials.TEST_ITEM.input_text} Answer: {trials.TEST_ITEM.output}\nVerdict: "
        f"{trials.TEST_METRIC.show(verdict.value)}. {verdict.explanation}"
    )
