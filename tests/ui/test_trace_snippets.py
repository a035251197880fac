import ast
import shlex

import pytest

from judgeforge_core.ui.setup import trace_snippets


@pytest.mark.parametrize("stack", trace_snippets.STACKS)
def test_a_snippet_names_the_server_and_stays_whole_for_any_dataset(stack):
    dataset = """it's "$HOME" {x}"""
    snippet = trace_snippets.for_stack(stack, "http://127.0.0.1:9", dataset)
    texts = [word.partition("=")[2] for word in shlex.split(snippet.shell, comments=True)]
    if snippet.language == "python":
        texts += [node.value for node in ast.walk(ast.parse(snippet.code)) if isinstance(node, ast.Constant)]
    assert dataset in texts
    assert {"http://127.0.0.1:9", "http://127.0.0.1:9/v1/traces"} & set(texts)
