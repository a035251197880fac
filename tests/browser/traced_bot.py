"""A bot under OpenInference's instrumentation. Its arguments are the model's address and the questions."""

import sys
from contextlib import suppress

import openai
from openinference.instrumentation import using_session
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

if __name__ == "__main__":
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    model = openai.OpenAI(base_url=sys.argv[1], api_key="none", max_retries=0)
    for question in sys.argv[2:]:
        with (
            suppress(openai.APIError),
            using_session("chat-7"),
            provider.get_tracer("bot").start_as_current_span("turn"),
        ):
            model.chat.completions.create(model="shop-model", messages=[{"role": "user", "content": question}])
    provider.shutdown()
