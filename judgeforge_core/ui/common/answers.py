"""A bot's answer as Markdown that fetches nothing, runs nothing and hides nothing.

Streamlit's own Markdown would fetch images, and read dollars, colons and arrows as LaTeX, directives and emoji. So the
text is parsed here and sent as HTML. A link or an image becomes its words and its address, and cannot be clicked.
"""

import re
from collections.abc import Sequence
from html import escape, unescape

import streamlit as st
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict

from judgeforge_core.ui.common import urls

# The greys are translucent, so that they suit both themes.
_STYLE = """
<style>
.answer { overflow-wrap: anywhere; overflow-x: auto; }
.answer :is(p, ul, ol, pre, table, blockquote, hr) { margin: 0 0 0.5rem; }
.answer > :last-child { margin-bottom: 0; }
.answer :is(ul, ol) { padding-left: 1.6rem; }
.answer code { font-size: 0.88em; color: inherit; background: #80808022; border-radius: 0.25rem; padding: 0 0.2em; }
.answer pre { white-space: pre-wrap; background: #80808022; border-radius: 0.4rem; padding: 0.5rem 0.7rem; }
.answer pre code { background: none; padding: 0; }
.answer pre small { font-size: 0.75em; font-style: italic; }
.answer blockquote { border-left: 3px solid #80808066; padding-left: 0.7rem; }
.answer table { border-collapse: collapse; overflow-wrap: normal; }
.answer :is(th, td) { border: 1px solid #80808055; padding: 0.2rem 0.6rem; text-align: left; }
</style>
"""
_TAG = re.compile(r'<li value="(\d+)">|<[^>]*>')


def wants_formatting() -> bool:
    """Draw the switch to the raw text, which is kept in the address."""
    st.html(_STYLE)
    raw = st.toggle("Raw text", help="Answers as the bot wrote them", **urls.bound("raw", urls.get("raw") == "True"))
    return not raw


def show(answer: str) -> None:
    if formatted := as_html(answer):
        st.html(f'<div class="answer" dir="auto">{formatted}</div>')
    else:
        st.text(answer)


def as_html(answer: str) -> str | None:
    """Format an answer. None where that adds nothing, or would lose a letter or digit, as a table's surplus cell is."""
    formatted: str = _PARSER.render(answer)
    if set(re.findall(r"<(\w+)", formatted)) <= {"p", "br"}:
        return None
    shown = iter(_without_tags(formatted))
    return formatted if all(letter in shown for letter in answer if letter.isalnum()) else None


def without_markup(answer: str) -> str:
    """Give the words that a reader of the formatted answer sees."""
    return _without_tags(formatted) if (formatted := as_html(answer)) else answer


def _without_tags(formatted: str) -> str:
    return unescape(_TAG.sub(lambda tag: f"{tag[1]}. " if tag[1] else "", formatted))


class _Renderer(RendererHTML):
    """Each public method draws the tokens of its name."""

    def renderInline(self, tokens: Sequence[Token], options: OptionsDict, env: EnvType) -> str:
        _keep_literal_marks(tokens)
        return super().renderInline(tokens, options, env)

    def link_open(self, *_: object) -> str:
        return "<u>"

    def link_close(self, tokens: Sequence[Token], idx: int, *_: object) -> str:
        opening = next(tokens[place] for place in reversed(range(idx)) if tokens[place].type == "link_open")
        return f"</u> {_address(opening, 'href')}"

    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        described = f": {escape(tokens[idx].content)}" if tokens[idx].content else ""
        return f"[Image, not fetched{described}] {_address(tokens[idx], 'src')}"

    def heading_open(self, *_: object) -> str:
        return "<p><strong>"  # the page's own headings stay its outline

    def heading_close(self, *_: object) -> str:
        return "</strong></p>\n"

    def list_item_open(self, tokens: Sequence[Token], idx: int, *_: object) -> str:
        return f'<li value="{tokens[idx].info}">' if tokens[idx].info else "<li>"  # its number as it was written

    def fence(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        block = tokens[idx]
        language = f"<small>{escape(block.info)}</small>\n" if block.info.strip() else ""
        return f"<pre>{language}<code>{escape(block.content)}</code></pre>\n"

    def text_special(self, tokens: Sequence[Token], idx: int, *_: object) -> str:
        """Keep a backslash unless it stands before a mark of Markdown's own, since paths and formulas need theirs."""
        escaped = tokens[idx]
        return escape(escaped.content if escaped.content in "*_`#|~" else escaped.markup)


def _address(token: Token, attribute: str) -> str:
    written = " ".join(str(part) for part in (token.attrGet(attribute), token.attrGet("title")) if part)
    return f'(<code dir="ltr">{escape(written)}</code>)'


def _keep_literal_marks(tokens: Sequence[Token]) -> None:
    """Take back the emphasis that Markdown finds in 2*3*4 and __init__."""
    are_literal = []
    for place, token in enumerate(tokens):
        if token.tag not in ("em", "strong"):
            continue
        if token.nesting == 1:
            before = "".join(each.content for each in tokens[max(place - 2, 0) : place])[-1:]
            are_literal.append(token.markup == "__" or (before.isascii() and before.isalnum()))
        if are_literal[-1] if token.nesting == 1 else are_literal.pop():
            token.type, token.content = "text", token.markup


class _Parser(MarkdownIt):
    """No address is followed, so each is shown as it was written."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


# The rules that are off would hide or change text: `[1]: address`, `&amp;`, `<address>` and backslashes.
_PARSER = _Parser("commonmark", {"html": False, "breaks": True}, renderer_cls=_Renderer)
_PARSER.enable(["table", "strikethrough"]).disable(["reference", "entity", "autolink", "text_join"])
