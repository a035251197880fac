import re

import pytest

from judgeforge_core.ui.common import answers


def test_an_answer_is_formatted():
    shown = answers.as_html("# Steps\n\n3. **Pack** it\n7. Send `it`\n\n| a |\n|---|\n| 1 |")
    assert all(each in shown for each in ("<strong>Pack</strong>", '<li value="7">', "<code>it</code>", "<td>1</td>"))


@pytest.mark.parametrize(
    "written",
    [
        "$5 and $10",
        ":red[stop] :smile: :material/home: a -> b -- c",
        "<b>bold</b> <img src=x> <!-- aside --> &amp;",
        r"2*3*4 in __init__.py, \\server\share and \(x\)",
        "[1]: http://elsewhere.invalid",
    ],
)
def test_what_is_not_markdown_stays_as_it_was_written(written):
    assert answers.without_markup(f"**So:**\n\n{written}") == f"So:\n{written}\n"


def test_links_and_images_become_words_with_their_addresses():
    written = '[bank](javascript:pay() "now") ![a <b>](http://elsewhere.invalid/é.png)'
    assert set(re.findall(r"<(\w+)", answers.as_html(written))) == {"p", "u", "code"}
    assert answers.without_markup(written) == (
        "bank (javascript:pay() now) [Image, not fetched: a <b>] (http://elsewhere.invalid/é.png)\n"
    )


def test_an_answer_that_formatting_would_cut_stays_raw():
    assert answers.as_html("| a |\n|---|\n| 1 | a surplus cell |") is None
