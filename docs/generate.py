"""Write the reference pages that come from the models: `python -m docs.generate`, which `make docs` runs."""

import asyncio
import importlib
import json
import pkgutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from judgeforge_core import schemas
from judgeforge_core.api import app
from judgeforge_core.domain.lab import LabFile
from judgeforge_core.mcp import server
from judgeforge_core.schemas.base import Page, Schema, Sparse
from judgeforge_core.settings import Settings

FOLDER = Path(__file__).parent / "reference"
Json = dict[str, Any]
_LIMITS = {
    "minimum": "from {}",
    "exclusiveMinimum": "above {}",
    "maximum": "up to {}",
    "maxLength": "up to {} characters",
    "maxItems": "up to {} entries",
}


def pages() -> dict[str, str]:
    """Give each page's text by the name of its file."""
    api = app.create().openapi()
    parts = {
        "routes.md": _routes(api),
        "json.md": _objects(api),
        "lab-yaml.md": _lab_file(),
        "variables.md": _variables(),
        "mcp-tools.md": _tools(),
    }
    return {name: "\n\n".join(["<!-- Written by `make docs`. -->", *each]) + "\n" for name, each in parts.items()}


def _routes(api: Json) -> Iterable[str]:
    yield "# Routes"
    yield (
        "A running server has these at `/docs` and `/openapi.json`. Parameters in bold are required. "
        "[The API](limits.md#the-api) explains keys, paging and errors."
    )
    by_subject: dict[str, list[list[str]]] = {}
    for path, methods in api["paths"].items():
        for method, route in methods.items():
            query = [each for each in route.get("parameters", []) if each["in"] == "query"]
            takes = [_name(each["name"], required=each["required"]) for each in query]
            if body := _content(route.get("requestBody", {})):
                takes.append(f"body: {body}")
            answer = next(each for status, each in route["responses"].items() if status.startswith("2"))
            row = [
                f"`{method.upper()} {path}`",
                _meaning(route) or route["summary"].capitalize() + ".",
                ", ".join(takes),
                _content(answer),
            ]
            by_subject.setdefault(route.get("tags", ["Other"])[0], []).append(row)
    for subject, rows in by_subject.items():
        yield f"## {subject}"
        yield _table(["Route", "Does", "Takes", "Gives"], rows)


def _content(message: Json) -> str:
    content = message.get("content", {})
    schema = content.get("application/json", {}).get("schema")
    return _type(schema, "json.md") if schema else ", ".join(content)


def _objects(api: Json) -> Iterable[str]:
    yield "# JSON"
    yield (
        "The objects that the API, `--json` and MCP take and give. They use the same fields for the same thing; "
        "[Routes](routes.md) says which belongs where. An interval is a 95% interval, and `?` marks what may be null."
    )
    _, outside_the_api = models_json_schema([(model, "serialization") for model in _schema_models()])
    for name, schema in sorted((outside_the_api["$defs"] | api["components"]["schemas"]).items()):
        fields = schema.get("properties", {})
        plain = [f"`{key}` {_type(field)}" for key, field in fields.items() if not _meaning(field)]
        described = [f"- `{key}` {_type(field)}: {_meaning(field)}" for key, field in fields.items() if _meaning(field)]
        yield f"### {name}"
        yield from filter(None, [_meaning(schema), ", ".join(plain) if fields else _type(schema), "\n".join(described)])


def _schema_models() -> Iterable[type[BaseModel]]:
    for found in pkgutil.iter_modules(schemas.__path__, f"{schemas.__name__}."):
        for value in vars(importlib.import_module(found.name)).values():
            is_defined_here = isinstance(value, type) and value.__module__ == found.name
            if (
                is_defined_here
                and issubclass(value, Schema)
                and value not in (Schema, Sparse)
                and not value.__name__.startswith("_")
                and not issubclass(value, Page)
            ):
                yield value


