"""How each stack is pointed at JudgeForge. The key itself never reaches a page."""

import json
import shlex
from dataclasses import dataclass
from string import Template
from urllib.parse import quote

_ENDPOINT = """\
export OTEL_EXPORTER_OTLP_ENDPOINT=$shell_address
export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf
export OTEL_EXPORTER_OTLP_HEADERS="x-api-key=$$INGEST_API_KEY"
export OTEL_SERVICE_NAME=$shell_dataset"""
_WHOLE_IMAGES = "export OPENINFERENCE_BASE64_IMAGE_MAX_LENGTH=1000000  # else images past 24 kB are left out"
_OTEL_IMPORTS = """\
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor"""
_OUR_EXPORTER = """\
judgeforge = OTLPSpanExporter(
    endpoint=$traces_address,
    headers={"x-api-key": os.environ["INGEST_API_KEY"], "x-judgeforge-dataset": $header_dataset},
)"""


@dataclass(frozen=True, kw_only=True)
class Snippet:
    shell: str
    code: str = ""
    language: str = "python"
    note: str


_STACKS = {
    "OpenInference (Phoenix)": Snippet(
        shell=f"pip install arize-phoenix-otel openinference-instrumentation-openai\n{_WHOLE_IMAGES}",
        code="""\
import os
from phoenix.otel import register

register(
    endpoint=$traces_address,
    protocol="http/protobuf",  # else it may choose gRPC on port 4317
    headers={"x-api-key": os.environ["INGEST_API_KEY"], "x-judgeforge-dataset": $header_dataset},
    batch=True,
    auto_instrument=True,
)""",
        note="Install the openinference-instrumentation package of each library that the bot uses, such as "
        "langchain, anthropic or openai-agents.",
    ),
    "OpenTelemetry": Snippet(
        shell=f"""\
pip install opentelemetry-distro opentelemetry-exporter-otlp-proto-http opentelemetry-instrumentation-genai-openai
{_ENDPOINT}
export OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only
opentelemetry-instrument python bot.py""",
        note="Without the protocol it speaks gRPC, and without span_only it sends no text. The older openai-v2 "
        "instrumentation takes true there, and sends the text as logs, which JudgeForge reads too.",
    ),
    "OpenLLMetry (Traceloop)": Snippet(
        shell="""\
pip install traceloop-sdk httpx
export TRACELOOP_API_KEY="$$INGEST_API_KEY"
export TRACELOOP_BASE_URL=$shell_address""",
        code="from traceloop.sdk import Traceloop\n\nTraceloop.init(app_name=$dataset)",
        note="The app's name is the dataset. To join turns into a conversation, pass a session_id to "
        "Traceloop.set_association_properties.",
    ),
    "pydantic-ai": Snippet(
        shell=f"pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http\n{_ENDPOINT}",
        code=f"""\
from opentelemetry import trace
{_OTEL_IMPORTS}
from pydantic_ai import Agent

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()""",
        note="To join turns into a conversation, give its runs the same conversation id.",
    ),
    "Langfuse SDK": Snippet(
        shell="pip install langfuse\nexport LANGFUSE_MEDIA_UPLOAD_ENABLED=false  # else images are left out",
        code="""\
import os
from langfuse import Langfuse
from langfuse.openai import openai  # in place of `import openai`

Langfuse(
    base_url=$address,
    public_key="judgeforge",
    secret_key=os.environ["INGEST_API_KEY"],
    additional_headers={"x-judgeforge-dataset": $header_dataset},
)""",
        note="This sends to JudgeForge in place of a Langfuse server, so prompts cannot be fetched with this client. "
        "To keep the server, choose Beside Langfuse.",
    ),
    "MLflow": Snippet(
        shell=f"pip install mlflow opentelemetry-exporter-otlp-proto-http\n{_ENDPOINT}",
        code="import mlflow\n\nmlflow.openai.autolog()",
        note="Without the protocol it speaks gRPC. Set MLFLOW_TRACE_ENABLE_OTLP_DUAL_EXPORT=true to keep the traces "
        "in MLflow too. Leave MLFLOW_ENABLE_OTEL_GENAI_SEMCONV off: it drops the retrieved documents.",
    ),
    "Vercel AI SDK": Snippet(
        shell=f"npm install @ai-sdk/otel @opentelemetry/sdk-node @opentelemetry/exporter-trace-otlp-http\n{_ENDPOINT}",
        code="""\
import { OpenTelemetry } from "@ai-sdk/otel";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { NodeSDK } from "@opentelemetry/sdk-node";
import { registerTelemetry } from "ai";

const sdk = new NodeSDK({ traceExporter: new OTLPTraceExporter() });
sdk.start();
registerTelemetry(new OpenTelemetry());
// A script that ends must first `await sdk.shutdown()`.""",
        language="javascript",
        note="That is for version 7. With version 6, leave out @ai-sdk/otel and registerTelemetry, and pass "
        "experimental_telemetry: { isEnabled: true } to each call.",
    ),
    "Beside Langfuse": Snippet(
        shell="# Keep the LANGFUSE_ variables as they are. To have images judged, send them within the spans:\n"
        "# export LANGFUSE_MEDIA_UPLOAD_ENABLED=false",
        code=f"""\
import os
from langfuse import Langfuse
from opentelemetry import trace
{_OTEL_IMPORTS}

{_OUR_EXPORTER}
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(judgeforge))
trace.set_tracer_provider(provider)
Langfuse()  # adds its own exporter to that provider""",
        note="Both get every trace. Run this before the bot first uses Langfuse. Langfuse's mask_otel_spans applies "
        "only to its own exporter.",
    ),
    "Beside Phoenix": Snippet(
        shell=f"# Keep the PHOENIX_ variables as they are.\n{_WHOLE_IMAGES}",
        code=f"""\
import os
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from phoenix.otel import register

provider = register(auto_instrument=True)  # as the bot has it now
{_OUR_EXPORTER}
provider.add_span_processor(BatchSpanProcessor(judgeforge), replace_default_processor=False)""",
        note="Both get every trace. Without replace_default_processor=False, Phoenix would get none.",
    ),
}
STACKS = list(_STACKS)


def for_stack(stack: str, address: str, dataset: str) -> Snippet:
    values = {
        "address": json.dumps(address),
        "traces_address": json.dumps(f"{address}/v1/traces"),
        "dataset": json.dumps(dataset, ensure_ascii=False),
        # HTTP clients refuse a header outside ASCII.
        "header_dataset": json.dumps(dataset if dataset.isascii() else quote(dataset)),
        "shell_address": shlex.quote(address),
        "shell_dataset": shlex.quote(dataset),
    }
    template = _STACKS[stack]
    shell, code = (Template(text).substitute(values) for text in (template.shell, template.code))
    return Snippet(shell=shell, code=code, language=template.language, note=template.note)
