"""More of what real instrumentations sent, for scripted models. Each file joins the requests of one run."""

from pathlib import Path

import pytest

from judgeforge_core.traces.otlp import read_spans
from judgeforge_core.traces.turns import needed, read_trace

QUESTION, ANSWER = "Please refund order A-1001.", "I found order A-1001, but the refund failed."
RETURNS = "Unused items can be returned within 30 days."
PLAIN, WITH_A_STEP = (QUESTION, ANSWER, 0, []), (QUESTION, ANSWER, 1, [])
OF_GEMINI = [PLAIN, WITH_A_STEP, ("Hi there", ANSWER, 0, []), PLAIN]
OF_LANGCHAIN = [WITH_A_STEP, (QUESTION, ANSWER, 0, [RETURNS])]
TURNS = {
    "openinference_anthropic": [(QUESTION, ANSWER, 2, [])],
    "openinference_gemini": OF_GEMINI,
    "openinference_llamaindex": [(QUESTION, "text text text text text", 0, [RETURNS, "Postage is free in Norway."])],
    "langfuse_langchain": OF_LANGCHAIN,
    "mlflow_langchain": OF_LANGCHAIN,
    "mlflow_gemini": OF_GEMINI,
}


@pytest.mark.parametrize("name", TURNS)
def test_a_run_gives_its_questions_answers_steps_and_passages(name: str) -> None:
    body = (Path(__file__).parent / "further" / f"{name}.pb").read_bytes()
    spans = sorted(map(needed, read_spans(body, is_json=False).spans), key=lambda span: span.start_ns)
    trace_ids = dict.fromkeys(span.trace_id for span in spans)
    items = filter(None, (read_trace(span for span in spans if span.trace_id == each).item for each in trace_ids))
    assert [(item.question, item.output, len(item.steps or []), item.passages) for item in items] == TURNS[name]
