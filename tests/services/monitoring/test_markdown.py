import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from judgeforge_core.domain.markdown import plain

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"\\`*_[]()<>|~$&#!{}:-+=.@/\"' \n\t",
    *(
        "a",
        "1",
        "é",
        "    ",
        "```",
        "---",
        "===",
        "**",
        "_a",
        "a_a",
        "1:1",
        "1.",
        "2)",
        "&amp;",
        "<b>",
        "![",
        "](",
        "http://",
        "www.",
    ),
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(st.characters(exclude_characters="\0"))
many = settings(max_examples=400)


def inline(markdown):
    return [token for token in RENDERER.parse(markdown) if token.type == "inline"]


def read(token):
    return "".join(child.content for child in token.children)


@many
@given(texts)
@example("1. - > # x")
def test_only_text_and_code_come_out(text):
    tokens = RENDERER.parse(plain(text))
    assert [token.type for token in tokens] in ([], ["paragraph_open", "inline", "paragraph_close"])
    assert {child.type for token in tokens for child in token.children or ()} <= {"text", "code_inline"}


@many
@given(texts)
@example("`[http://a|b``c\\]`")
def test_the_words_survive(text):
    assert " ".join(map(read, inline(plain(text)))).split() == text.split()


@many
@given(texts)
def test_text_stays_in_its_table_cell(text):
    cells = inline(f"| a | b |\n|---|---|\n| {plain(text)} | end |")
    assert [read(cell).split() for cell in cells] == [["a"], ["b"], text.split(), ["end"]]


@pytest.mark.parametrize("word", ["https://example.test/a", "www.example.test", "ana@example.test", ":smile:"])
def test_what_a_renderer_would_link_or_replace_is_set_as_code(word):
    assert plain(f"see {word}") == f"see `{word}`"


def test_times_and_names_need_no_escapes_while_markup_beside_them_does():
    assert plain("from 09:50 to 15:00, user_id=7") == "from 09:50 to 15:00, user_id=7"
    assert plain("9:red[x] a:5 _b_ c__d") == r"9\:red\[x\] a\:5 \_b\_ c\_\_d"
