"""The body of a request, for each provider. Nothing is sent that a verdict does not need."""

from collections.abc import Callable, Sequence
from typing import Any

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.messages import Image
from judgeforge_core.judging.prompt import Prompt
from judgeforge_core.judging.providers.presets import PRESETS, dialect, known_at

Body = dict[str, Any]

TOKENS_PER_VERDICT = 256
REMOTE_MAX_TOKENS = 4096
_FOR_VERDICTS = ("response_format", "system", "messages")  # parameters that an answer must not inherit
_METRIC_FIELDS = {"name", "type", "higher_is_better"}


def request_body(judge: Judge, prompt: Prompt) -> Body:
    """Build the request's body. The judge's `parameters` are merged last, and a null among them removes a field."""
    if prompt.posted is not None:
        return prompt.posted
    if judge.provider == "claude-cli":
        return {"model": judge.model, "system": prompt.instructions.system, "user": prompt.user}
    if judge.provider == "webhook":
        return _merged(_webhook(judge, prompt), judge.parameters)
    preset = PRESETS[dialect(judge)]
    parameters = judge.parameters
    if prompt.chat:
        judge = judge.model_copy(update={"output_mode": "prompt"})
        parameters = {name: value for name, value in parameters.items() if name not in _FOR_VERDICTS}
    body = _messages(judge, prompt) if judge.provider == "anthropic" else _chat(judge, prompt)
    body[preset.limit_field] = output_limit(judge, prompt)
    temperature = preset.temperature if judge.temperature == "auto" else judge.temperature
    if temperature is not None:
        body["temperature"] = temperature
    return _merged(body, parameters)


def output_limit(judge: Judge, prompt: Prompt) -> int:
    """Give the reply's token limit, with room to think. Ollama and LM Studio get less where their window is small."""
    if judge.max_tokens:
        return judge.max_tokens
    provider = dialect(judge)
    remote = provider == "openai-compatible" and (judge.base_url or "").startswith("https://")
    usual = REMOTE_MAX_TOKENS if remote else PRESETS[provider].max_tokens
    return max(usual, limit_without_thinking(prompt))


def limit_without_thinking(prompt: Prompt) -> int:
    return TOKENS_PER_VERDICT * (len(prompt.metrics) + 3)


def _chat(judge: Judge, prompt: Prompt) -> Body:
    body: Body = {
        "model": judge.model,
        "messages": [
            {"role": "system", "content": prompt.instructions.system},
            *_turns(prompt, _chat_image),
        ],
    }
    provider = dialect(judge)
    if judge.output_mode == "schema":
        schema = prompt.instructions.schema
        shape = {"name": "verdict", "strict": True}
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": shape | {"schema": _string_enums_only(schema) if provider == "gemini" else schema},
        }
    if provider == "openai" and (judge.base_url is None or known_at(judge.base_url) == "openai"):
        body["store"] = False  # or a project's logging setting may keep the judged text
    return body


def _messages(judge: Judge, prompt: Prompt) -> Body:
    body: Body = {
        "model": judge.model,
        "system": prompt.instructions.system,
        "messages": _turns(prompt, _anthropic_image),
    }
    if judge.output_mode == "schema":
        body["output_config"] = {"format": {"type": "json_schema", "schema": prompt.instructions.schema}}
    return body


def _turns(prompt: Prompt, written: Callable[[Image], Body]) -> list[Body]:
    if not prompt.chat:
        return [{"role": "user", "content": _with_images(prompt.user, prompt.images, written)}]
    turns = []
    for turn in prompt.chat:
        images = [part for part in turn.parts if isinstance(part, Image) and part.media_type and turn.role == "user"]
        turns.append({"role": turn.role, "content": _with_images(turn.text, images, written)})
    return turns


def _with_images(text: str, images: Sequence[Image], written: Callable[[Image], Body]) -> str | list[Body]:
    return [{"type": "text", "text": text}, *map(written, images)] if images else text


def _chat_image(image: Image) -> Body:
    return {"type": "image_url", "image_url": {"url": image.url}}


def _anthropic_image(image: Image) -> Body:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}


def _webhook(judge: Judge, prompt: Prompt) -> Body:
    item, metrics = prompt.item, prompt.metrics
    shown: Body = {"input": item.input, "output": item.output}
    if all(metric.type == "pairwise" for metric in metrics):
        outputs = (item.output, item.output_b)
        shown["output"], shown["output_b"] = outputs if prompt.order == "AB" else outputs[::-1]
    if all(metric.sees_reference for metric in metrics):
        shown["reference"] = item.reference
    if all(metric.sees_context for metric in metrics):
        shown["context"] = item.context
    if not isinstance(item.input, str) or all(m.sees_steps or m.scope == "conversation" for m in metrics):
        shown |= item.model_dump(include={"steps", "tools"})
    scales = {"numeric": {"min", "max", "step"}, "categorical": {"categories"}}
    return {
        "item": shown,
        "metrics": [
            metric.model_dump(include=_METRIC_FIELDS | scales.get(metric.type, set()))
            | {"instructions": judge.instructions.get(metric.name) or metric.judge_instructions}
            for metric in metrics
        ],
        "order": prompt.order,
        "prompt": {"system": prompt.instructions.system, "user": prompt.user},
        "schema": prompt.instructions.schema,
    } | ({"model": judge.model} if judge.model else {})


def _string_enums_only(schema: Body) -> Body:
    """Gemini's own schema format has no enum of numbers."""
    if "properties" in schema:
        return schema | {"properties": {k: _string_enums_only(v) for k, v in schema["properties"].items()}}
    return schema if schema["type"] == "string" else {"type": schema["type"]}


def _merged(body: Body, parameters: Body) -> Body:
    merged = dict(body)
    for name, value in parameters.items():
        if value is None:
            merged.pop(name, None)
        elif name == "output_config" and isinstance(value, dict):
            merged[name] = _merged(merged.get(name, {}), value)  # Anthropic's effort sits beside the schema
        else:
            merged[name] = value
    return merged
