"""What a message or a field holds: its text as text, its images from their bytes, and the rest by name."""

import base64
import io
import json
import re
from collections.abc import Callable, Iterable

import PIL.Image
import streamlit as st

from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.message_shapes import UNREADABLE
from judgeforge_core.domain.messages import Attachment, Image, Part, opened, text_of
from judgeforge_core.domain.text import shorten
from judgeforge_core.ui.common import answers, text

SHOWN_AT_ONCE = 20_000  # characters
MOST_PIXELS = 50_000_000
_LARGEST = (1400, 1400)
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
# How Anthropic, Gemini, Bedrock and MCP put a file into JSON.
_ENCODED = re.compile(r'("(?:data|base64|bytes|b64_json|content)": ?")[A-Za-z0-9+/]{64,}={0,2}(?=")')


def fold(label: str, key: str, draw: Callable[[], None], *, icon: str | None = None, expanded: bool = False) -> None:
    """Draw a fold whose contents are computed and sent only while it is open. Opening it runs nothing else again."""

    @st.fragment
    def folded() -> None:
        box = st.expander(plain(label), expanded, key=key, icon=icon, on_change="rerun")
        if box.open:
            with box:
                draw()

    folded()


def show(parts: Iterable[Part], key: str, *, scrolls: bool = False, formatted: bool = False) -> None:
    """Show parts in their order. With `scrolls`, a long text gets a box of its own; `formatted` reads Markdown."""
    shown = [part for part in opened(parts) if not isinstance(part, str) or part.strip()]
    if not shown:
        st.text("(empty)")
    for place, part in enumerate(shown):
        if isinstance(part, str):
            _text(part, f"{key}:{place}", scrolls=scrolls, formatted=formatted)
        elif isinstance(part, Image):
            _image(part)
        else:
            _attachment(part, f"{key}:{place}")


def block(label: str, content: str, key: str, *, formatted: bool = False) -> None:
    """Show a field under its name, with the images that its text holds."""
    if not formatted and all(isinstance(part, str) for part in opened([content])):
        text.block(label, content)
        return
    with st.container(gap=None if formatted else "xsmall"):
        text.note(label)
        show([content], key, scrolls=True, formatted=formatted)


def data(value: object, key: str) -> None:
    """Show JSON for reading. A file in it is named."""
    _text(text_of([indented(value)]), key, scrolls=True)


def indented(value: object) -> str:
    return without_files(json.dumps(value, indent=2, ensure_ascii=False, default=str))


def without_files(written: str) -> str:
    return _ENCODED.sub(r"\1[a file]", written)


def _text(content: str, key: str, *, scrolls: bool, formatted: bool = False) -> None:
    start, rest = content[:SHOWN_AT_ONCE], content[SHOWN_AT_ONCE:]
    draw: Callable[[str], object] = answers.show if formatted else st.text
    if scrolls and (len(content) > text.LONG_TEXT or content.count("\n") > 20):
        with st.container(height=420 if formatted else 260):
            draw(start)
    else:
        draw(start)
    if rest:
        fold(f"The other {len(rest):,} characters", f"{key}:rest", lambda: _rest(rest))


def _rest(content: str) -> None:
    st.container(height=360, border=False).text(content)


def _image(image: Image) -> None:
    if not image.url.startswith("data:"):
        st.caption(":material/hide_image: The address of an image, which is never fetched:")
        st.text(shorten(image.url, 2000))
    elif picture := _decoded(image):
        st.image(picture, output_format="PNG", alt="An image in the item")
    else:
        st.caption(":material/broken_image: An image that cannot be shown: not a whole PNG, JPEG, GIF or WebP.")


def _decoded(image: Image) -> PIL.Image.Image | None:
    try:
        encoded = io.BytesIO(base64.b64decode(image.base64 + "=="))
        with PIL.Image.open(encoded, formats=_FORMATS) as picture:
            if picture.width * picture.height > MOST_PIXELS:
                return None
            picture.thumbnail(_LARGEST)
            return picture.convert("RGBA")
    except (OSError, ValueError, SyntaxError, EOFError, PIL.Image.DecompressionBombError):
        return None


def _attachment(attachment: Attachment, key: str) -> None:
    st.caption(f":material/attach_file: Not shown here, or to a judge: {plain(attachment.kind)}.")
    if attachment.kind == UNREADABLE:
        fold("As it was sent", f"{key}:sent", lambda: data(attachment.as_given, key))
