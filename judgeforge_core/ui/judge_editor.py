"""Add or edit a judge: provider, key, model, and a test that says what to fix."""

import hashlib
import json
import re
from typing import Any

import streamlit as st

from judgeforge_core.domain.errors import InputError, UserError
from judgeforge_core.domain.judges import CODE_PROVIDERS, Judge, Provider
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.providers.presets import PRESETS
from judgeforge_core.services import definitions, judges, phrases
from judgeforge_core.services.catalog import Catalog
from judgeforge_core.ui import editing, text

_NEEDS_ADDRESS = ("azure", "ollama", "lmstudio", "openai-compatible", "webhook")


def show() -> None:
    every = [each for each in definitions.listing(Judge, archived=True) if each.spec.provider != "recorded"]
    every.sort(key=lambda each: not each.spec.makes_calls)
    opened = editing.choose("Judge", every, "judge", "New judge…", start_new=not Catalog().model_judges())
    key = editing.key_of("judge", opened)
    providers: list[Provider] = [name for name in PRESETS if name != "recorded"]
    provider = st.selectbox(
        "Provider",
        providers,
        providers.index(opened.spec.provider) if opened else 0,
        lambda name: PRESETS[name].title,
        f"{key}:provider",
    )
    text.note(PRESETS[provider].hint)
    old = opened.spec if opened and opened.spec.provider == provider else None
    key = f"{key}:{provider}"
    fields = (_from_the_lab(opened.spec, key) if opened else {}) | {"provider": provider}
    with text.problems():
        pasted = ""
        if provider == "token-overlap":
            fields["threshold"] = st.slider(
                "The overlap that passes", 0.0, 1.0, old.threshold if old else 0.5, key=f"{key}:threshold"
            )
        elif provider not in CODE_PROVIDERS:
            pasted = _connection(fields, opened, old, key)
            fields |= _advanced(
                old or Judge(name="-", provider="recorded"), key, with_address=provider not in _NEEDS_ADDRESS
            )
        suggested = re.sub(r"^models/", "", fields.get("model") or "") or provider
        fields["name"] = (
            opened.name
            if opened
            else st.text_input("Name", key=f"{key}:name", placeholder=suggested, max_chars=100).strip()
            or suggested[:100]
        )
        label = editing.version_note("judge", opened) if opened else ""
        _actions(opened, fields, pasted, label)
    editing.versions(opened)


def _from_the_lab(judge: Judge, key: str) -> dict[str, Any]:
    """What a promotion gave it stays, unless it is unticked."""
    tuned = list(dict.fromkeys([*judge.instructions, *judge.examples]))
    kept = [
        name
        for name in tuned
        if st.checkbox(
            plain(f"Keep its own instructions and few-shot anchors for {name}"),
            True,
            f"{key}:own:{name}",
            "Untick to follow the metric again.",
        )
    ]
    keep_template = judge.template and st.checkbox("Keep its own prompt template", True, f"{key}:template")
    return {
        "template": judge.template if keep_template else None,
        "instructions": {name: own for name, own in judge.instructions.items() if name in kept},
        "examples": {name: own for name, own in judge.examples.items() if name in kept},
    }


def _connection(fields: dict[str, Any], opened: Versioned[Judge] | None, old: Judge | None, key: str) -> str:
    """Fills in the address and the model, and gives the key that was pasted."""
    provider, preset = fields["provider"], PRESETS[fields["provider"]]
    if provider in _NEEDS_ADDRESS:
        example = preset.base_url or {
            "azure": "https://RESOURCE.openai.azure.com",
            "webhook": "https://…/webhook/judge",
        }.get(provider, "http://localhost:8000/v1")
        fields["base_url"] = st.text_input(
            "Address", (old and old.base_url) or "", key=f"{key}:address", placeholder=example
        )
    else:
        fields["base_url"] = st.session_state.get(f"{key}:address", old and old.base_url)
    pasted = (
        ""
        if provider == "claude-cli"
        else st.text_input(
            "API key",
            type="password",
            key=f"{key}:key",
            autocomplete="off",
            help="Stored encrypted, never shown again, and erased when the address changes.",
        )
    )
    listed: list[str] = []
    if fields["base_url"] or provider not in ("openai-compatible", "webhook"):
        probe = Judge.parse(
            name=opened.name if opened else "-", provider=provider, base_url=fields["base_url"], model="-"
        )
        way = judges.connect(probe, pasted)
        if way.key_source and not pasted:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(
                    "Using the stored key." if way.key_source == "pasted" else f"Using the key in `{way.key_source}`.",
                    width="content",
                )
                if opened and way.key_source == "pasted" and st.button("Forget it", type="tertiary"):
                    judges.forget_key(opened)
                    text.done("The key is erased.")
        # An existing judge's provider is asked only on request, so that opening the page never waits for it.
        wanted = not old or pasted or st.toggle("List the provider's models", key=f"{key}:list")
        if wanted and not way.problem and provider not in ("webhook", "claude-cli", "azure"):
            listed = _models(probe, pasted, hashlib.sha256(repr((provider, way.address, way.key)).encode()).hexdigest())
    if provider != "webhook":
        options = list(dict.fromkeys([*([old.model] if old and old.model else []), *listed]))
        only = 0 if old or len(options) == 1 else None
        fields["model"] = (
            st.selectbox(
                "Model",
                options,
                only if options else None,
                key=f"{key}:model:{len(options) == 1}" if not old else f"{key}:model",
                accept_new_options=True,
                placeholder="Choose one, or type its name and press Enter",
            )
            or ""
        )
    return pasted