def _lab_file() -> Iterable[str]:
    yield "# lab.yaml"
    yield (
        "Each section is an optional list. Fields in bold are required, and an unknown one is an error. "
        "[Define metrics and rubrics](../how-to/define-metrics.md) has an example."
    )
    schema = LabFile.model_json_schema()
    for section, entries in schema["properties"].items():
        yield f"## {section}"
        yield _fields(schema["$defs"][entries["items"]["$ref"].rpartition("/")[2]])
    for part in ("RubricMetric", "BucketRule", "Example"):
        yield f"## {part}"
        yield _fields(schema["$defs"][part])


def _variables() -> Iterable[str]:
    yield "# Variables"
    yield (
        "JudgeForge reads the environment, and then `.env` in the folder where it starts, or the file that "
        "`JUDGEFORGE_ENV_FILE` names. An empty value counts as unset. Generated secrets are kept in "
        "`JUDGEFORGE_HOME/secrets`. [Providers](providers.md) has the variables for judges, keys and proxies, and "
        "[Deploy](../how-to/deploy.md) those of Compose."
    )
    fields = Settings.model_json_schema()["properties"]
    rows = [[f"`{name.upper()}`", _default(field), _limits(field), _meaning(field)] for name, field in fields.items()]
    yield _table(["Variable", "Default", "Limits", "Meaning"], rows)


def _tools() -> Iterable[str]:
    yield "# MCP tools"
    yield (
        "[Use MCP](../how-to/use-mcp.md) sets up a client. Parameters in bold are required. The four `judge_*` tools "
        "give a [ScoredText](json.md#scoredtext), a [GoldenResult](json.md#goldenresult), a "
        "[ModelComparison](json.md#modelcomparison) and each [RewriteRubric](json.md#rewriterubric)."
    )
    for tool in asyncio.run(server.create().list_tools()):
        reads = tool.annotations and tool.annotations.read_only_hint
        yield f"## `{tool.name}`"
        yield " ".join((tool.description or "").split()) + ("" if reads else " **It can spend money.**")
        if tool.input_schema.get("properties"):
            yield _fields(tool.input_schema)


def _fields(schema: Json) -> str:
    rows = [
        [
            _name(name, required=name in schema.get("required", ())),
            ", ".join(filter(None, [_type(field, "json.md"), _limits(field)])),
            _default(field),
            _meaning(field),
        ]
        for name, field in schema["properties"].items()
    ]
    return _table(["Field", "Takes", "Default", "Meaning"], rows)


def _type(schema: Json, page: str = "") -> str:
    """Name a type in a few words. An object links to its fields on `page`."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}]({page}#{name.lower()})"
    if options := schema.get("anyOf") or schema.get("oneOf"):
        names = dict.fromkeys(_type(each, page) for each in options)
        return " or ".join(name for name in names if name != "null") + ("?" if "null" in names else "")
    if "enum" in schema or "const" in schema:
        return " or ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if "prefixItems" in schema:
        return f"({', '.join(_type(each, page) for each in schema['prefixItems'])})"
    if schema.get("items"):
        return f"list of {_type(schema['items'], page)}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"map of {_type(values, page)}"
    if "properties" in schema:  # it has no name to link to
        return f"{{{', '.join(f'`{name}`' for name in schema['properties'])}}}"
    return str(schema.get("format") or schema.get("type", "any"))


def _limits(field: Json) -> str:
    return " ".join(
        words.format(f"{option[key]:,.12g}")
        for option in field.get("anyOf", [field])
        for key, words in _LIMITS.items()
        if key in option
    )


def _default(field: Json) -> str:
    value = field.get("default")
    if value in (None, "", [], {}):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _name(name: str, *, required: bool) -> str:
    return f"**`{name}`**" if required else f"`{name}`"


def _meaning(schema: Json) -> str:
    return " ".join(schema.get("description", "").split())


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


if __name__ == "__main__":
    for file, text in pages().items():
        (FOLDER / file).write_text(text, encoding="utf-8")