def _models(probe: Judge, pasted: str, identity: str) -> list[str]:
    known: dict[str, list[str] | str] = st.session_state.setdefault("model lists", {})
    if identity not in known:
        try:
            with st.spinner("Asking the provider for its models"):
                known[identity] = judges.models(probe.changed(timeout=10), pasted)
        except UserError as error:
            known[identity] = str(error)
    found = known[identity]
    if isinstance(found, list):
        return found
    text.alert("warning", f"Could not list the models. {found}")
    st.button("Ask again", on_click=known.clear)
    return []


def _advanced(old: Judge, key: str, *, with_address: bool) -> dict[str, Any]:
    def number(slot: Any, name: str, label: str, placeholder: str, step: float) -> None:
        value = getattr(old, name)
        st.session_state.setdefault(f"{key}:{name}", None if value is None else type(step)(value))
        fields[name] = slot.number_input(
            label,
            min_value=type(step)(0),
            value=None,
            step=step,
            key=f"{key}:{name}",
            placeholder=placeholder,
        )

    fields: dict[str, Any] = {}
    with st.expander("Limits, prices and parameters"):
        if with_address:
            fields["base_url"] = st.text_input(
                "Another address", old.base_url or "", key=f"{key}:address", placeholder="The provider's own"
            )
        first, second, third = st.columns(3)
        number(first, "max_in_flight", "Calls in flight", "The provider's usual", 1)
        number(second, "max_per_minute", "Calls a minute", "No limit", 1)
        number(third, "timeout", "Timeout in seconds", "", 10.0)
        number(first, "max_tokens", "Tokens in a reply", "The provider's usual", 100)
        number(second, "context_tokens", "Context window in tokens", "Ask the server", 1000)
        fields["temperature"] = temperature(third, old, f"{key}:temperature")
        number(first, "input_price", "$ for a million tokens in", "Looked up", 0.1)
        number(second, "output_price", "$ for a million tokens out", "Looked up", 0.1)
        forced = st.checkbox(
            "Force the JSON schema",
            old.output_mode == "schema",
            key=f"{key}:mode",
            help="Switch off for a server that refuses schemas or answers them with nothing.",
        )
        fields["output_mode"] = "schema" if forced else "prompt"
        fields["parameters"] = parameters(
            st.text_input(
                "More request parameters, as JSON",
                json.dumps(old.parameters) if old.parameters else "",
                key=f"{key}:parameters",
                placeholder='{"reasoning_effort": "low"}',
            )
        )
    return fields | ({} if fields["timeout"] else {"timeout": old.timeout})


def temperature(slot: Any, old: Judge, key: str) -> str | None:
    about = "A number; auto sends 0 where the model takes it; none sends nothing."
    typed = slot.text_input(
        "Temperature", "none" if old.temperature is None else str(old.temperature), key=key, help=about
    )
    word = typed.strip().lower().replace(",", ".")
    return None if word == "none" else word or "auto"


def parameters(typed: str) -> Any:
    try:
        return json.loads(typed.strip() or "{}")
    except (ValueError, RecursionError):
        raise InputError('The request parameters must be JSON, such as {"top_p": 0.9}.') from None


def _actions(opened: Versioned[Judge] | None, fields: dict[str, Any], pasted: str, label: str) -> None:
    if opened:
        editing.affected(opened)
        editing.regression_offer(opened, Judge.parse(**fields))
    with st.container(horizontal=True):
        test = st.button("Test", icon=":material/bolt:", help="One small call.")
        save = st.button("Save", type="primary", key="save judge")
        editing.archive_button("judge", opened)
    if test:
        with st.spinner("Asking the judge"):
            trial = judges.test(Judge.parse(**fields), pasted)
        verdict = trial.verdicts[judges.TEST_METRIC.name]
        cost = "the price is unknown" if trial.cost is None else f"it cost {phrases.money(trial.cost)}"
        text.alert(
            "success",
            f"It works: a verdict came in {trial.seconds:.1f} s, and {cost}. {' '.join(trial.notes)}"
            + " Press Save to keep this judge." * (not opened),
        )
        st.text(
            f"Asked: {trial.item.input_text} Answer: {trial.item.output}\nVerdict: "
            f"{judges.TEST_METRIC.show(verdict.value)}. {verdict.explanation}"
        )
    if save:
        editing.saved(
            "judge",
            judges.save(Judge.parse(**fields), pasted, based_on=opened.version if opened else 0, label=label),
        )
